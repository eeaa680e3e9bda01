// One step of RMSProp on the centred machine, applied to the uncentred parameters that are stored.
//
// The centred energy is -(v - mu) W (h - lambda)' - a'.v - b'.h, so a = a' - W lambda and
// b = b' - mu W: a step in W moves the stored biases too. Moving the offsets changes no
// stored parameter.
#pragma once

#include <vector>

#include "training/correlations.hpp"
#include "training/gaussian_step.hpp"
#include "training/rms_prop.hpp"
#include "training/state.hpp"

namespace rbm {

class CentredStep {
public:
    CentredStep(ThreadPool& pool, const RBM& rbm, const Correlations& correlations)
        : pool_(pool),
          correlations_(correlations),
          bands_(pool.per_worker([&] { return correlations.make_band(); })),
          hidden_shifts_(words_for(rbm.visible_units()), round_up(rbm.hidden_units(), kWordBits)) {}

    void apply(TrainingState& state, const MachineRecipe& recipe) {
        const RmsProp optimiser(recipe, state.update);
        RBM& rbm = state.machine();
        // Each band's gradient is used while it is in the cache; the whole is never stored.
        pool_.for_each(hidden_shifts_.rows(), [&](Index word, Index worker) {
            correlations_.gradient(word, state.visible_offsets, state.hidden_offsets,
                                   bands_[worker]);
            const Range units = fixed_share(rbm.visible_units(), kWordBits, word);
            enter_deviations(state, units, bands_[worker]);
            step_band(state, optimiser, recipe.weight_decay, word, bands_[worker]);
            leave_deviations(state, optimiser, units, bands_[worker]);
        });
        step_biases(optimiser, correlations_.hidden_bias_gradient().data(), {0, rbm.hidden_units()},
                    state, &RBM::hidden_bias);
        for (Index word = 0; word < hidden_shifts_.rows(); ++word) {
            rbm.hidden_bias -= hidden_shifts_.row(word).head(rbm.hidden_units());
        }
        state.hidden_offsets +=
            kOffsetRate * (correlations_.hidden_data_mean() - state.hidden_offsets);
    }

private:
    static constexpr float kOffsetRate = 0.01F;
    static constexpr float kDriftRate = 0.05F;

    static void step_biases(const RmsProp& optimiser, const float* gradient, Range units,
                            TrainingState& state, RowVector RBM::* layer) {
        optimiser.step_all(gradient, &(state.machine().*layer)[units.first],
                           &(state.mean_squares.*layer)[units.first], units.count);
    }

    void step_band(TrainingState& state, const RmsProp optimiser, float decay, Index word,
                   const GradientBand& band) {
        RBM& rbm = state.machine();
        const Range units = fixed_share(rbm.visible_units(), kWordBits, word);
        const float* lambda = state.hidden_offsets.data();
        float* hidden_shift = &hidden_shifts_(word, 0);
        hidden_shifts_.row(word).setZero();
        step_biases(optimiser, band.visible_bias.data(), units, state, &RBM::visible_bias);
        auto drift = state.drift.segment(units.first, units.count);
        drift += kDriftRate * (band.visible_bias.head(units.count) - drift);
        for (Index unit = units.first; unit < units.first + units.count; ++unit) {
            const float* gradient = band.weights.row(unit - units.first).data();
            float* weights = &rbm.weights(unit, 0);
            float* squares = &state.mean_squares.weights(unit, 0);
            const float mu = state.visible_offsets[unit];
            simd::Floats visible_shift{};
            simd::for_each_vector(rbm.hidden_units(), [&](Index j, Index lanes) {
                const simd::Floats w = simd::load_first(weights + j, lanes);
                const simd::Floats step = optimiser.step(
                    simd::load_first(gradient + j, lanes) - decay * w, squares + j, lanes);
                simd::store_first(weights + j, w + step, lanes);
                simd::store(hidden_shift + j, simd::load(hidden_shift + j) + mu * step);
                visible_shift += step * simd::load_first(lambda + j, lanes);
            });
            rbm.visible_bias[unit] -= simd::sum(visible_shift);
        }
    }

    ThreadPool& pool_;
    const Correlations& correlations_;
    std::vector<GradientBand> bands_;  // one for each worker
    Matrix hidden_shifts_;             // mu times the step in W, one row for each band
};

}  // namespace rbm
