// Standard normal numbers from uniform ones, a vector at a time.
#pragma once

#include <array>

#include "compute/simd/simd.hpp"

namespace rbm {

// For x > 0. With x = m 2^e and m near 1, log m is the series of 2 artanh((m - 1) / (m + 1)).
inline simd::Floats logarithm(simd::Floats x) {
    constexpr std::int32_t kRootOfHalf = 0x3F3504F3;
    const simd::Ints moved = simd::reinterpret<simd::Ints>(x) - kRootOfHalf;
    const auto m = simd::reinterpret<simd::Floats>((moved & 0x7FFFFF) + kRootOfHalf);
    const simd::Floats s = (m - 1) / (m + 1);
    const simd::Floats t = s * s;
    return 0.693147181F * simd::to_floats(moved >> 23) +
           s * (2 + t * (2 / 3.0F + t * (2 / 5.0F + t * (2 / 7.0F))));
}

// The inverse of the normal distribution function, with the coefficients of Giles (2011),
// "Approximating the erfinv function". Uniform numbers of 23 bits reach 5.3 deviations.
inline simd::Floats normal_quantile(simd::Floats uniform) {
    using Coefficients = std::array<float, 9>;
    constexpr Coefficients kCentre{2.81022636e-08F,  3.43273939e-07F, -3.5233877e-06F,
                                   -4.39150654e-06F, 0.00021858087F,  -0.00125372503F,
                                   -0.00417768164F,  0.246640727F,    1.50140941F};
    constexpr Coefficients kTails{-0.000200214257F, 0.000100950558F, 0.00134934322F,
                                  -0.00367342844F,  0.00573950773F,  -0.0076224613F,
                                  0.00943887047F,   1.00167406F,     2.83297682F};
    const auto polynomial = [](const Coefficients& coefficients, simd::Floats at) {
        simd::Floats sum{};
#pragma GCC unroll 9
        for (const float coefficient : coefficients) sum = sum * at + coefficient;
        return sum;
    };
    const simd::Floats w = -logarithm(4 * uniform * (1 - uniform));
    simd::Floats ratio = polynomial(kCentre, w - 2.5F);
    if (simd::less(simd::broadcast(5), w) != 0) {
        ratio = 5 < w ? polynomial(kTails, simd::sqrt(simd::abs(w)) - 3) : ratio;
    }
    return 1.41421356F * ratio * (2 * uniform - 1);
}

}  // namespace rbm
