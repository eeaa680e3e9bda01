// What a machine with a label makes of rows that lack it. With x the other visible units and U the
// label's weights, summing out the hidden units gives, exactly,
//
//     log P(x, c) + log Z = -E(x) + a_c + sum_j log(1 + exp((x W + b)_j + U_cj)),
//
// where E(x) is RBM::visible_energy.
#pragma once

#include <cmath>
#include <vector>

#include "model/rbm.hpp"

namespace rbm {

class LabelPosterior {
public:
    LabelPosterior(ThreadPool& pool, const RBM& rbm, Index most_rows)
        : pool_(pool),
          rbm_(rbm),
          fields_(Matrix::Zero(most_rows, round_up(rbm.hidden_units(), kWordBits))),
          shares_(most_rows, rbm.classes),
          log_sums_(most_rows),
          scratch_(pool.per_worker([&] {
              return Scratch{RowVector(rbm.hidden_units()), Eigen::VectorXd(rbm.classes)};
          })) {}

    // x W + b for each row, padded to whole words. Fill it before infer(count).
    Matrix& fields() { return fields_; }

    void infer(Index count) {
        count_ = count;
        pool_.for_each(ceil_div(count, kRowsPerTask), [&](Index task, Index worker) {
            const Range rows = fixed_share(count, kRowsPerTask, task);
            for (Index row = rows.first; row < rows.first + rows.count; ++row) {
                infer_row(row, scratch_[worker]);
            }
        });
    }

    void infer(const ConstMatrixView& inputs) {
        rbm_.hidden_fields(pool_, inputs,
                           fields_.topLeftCorner(inputs.rows(), rbm_.hidden_units()));
        infer(inputs.rows());
    }

    // P(c | x) for each row, which the caller may turn into other weights before mix().
    MatrixView shares() { return shares_.topRows(count_); }

    // log P(x) + log Z + E(x) for one row.
    [[nodiscard]] double log_sum(Index row) const { return log_sums_[row]; }

    // Sets each row of `hidden` to the sum over the classes of share * P(h = 1 | x, c). If
    // `by_class` is given, each of its rows becomes the sum of those terms over the rows instead.
    void mix(MatrixView hidden, Matrix* by_class = nullptr) {
        pool_.for_each(words_for(rbm_.hidden_units()), [&](Index word, Index /*worker*/) {
            const Range units = fixed_share(rbm_.hidden_units(), kWordBits, word);
            hidden.middleCols(units.first, units.count).setZero();
            if (by_class != nullptr) by_class->middleCols(units.first, units.count).setZero();
            for (Index row = 0; row < count_; ++row) {
                for (Index c = 0; c < rbm_.classes; ++c) {
                    if (std::abs(shares_(row, c)) < kNegligible) continue;
                    add_term(row, c, units, &hidden(row, 0),
                             by_class == nullptr ? nullptr : &(*by_class)(c, 0));
                }
            }
        });
    }

private:
    static constexpr Index kRowsPerTask = 8;
    static constexpr float kNegligible = 1e-7F;

    struct Scratch {
        RowVector fields;
        Eigen::VectorXd logs;
    };

    void infer_row(Index row, Scratch& scratch) {
        const Index hidden = rbm_.hidden_units();
        for (Index c = 0; c < rbm_.classes; ++c) {
            const Index unit = rbm_.inputs() + c;
            scratch.fields = fields_.row(row).head(hidden) + rbm_.weights.row(unit);
            scratch.logs[c] = rbm_.visible_bias[unit] + summed_out(scratch.fields.data(), hidden);
        }
        const double largest = scratch.logs.maxCoeff();
        shares_.row(row) = (scratch.logs.array() - largest).cast<float>().transpose();
        softmax(&shares_(row, 0), rbm_.classes);
        log_sums_[row] = largest - std::log(shares_.row(row).maxCoeff());
    }

    void add_term(Index row, Index c, Range units, float* of_row, float* of_class) const {
        const float share = shares_(row, c);
        const float* fields = fields_.row(row).data();
        const float* weights = rbm_.weights.row(rbm_.inputs() + c).data();
        simd::for_each_vector(units.count, [&](Index i, Index lanes) {
            const Index j = units.first + i;
            const simd::Floats term =
                share * sigmoid(simd::load(fields + j) + simd::load_first(weights + j, lanes));
            simd::store_first(of_row + j, simd::load_first(of_row + j, lanes) + term, lanes);
            if (of_class == nullptr) return;
            simd::store_first(of_class + j, simd::load_first(of_class + j, lanes) + term, lanes);
        });
    }

    ThreadPool& pool_;
    const RBM& rbm_;
    Matrix fields_;
    Matrix shares_;
    Eigen::VectorXd log_sums_;
    std::vector<Scratch> scratch_;  // one for each worker
    Index count_ = 0;
};

}  // namespace rbm
