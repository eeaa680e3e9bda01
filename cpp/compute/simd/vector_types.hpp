// Vectors of the widest register that this module is compiled for. Arithmetic, shifts and
// comparisons on them are the compiler's own vector extensions.
#pragma once

#include <cstdint>
#include <cstring>

#include "compute/index.hpp"

namespace rbm::simd {

#if defined(__AVX512F__)
constexpr Index kBytes = 64;
#elif defined(__AVX2__)
constexpr Index kBytes = 32;
#else
constexpr Index kBytes = 16;
#endif

template <class T, Index Bytes = kBytes>
struct VectorOf {
    // GCC drops the attribute from a `using` of a dependent type.
    typedef T Type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

template <class T, Index Bytes = kBytes>
using Vector = typename VectorOf<T, Bytes>::Type;

using Floats = Vector<float>;
using Ints = Vector<std::int32_t>;
using Unsigneds = Vector<std::uint32_t>;

// Floats in a vector.
constexpr Index kLanes = kBytes / 4;

// The same bits as another type.
template <class To, class From>
To reinterpret(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

// A vector from any address.
template <Index Bytes = kBytes, class T>
Vector<T, Bytes> load(const T* from) {
    Vector<T, Bytes> vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

// A vector to any address.
template <class T, class V>
void store(T* to, V vector) {
    std::memcpy(to, &vector, sizeof vector);
}

// `value` in every lane.
inline Floats broadcast(float value) { return value - Floats{}; }

inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

}  // namespace rbm::simd
