// Adam (Kingma and Ba 2015), with a short warm-up and then a linear fall of the rate.
#pragma once

#include <algorithm>

#include "compute/simd/simd.hpp"
#include "training/recipe.hpp"

namespace rbm {

// The optimiser at one update.
class Adam {
public:
    Adam(const MachineRecipe& recipe, Index update) {
        const Index warm_up = std::clamp<Index>(recipe.updates / 20, 1, 100);
        const double share = update < warm_up
                                 ? ratio(update + 1, warm_up)
                                 : ratio(recipe.updates - update, recipe.updates - warm_up + 1);
        // The corrections for the moments' start at 0 are folded into the rate and epsilon.
        const double root = std::sqrt(1 - power(kSecondDecay, update + 1));
        rate_ = static_cast<float>(recipe.learning_rate * share * root /
                                   (1 - power(kFirstDecay, update + 1)));
        epsilon_ = static_cast<float>(kEpsilon * root);
    }

    // Moves up to a vector's worth of moments, and returns the step up the gradient.
    [[gnu::always_inline]] simd::Floats step(simd::Floats gradient, float* first, float* second,
                                             Index lanes) const {
        simd::Floats m = simd::load_first(first, lanes);
        simd::Floats v = simd::load_first(second, lanes);
        m += static_cast<float>(1 - kFirstDecay) * (gradient - m);
        v += static_cast<float>(1 - kSecondDecay) * (gradient * gradient - v);
        simd::store_first(first, m, lanes);
        simd::store_first(second, v, lanes);
        return rate_ * m / (simd::sqrt(v) + epsilon_);
    }

private:
    static constexpr double kFirstDecay = 0.9;
    static constexpr double kSecondDecay = 0.999;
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
