// The vector operations that kernels are written in. Each instruction set provides:
//
//   min(a, b), max(a, b)     lane by lane
//   sqrt(a)                  correctly rounded; the estimating instructions differ between makers
//   nearest(a)               the nearest integers, ties to even
//   less(a, b)               bit i is set where a[i] < b[i]
//   load_ints(from)          kLanes 16-bit integers, widened
//   store_ints(to, a)        kLanes integers that fit in 16 bits, narrowed
#pragma once

#if defined(__AVX512F__)
#include "compute/simd/avx512.hpp"
#elif defined(__AVX2__)
#include "compute/simd/avx2.hpp"
#elif defined(__x86_64__)
#include "compute/simd/sse2.hpp"
#elif defined(__aarch64__)
#include "compute/simd/neon.hpp"
#else
#error "rbm runs on x86-64 and 64-bit Arm processors"
#endif

namespace rbm::simd {

inline Ints load_ints(const std::int32_t* from) { return load(from); }
inline void store_ints(std::int32_t* to, Ints a) { store(to, a); }

#ifndef __AVX512F__
// The first `count` lanes, at most all, from memory; the others are 0.
inline Floats load_first(const float* from, Index count) {
    if (count == kLanes) return load(from);
    Floats a{};
    for (Index lane = 0; lane < count; ++lane) a[lane] = from[lane];
    return a;
}

// The first `count` lanes, at most all, to memory.
inline void store_first(float* to, Floats a, Index count) {
    if (count == kLanes) return store(to, a);
    for (Index lane = 0; lane < count; ++lane) to[lane] = a[lane];
}

// 2^power, given fit(f) = 2^f on [-1/2, 1/2]. Past 2^-60 and 2^60 it may be held at those.
template <class Fit>
Floats two_to_the(Floats power, Fit fit) {
    power = max(min(power, broadcast(60)), broadcast(-60));
    const Ints whole = nearest(power);
    return reinterpret<Floats>(reinterpret<Unsigneds>(fit(power - to_floats(whole))) +
                               (reinterpret<Unsigneds>(whole) << 23));
}
#endif

inline Floats abs(Floats a) { return max(a, -a); }

// Lane i of `a` where bit i is set, and 0 in the others.
inline Floats where(std::uint64_t bits, Floats a) {
    Ints lane_bits{};
#pragma GCC unroll 16
    for (Index lane = 0; lane < kLanes; ++lane) lane_bits[lane] = 1 << lane;
    return (lane_bits & static_cast<std::uint16_t>(bits)) != 0 ? a : Floats{};
}

// The sum of the lanes, first to last.
inline float sum(Floats a) {
    float total = 0;
    for (Index lane = 0; lane < kLanes; ++lane) total += a[lane];
    return total;
}

// Calls visit(position, lanes) for each vector of a run of floats; only the last is short.
template <class Visit>
[[gnu::always_inline]] inline void for_each_vector(Index length, Visit visit) {
    Index position = 0;
    for (; position + kLanes <= length; position += kLanes) visit(position, kLanes);
    if (position < length) visit(position, length - position);
}

}  // namespace rbm::simd
