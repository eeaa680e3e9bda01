// The data's part of an update, in a machine with a label. The objective is the hybrid one of
// Larochelle and Bengio (2008): the mean of log P(x, y), or of log P(x) for a row with no label,
// plus label_weight times the mean of log P(y | x) over the rows that have one.
//
// Both gradients are sums over the classes c of some share times the statistics of (x, c). A
// modelled row gives its label the share 1, or each class P(c | x). A taught row adds
// label_weight * ([c = y] - P(c | x)).
#pragma once

#include "model/label_posterior.hpp"
#include "training/correlations.hpp"

namespace rbm {

class LabelPhase {
public:
    LabelPhase(ThreadPool& pool, const RBM& rbm, float label_weight, Index largest_batch)
        : first_unit_(rbm.inputs()),
          label_weight_(label_weight),
          posterior_(pool, rbm, largest_batch),
          drawn_(largest_batch),
          sums_{Matrix(rbm.classes, rbm.hidden_units()), RowVector(rbm.classes)} {}

    LabelPosterior& posterior() { return posterior_; }

    // Once the posterior of the batch is inferred.
    void record(const Batch& batch, Key key, Correlations& correlations) {
        MatrixView shares = posterior_.shares();
        ScalarStream stream(key);
        const float weight = label_weight_ * static_cast<float>(batch.modelled) /
                             static_cast<float>(batch.size - batch.first_taught);
        for (Index row = 0; row < batch.size; ++row) {
            const Index label = batch.labels[row];
            if (label == kNoLabel) {
                drawn_[row] = pick_unit(&shares(row, 0), shares.cols(), stream.uniform());
                continue;
            }
            drawn_[row] = label;
            const float taught = row < batch.first_taught ? 0 : weight;
            shares.row(row) *= -taught;
            shares(row, label) += taught + (row < batch.modelled ? 1.0F : 0.0F);
        }
        sums_.visible.setZero();
        for (Index row = 0; row < batch.size; ++row) sums_.visible += shares.row(row);
        posterior_.mix(correlations.data_hidden(), &sums_.products);
        correlations.record_dense_data(&sums_);
    }

    // The unit of a recorded row's label, or of one drawn given the row.
    [[nodiscard]] Index unit_of(Index row) const { return first_unit_ + drawn_[row]; }

private:
    Index first_unit_;
    float label_weight_;
    LabelPosterior posterior_;
    std::vector<Index> drawn_;
    LabelSums sums_;
};

}  // namespace rbm
