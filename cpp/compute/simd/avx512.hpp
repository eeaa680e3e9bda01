// The operations of simd.hpp for AVX-512 (F, BW, DQ and VL).
#pragma once

#include <immintrin.h>

#include "compute/simd/vector_types.hpp"

namespace rbm::simd {

inline Floats min(Floats a, Floats b) { return _mm512_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm512_max_ps(a, b); }
inline Floats sqrt(Floats a) { return _mm512_sqrt_ps(a); }
inline Ints nearest(Floats a) { return reinterpret<Ints>(_mm512_cvtps_epi32(a)); }
inline std::uint64_t less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }

inline Ints load_ints(const std::int16_t* from) {
    return reinterpret<Ints>(_mm512_cvtepi16_epi32(reinterpret<__m256i>(load<32>(from))));
}

inline void store_ints(std::int16_t* to, Ints a) {
    store(to, _mm512_cvtepi32_epi16(reinterpret<__m512i>(a)));
}

inline Floats load_first(const float* from, Index count) {
    return _mm512_maskz_loadu_ps(static_cast<__mmask16>((1U << count) - 1), from);
}

inline void store_first(float* to, Floats a, Index count) {
    _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1U << count) - 1), a);
}

template <class Fit>
Floats two_to_the(Floats power, Fit fit) {
    const Floats whole = _mm512_roundscale_ps(power, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    return _mm512_scalef_ps(fit(power - whole), whole);
}

}  // namespace rbm::simd
