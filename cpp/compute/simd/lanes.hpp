// Operations across the lanes of a vector.
#pragma once

#include <utility>

#include "compute/simd/simd.hpp"

namespace rbm::simd {

// The lanes of `a` and then of `b` are numbered from 0, and these are picked.
template <std::size_t... Picked, class V>
V shuffle(V a, V b) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Picked...);
#else
    using Positions = decltype(a < b);
    return __builtin_shuffle(a, b, Positions{Picked...});
#endif
}

template <std::size_t By, std::size_t... Lane>
Floats slide(Floats below, Floats a, std::index_sequence<Lane...> /*lanes*/) {
    return shuffle<(Lane + kLanes - By)...>(below, a);
}

// The lanes of `a` moved up, with the last ones of `below` coming in.
template <std::size_t By>
Floats slide(Floats below, Floats a) {
    return slide<By>(below, a, std::make_index_sequence<kLanes>());
}

// The largest lane, in every lane.
template <std::size_t By = 1>
Floats largest(Floats a) {
    if constexpr (By < kLanes) a = largest<2 * By>(max(a, slide<By>(a, a)));
    return a;
}

// Lane i is the sum of lanes 0 to i.
template <std::size_t By = 1>
Floats running_sums(Floats a) {
    if constexpr (By < kLanes) a = running_sums<2 * By>(a + slide<By>(Floats{}, a));
    return a;
}

// The first `count` lanes of `a`, and the others of `b`.
inline Floats first_of(Index count, Floats a, Floats b) {
    Ints numbers{};
#pragma GCC unroll 16
    for (Index lane = 0; lane < kLanes; ++lane) numbers[lane] = static_cast<int>(lane);
    return numbers < static_cast<int>(count) ? a : b;
}

}  // namespace rbm::simd
