// A Gaussian unit takes its step in the form of Hinton and Salakhutdinov (2006), where it is
// measured in its own deviations, and learns the logarithm of its precision. Steps of one size then
// suit any precision. The stored weights and bias are those of that form times sqrt(precision).
#pragma once

#include <algorithm>
#include <cmath>

#include "training/correlations.hpp"
#include "training/rms_prop.hpp"
#include "training/state.hpp"

namespace rbm {

// Values are standardised, so a unit's deviation stays between a tenth of its column's and twice
// it.
constexpr float kLeastPrecision = 0.25F;
constexpr float kLargestPrecision = 100;

// Brings the Gaussian ones among a band of units, and their gradients, into that form. band.squares
// becomes the gradient for the logarithm.
inline void enter_deviations(TrainingState& state, Range units, GradientBand& band) {
    RBM& rbm = state.machine();
    const Range own = overlap(units, rbm.groups.gaussians);
    for (Index unit = own.first; unit < own.first + own.count; ++unit) {
        const Index i = unit - units.first;
        const float precision = rbm.groups.precisions[unit - rbm.groups.gaussians.first];
        auto weights = rbm.weights.row(unit);
        auto gradient = band.weights.row(i).head(rbm.hidden_units());
        const float centred_bias = rbm.visible_bias[unit] + weights.dot(state.hidden_offsets);
        band.squares[i] = (weights.dot(gradient) + centred_bias * band.visible_bias[i] -
                           precision * band.squares[i]) /
                          2;
        const float root = std::sqrt(precision);
        gradient *= root;
        band.visible_bias[i] *= root;
        weights *= 1 / root;
        rbm.visible_bias[unit] /= root;
    }
}

// Steps their precisions, and brings them back.
inline void leave_deviations(TrainingState& state, const RmsProp& optimiser, Range units,
                             const GradientBand& band) {
    RBM& rbm = state.machine();
    const Range own = overlap(units, rbm.groups.gaussians);
    for (Index unit = own.first; unit < own.first + own.count; ++unit) {
        const Index number = unit - rbm.groups.gaussians.first;
        float step = 0;
        optimiser.step_all(&band.squares[unit - units.first], &step,
                           &state.mean_squares.groups.precisions[number], 1);
        float& precision = rbm.groups.precisions[number];
        precision = std::clamp(precision * (1 + step), kLeastPrecision, kLargestPrecision);
        rbm.weights.row(unit) *= std::sqrt(precision);
        rbm.visible_bias[unit] *= std::sqrt(precision);
    }
}

}  // namespace rbm
