// The operations of simd.hpp for SSE2, which every x86-64 processor has.
#pragma once

#include <emmintrin.h>

#include "compute/simd/vector_types.hpp"

namespace rbm::simd {

inline Floats min(Floats a, Floats b) { return _mm_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm_max_ps(a, b); }
inline Floats sqrt(Floats a) { return _mm_sqrt_ps(a); }
inline Ints nearest(Floats a) { return reinterpret<Ints>(_mm_cvtps_epi32(a)); }

inline std::uint64_t less(Floats a, Floats b) {
    return static_cast<unsigned>(_mm_movemask_ps(_mm_cmplt_ps(a, b)));
}

inline Ints load_ints(const std::int16_t* from) {
    const __m128i four = _mm_cvtsi64_si128(reinterpret<long long>(load<8>(from)));
    return reinterpret<Ints>(_mm_unpacklo_epi16(four, four)) >> 16;
}

inline void store_ints(std::int16_t* to, Ints a) {
    const auto four = reinterpret<__m128i>(a);
    store(to, _mm_cvtsi128_si64(_mm_packs_epi32(four, four)));
}

}  // namespace rbm::simd
