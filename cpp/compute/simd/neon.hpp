// The operations of simd.hpp for NEON, which every 64-bit Arm processor has.
#pragma once

#include <arm_neon.h>

#include "compute/simd/vector_types.hpp"

namespace rbm::simd {

inline Floats min(Floats a, Floats b) { return vminq_f32(a, b); }
inline Floats max(Floats a, Floats b) { return vmaxq_f32(a, b); }
inline Floats sqrt(Floats a) { return vsqrtq_f32(a); }
inline Ints nearest(Floats a) { return vcvtnq_s32_f32(a); }

inline std::uint64_t less(Floats a, Floats b) {
    return vaddvq_u32(vandq_u32(vcltq_f32(a, b), Unsigneds{1, 2, 4, 8}));
}

inline Ints load_ints(const std::int16_t* from) { return vmovl_s16(vld1_s16(from)); }
inline void store_ints(std::int16_t* to, Ints a) { vst1_s16(to, vmovn_s32(a)); }

}  // namespace rbm::simd
