// RMSProp (Tieleman and Hinton 2012), with a short warm-up and then a linear fall of the rate.
//
// It is Adam without momentum. Persistent chains lag behind the parameters, and momentum adds to
// the lag: the weights overshoot, and throw all the chains into one mode that they cannot leave.
#pragma once

#include <algorithm>

#include "compute/simd/simd.hpp"
#include "training/recipe.hpp"

namespace rbm {

// The optimiser at one update.
class RmsProp {
public:
    RmsProp(const MachineRecipe& recipe, Index update, double epsilon = kEpsilon) {
        const Index warm_up = std::clamp<Index>(recipe.updates / 20, 1, 100);
        const double share = update < warm_up
                                 ? ratio(update + 1, warm_up)
                                 : ratio(recipe.updates - update, recipe.updates - warm_up + 1);
        // The correction for the mean squares' start at 0 is folded into the rate and epsilon.
        const double root = std::sqrt(1 - power(kDecay, update + 1));
        rate_ = static_cast<float>(recipe.learning_rate * share * root);
        epsilon_ = static_cast<float>(epsilon * root);
    }

    // Moves up to a vector's worth of mean squares, and returns the step up the gradient.
    [[gnu::always_inline]] simd::Floats step(simd::Floats gradient, float* mean_squares,
                                             Index lanes) const {
        simd::Floats square = simd::load_first(mean_squares, lanes);
        square += static_cast<float>(1 - kDecay) * (gradient * gradient - square);
        simd::store_first(mean_squares, square, lanes);
        return rate_ * gradient / (simd::sqrt(square) + epsilon_);
    }

    // Takes that step in each of a run of parameters.
    void step_all(const float* gradient, float* parameters, float* mean_squares,
                  Index count) const {
        simd::for_each_vector(count, [&](Index i, Index lanes) {
            const simd::Floats change =
                step(simd::load_first(gradient + i, lanes), mean_squares + i, lanes);
            simd::store_first(parameters + i, simd::load_first(parameters + i, lanes) + change,
                              lanes);
        });
    }

private:
    static constexpr double kDecay = 0.999;
    // Large, so that a weight whose gradient is only noise about 0 takes small steps.
    static constexpr double kEpsilon = 1e-3;

    static double ratio(Index a, Index b) {
        return static_cast<double>(a) / static_cast<double>(b);
    }

    // By multiplication alone: std::pow differs in its last bit between C libraries.
    static double power(double base, Index exponent) {
        double result = 1;
        for (; exponent > 0; exponent /= 2, base *= base) {
            if (exponent % 2 == 1) result *= base;
        }
        return result;
    }

    float rate_;
    float epsilon_;
};

}  // namespace rbm
