// The operations of simd.hpp for AVX2.
#pragma once

#include <immintrin.h>

#include "compute/simd/vector_types.hpp"

namespace rbm::simd {

inline Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
inline Ints nearest(Floats a) { return reinterpret<Ints>(_mm256_cvtps_epi32(a)); }

inline std::uint64_t less(Floats a, Floats b) {
    return static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)));
}

inline Ints load_ints(const std::int16_t* from) {
    return reinterpret<Ints>(_mm256_cvtepi16_epi32(reinterpret<__m128i>(load<16>(from))));
}

inline void store_ints(std::int16_t* to, Ints a) {
    const auto both = reinterpret<__m256i>(a);
    store(to, _mm_packs_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1)));
}

}  // namespace rbm::simd
