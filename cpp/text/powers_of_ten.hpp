// The powers of ten that a double holds exactly.
#pragma once

#include <array>

#include "compute/index.hpp"

namespace rbm {

constexpr Index kLargestExactPower = 22;

// Rounds once if the exponent is within kLargestExactPower of 0, and a few times otherwise.
inline double times_power_of_ten(double x, Index exponent) {
    static constexpr auto kPowers = [] {
        std::array<double, kLargestExactPower + 1> powers{1};
        for (Index i = 1; i <= kLargestExactPower; ++i) powers[i] = 10 * powers[i - 1];
        return powers;
    }();
    for (; exponent > kLargestExactPower; exponent -= kLargestExactPower) x *= kPowers.back();
    for (; exponent < -kLargestExactPower; exponent += kLargestExactPower) x /= kPowers.back();
    return exponent < 0 ? x / kPowers[-exponent] : x * kPowers[exponent];
}

}  // namespace rbm
