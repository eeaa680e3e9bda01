// Random streams, keyed by what they are for and never by the thread that runs them.
// The generators are Steele, Lea and Flood's SplitMix64 and Blackman and Vigna's xoshiro128+.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "compute/simd/simd.hpp"

namespace rbm {

// The numbers are part of what a seed means: add to the end.
enum class Purpose : std::uint8_t {
    kInitialWeights,
    kShuffle,
    kBatch,
    kPositiveHidden,
    kNegativeVisible,
    kChain,
    kStart,
    kUpwardPass,
    kDownwardPass,
    kLastDraw,
    kBinarize,
    kExchange,
    kRungs,
    kAnnealing,
    kCategory,
    kTeaching,
    kDropout,
    kGaussian,
    kFilling,
    kResampling,
};

constexpr std::uint64_t kGoldenGamma = 0x9E3779B97F4A7C15U;

constexpr std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31);
}

// The name of a stream, as a path: Key(seed) / Purpose::kChain / layer / update / chain.
class Key {
public:
    explicit constexpr Key(std::uint64_t seed) : hash_(scramble(seed + kGoldenGamma)) {}

    template <class Part>
    constexpr Key operator/(Part part) const {
        return Key(hash_ ^ (kGoldenGamma * (static_cast<std::uint64_t>(part) + 1)));
    }

    [[nodiscard]] constexpr std::uint64_t hash() const { return hash_; }

private:
    std::uint64_t hash_;
};

// One number at a time.
class ScalarStream {
public:
    explicit ScalarStream(Key key) : state_(key.hash()) {}

    std::uint64_t bits() { return scramble(state_ += kGoldenGamma); }

    // Uniform on [0, 1).
    double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

    // Uniform on 0 .. count - 1, with a bias of under count / 2^64.
    Index below(Index count) {
        return static_cast<Index>((static_cast<__uint128_t>(bits()) * count) >> 64);
    }

    // Two independent standard normal numbers, by Marsaglia's polar method.
    std::array<double, 2> normal_pair() {
        for (;;) {
            const double x = 2 * uniform() - 1;
            const double y = 2 * uniform() - 1;
            const double square = x * x + y * y;
            if (square >= 1 || square == 0) continue;
            const double scale = std::sqrt(-2 * std::log(square) / square);
            return {x * scale, y * scale};
        }
    }

private:
    std::uint64_t state_;
};

// A vector at a time, from one generator in each lane.
class VectorStream {
public:
    explicit VectorStream(Key key) {
        ScalarStream seeder(key);
        std::array<std::uint64_t, sizeof state_ / 8> seeds{};
        for (auto& seed : seeds) seed = seeder.bits();
        std::memcpy(&state_, seeds.data(), sizeof state_);
    }

    // Uniform on the odd multiples of 2^-24 in (0, 1), so probabilities 0 and 1 are certain.
    simd::Floats uniform() {
        const auto one_to_two = simd::reinterpret<simd::Floats>((bits() >> 9) | 0x3F800000U);
        return one_to_two - (1 - 0x1p-24F);
    }

private:
    static simd::Unsigneds rotate(simd::Unsigneds x, int by) { return x << by | x >> (32 - by); }

    simd::Unsigneds bits() {
        auto& [a, b, c, d] = state_;
        const simd::Unsigneds result = a + d;  // its lowest bits are weak, and uniform() drops them
        const simd::Unsigneds shifted = b << 9;
        c ^= a;
        d ^= b;
        b ^= c;
        a ^= d;
        c ^= shifted;
        d = rotate(d, 11);
        return result;
    }

    simd::Unsigneds state_[4];
};

}  // namespace rbm
