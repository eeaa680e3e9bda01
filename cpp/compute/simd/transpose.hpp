// Transposition of square blocks of numbers and of bits.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "compute/simd/lanes.hpp"

namespace rbm::simd {

// a[Half], b[Half], a[Half + 1], b[Half + 1], ...
template <std::size_t Half, class V, std::size_t... Lane>
V interleave(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
    constexpr std::size_t kCount = sizeof...(Lane);
    return shuffle<(Half + Lane / 2 + Lane % 2 * kCount)...>(a, b);
}

// The side of the block that transpose_block handles.
template <class T>
constexpr Index kBlockSide = 16 / sizeof(T);

// Writes the transpose of one block. Strides are in elements.
template <class T>
void transpose_block(const T* from, Index from_stride, T* to, Index to_stride) {
    constexpr Index kSide = kBlockSide<T>;
    constexpr auto kAllLanes = std::make_index_sequence<kSide>();
    Vector<T, 16> rows[kSide];
    for (Index i = 0; i < kSide; ++i) rows[i] = load<16>(from + i * from_stride);
    // A perfect shuffle rotates the bits of an element's position by one; log2(side) of them
    // exchange the row's bits with the column's.
    for (Index round = 1; round < kSide; round *= 2) {
        Vector<T, 16> next[kSide];
        for (Index i = 0; i < kSide / 2; ++i) {
            next[2 * i] = interleave<0>(rows[i], rows[i + kSide / 2], kAllLanes);
            next[2 * i + 1] = interleave<kSide / 2>(rows[i], rows[i + kSide / 2], kAllLanes);
        }
        for (Index i = 0; i < kSide; ++i) rows[i] = next[i];
    }
    for (Index i = 0; i < kSide; ++i) store(to + i * to_stride, rows[i]);
}

// Transposes 64 x 64 bits in place, by swapping ever smaller off-diagonal blocks.
inline void transpose_bits(std::array<std::uint64_t, 64>& rows) {
    std::uint64_t low = 0xFFFFFFFFU;
#pragma GCC unroll 6
    for (unsigned side = 32; side > 0; side /= 2) {
        for (unsigned block = 0; block < 64; block += 2 * side) {
            for (unsigned i = block; i < block + side; ++i) {
                const std::uint64_t differing = ((rows[i] >> side) ^ rows[i + side]) & low;
                rows[i] ^= differing << side;
                rows[i + side] ^= differing;
            }
        }
        low ^= low << (side / 2);
    }
}

}  // namespace rbm::simd
