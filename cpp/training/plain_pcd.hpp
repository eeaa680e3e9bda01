// The learning rule behind rbmcli.sklearn, which is scikit-learn's: for each batch one sweep of
// persistent chains, and a plain gradient step. At its large rates a centred step is less steady.
#pragma once

#include <utility>

#include "model/rbm.hpp"

namespace rbm {

class PlainPcd {
public:
    // `hidden` has the chains' states, and so sets their number.
    PlainPcd(RBM start, Matrix hidden, float rate, Index threads)
        : pool_(threads), rbm_(std::move(start)), hidden_(std::move(hidden)), rate_(rate) {}

    [[nodiscard]] const RBM& machine() const { return rbm_; }
    [[nodiscard]] const Matrix& hidden() const { return hidden_; }

    void update(const ConstMatrixView& batch, Key key) {
        const Index rows = batch.rows();
        const Index chains = hidden_.rows();
        visible_.resize(rows + chains, rbm_.visible_units());
        means_.resize(rows + chains, rbm_.hidden_units());
        visible_.topRows(rows) = batch;
        rbm_.sample_visible(pool_, visible_.bottomRows(chains), hidden_, key / Purpose::kChain);
        rbm_.map_into_hidden(pool_, visible_, means_);
        hidden_ = means_.bottomRows(chains);
        draw_states(hidden_, key / Purpose::kPositiveHidden);

        step(rows, chains);
    }

private:
    void step(Index rows, Index chains) {
        for (Index row = 0; row < rows + chains; ++row) {
            const float share = rate_ / static_cast<float>(row < rows ? rows : -chains);
            means_.row(row) *= share;
            rbm_.visible_bias += share * visible_.row(row);
            rbm_.hidden_bias += means_.row(row);
        }
        by_unit_ = visible_.transpose();
        for_each_tile(pool_, rbm_.weights, [&](const MatrixView& tile, Range units, Range columns) {
            LayerProduct::add(tile, by_unit_.middleRows(units.first, units.count),
                              {means_, false, columns});
        });
    }

    ThreadPool pool_;
    RBM rbm_;
    Matrix hidden_;
    float rate_;
    // These have the batch's rows, and then the chains'.
    Matrix visible_;
    Matrix means_;
    Matrix by_unit_;
};

}  // namespace rbm
