// The learning rule behind rbmcli.sklearn: one sweep of persistent chains for each batch, and a
// plain gradient step, so that a learning rate means what it does in scikit-learn.
//
// The step is that of the centred machine (see centred_step.hpp), which learns more in as many.
#pragma once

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

        shares_.resize(rows + chains);
        shares_.head(rows).setConstant(1 / static_cast<float>(rows));
        shares_.tail(chains).setConstant(-1 / static_cast<float>(chains));
        step();
    }

private:
    // The offsets are midway between the batch's means and the chains' (Cho, Raiko and Ilin 2011).
    void step() {
        visible_offsets_.setZero(visible_.cols());
        hidden_offsets_.setZero(means_.cols());
        for (Index row = 0; row < visible_.rows(); ++row) {
            const float share = std::abs(shares_[row]) / 2;
            visible_offsets_ += share * visible_.row(row);
            hidden_offsets_ += share * means_.row(row);
        }
        for (Index row = 0; row < visible_.rows(); ++row) {
            auto v = visible_.row(row);
            auto h = means_.row(row);
            v -= visible_offsets_;
            h -= hidden_offsets_;
            const float share = rate_ * shares_[row];
            rbm_.visible_bias += share * (1 - h.dot(hidden_offsets_)) * v;
            rbm_.hidden_bias += share * (1 - v.dot(visible_offsets_)) * h;
            v *= share;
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
    RowVector shares_;  // of each in the gradient
    Matrix by_unit_;
    RowVector visible_offsets_;
    RowVector hidden_offsets_;
};

}  // namespace rbm
