// The shape that each way to fine-tune a whole stack has, and the step that they share.
#pragma once

#include "compute/layer_product.hpp"
#include "training/rms_prop.hpp"
#include "training/state.hpp"

namespace rbm {

// It owns scratch memory, as a LearningRule does. Making one sets its part of the state.
class FineTuning {
public:
    FineTuning() = default;
    FineTuning(const FineTuning&) = delete;
    FineTuning& operator=(const FineTuning&) = delete;
    virtual ~FineTuning() = default;

    // One update. If the Team throws, the state is left fit to make the same one again.
    virtual void tune(TrainingState& state) = 0;
};

// The delta rule: a layer's gradient is the mean over the rows of (its input)' (its error).
//
// As in a machine, the step is that of the centred layer, (x - mu) W + b', so a step in W moves the
// stored bias too. Otherwise all of a unit's weights would move together, and swamp its field.
class DeltaStep {
public:
    DeltaStep(ThreadPool& pool, Index widest, Index largest_batch)
        : pool_(pool),
          by_unit_(widest, largest_batch),
          shifts_(ceil_div(widest, kTileRows), round_up(widest, kWordBits)),
          bias_gradient_(widest) {}

    // `errors` may have more rows than `inputs`, and `mu` more units. Those are not used.
    void apply(TunedLayer& tuned, const ConstMatrixView& inputs, const RowVector& mu,
               const Matrix& errors, const RmsProp& optimiser, float decay) {
        const Index count = inputs.rows();
        const float share = 1 / static_cast<float>(count);
        pool_.for_each(words_for(inputs.cols()), [&](Index word, Index /*worker*/) {
            const Range units = fixed_share(inputs.cols(), kWordBits, word);
            const auto centred = inputs.middleCols(units.first, units.count).rowwise() -
                                 mu.segment(units.first, units.count);
            by_unit_.block(units.first, 0, units.count, count) = share * centred.transpose();
        });
        // Each tile's gradient is used while it is in the cache; the whole is never stored.
        for_each_tile(pool_, tuned.weights, [&](const MatrixView& tile, Range rows, Range columns) {
            alignas(64) float memory[kTileRows * kTileColumns];
            Eigen::Map<Matrix> gradient(memory, rows.count, columns.count);
            gradient = -decay * tile;
            LayerProduct::add(gradient, by_unit_.block(rows.first, 0, rows.count, count),
                              {errors, false, columns});
            step_tile(tuned, memory, mu, rows, columns, optimiser);
        });

        auto gradient = bias_gradient_.head(errors.cols());
        gradient.setZero();
        for (Index row = 0; row < count; ++row) gradient += share * errors.row(row);
        optimiser.step_all(gradient.data(), tuned.bias.data(), tuned.mean_squares.bias.data(),
                           errors.cols());
        for (Index band = 0; band < ceil_div(inputs.cols(), kTileRows); ++band) {
            tuned.bias -= shifts_.row(band).head(errors.cols());
        }
    }

private:
    void step_tile(TunedLayer& tuned, const float* gradient, const RowVector& mu, Range rows,
                   Range columns, const RmsProp optimiser) {
        float* shift = &shifts_(rows.first / kTileRows, columns.first);
        std::fill_n(shift, kTileColumns, 0.0F);
        for (Index unit = rows.first; unit < rows.first + rows.count; ++unit) {
            float* weights = &tuned.weights(unit, columns.first);
            float* squares = &tuned.mean_squares.weights(unit, columns.first);
            const float offset = mu[unit];
            simd::for_each_vector(columns.count, [&](Index j, Index lanes) {
                const simd::Floats step =
                    optimiser.step(simd::load_first(gradient + j, lanes), squares + j, lanes);
                simd::store_first(weights + j, simd::load_first(weights + j, lanes) + step, lanes);
                simd::store(shift + j, simd::load(shift + j) + offset * step);
            });
            gradient += columns.count;
        }
    }

    ThreadPool& pool_;
    Matrix by_unit_;  // the centred inputs, transposed and divided by their number
    Matrix shifts_;   // mu times the step in W, one row for each band of tiles
    RowVector bias_gradient_;
};

}  // namespace rbm
