// What the processor offers, and the settings of it that the kernels rely on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace rbm::simd {

// The instruction sets that this processor can run, slowest first. The tests mirror the compiler
// flags in CMakeLists.txt.
inline std::vector<std::string> instruction_sets() {
    std::vector<std::string> sets{"baseline"};
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("popcnt")) {
        return sets;
    }
    sets.emplace_back("avx2");
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        sets.emplace_back("avx512");
    }
#endif
    return sets;
}

// While one lives, its thread treats subnormal floats as 0. The mean squares of a constant column
// decay into that range, where x86 arithmetic is up to a hundred times slower; Arm's is not.
class FlushSubnormals {
#ifdef __x86_64__
public:
    FlushSubnormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | kFlushInputsAndResults); }
    ~FlushSubnormals() { _mm_setcsr(saved_); }
    FlushSubnormals(const FlushSubnormals&) = delete;
    FlushSubnormals& operator=(const FlushSubnormals&) = delete;

private:
    static constexpr unsigned kFlushInputsAndResults = 0x8040;
    unsigned saved_;
#endif
};

}  // namespace rbm::simd
