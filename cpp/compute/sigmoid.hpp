// The logistic function, and draws from it.
#pragma once

#include "compute/simd/simd.hpp"

namespace rbm {

// exp(-x). Its relative error is that of rounding x log2(e) to a float, plus 2e-7.
inline simd::Floats exp_of_minus(simd::Floats x) {
    return simd::two_to_the(x * -1.44269504F, [](simd::Floats f) {
        // A minimax fit of 2^f on [-1/2, 1/2] that is exact at 0.
        return 1 + f * (0.693146978F +
                        f * (0.240222421F +
                             f * (0.0555073374F + f * (0.00967151281F + f * 0.00132647272F))));
    });
}

inline simd::Floats sigmoid(simd::Floats x) { return 1 / (1 + exp_of_minus(x)); }

// Bit i is set where uniform[i] < sigmoid(x[i]). It needs no division.
inline std::uint64_t below_sigmoid(simd::Floats uniform, simd::Floats x) {
    return simd::less(uniform * exp_of_minus(x), 1 - uniform);
}

}  // namespace rbm
