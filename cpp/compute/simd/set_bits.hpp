// Turns a word into the list of its set bits, with no branch on the bits.
//
// Where each part of the list goes is worked out in registers. If it came from a table, each load
// would wait for the store before it wherever speculative store bypass is off, as on many clouds.
#pragma once

#include <array>
#include <cstdint>

#include "compute/simd/simd.hpp"

namespace rbm::simd {

// Entries past the end of the list that list_set_bits may overwrite.
constexpr Index kListOvershoot = 16;

#ifdef __AVX512F__

// Writes first + Stride * i for each set bit i, in order, and returns the end of the list.
template <unsigned Stride>
std::uint16_t* list_set_bits(std::uint64_t word, std::uint16_t first, std::uint16_t* out) {
    Unsigneds entries =
        first + Stride * Unsigneds{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part, word >>= 16, entries += 16 * Stride) {
        const auto mask = static_cast<__mmask16>(word);
        const auto all = reinterpret<__m512i>(entries);
        store(out, _mm512_cvtepi32_epi16(_mm512_mask_compress_epi32(all, mask, all)));
        out += __builtin_popcount(mask);
    }
    return out;
}

#else

constexpr auto list_each_byte(unsigned stride) {
    std::array<std::array<std::uint16_t, 8>, 256> lists{};
    for (unsigned byte = 0; byte < 256; ++byte) {
        unsigned count = 0;
        for (unsigned bit = 0; bit < 8; ++bit) {
            if (((byte >> bit) & 1) != 0)
                lists[byte][count++] = static_cast<std::uint16_t>(bit * stride);
        }
    }
    return lists;
}

// Byte i is the number of set bits in bytes 0 to i.
constexpr std::uint64_t running_counts(std::uint64_t word) {
    word -= (word >> 1) & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + ((word >> 2) & 0x3333333333333333U);
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U;
}

// The same, a byte at a time from a table.
template <unsigned Stride>
std::uint16_t* list_set_bits(std::uint64_t word, std::uint16_t first, std::uint16_t* out) {
    alignas(64) static constexpr auto kLists = list_each_byte(Stride);
    const std::uint64_t counts = running_counts(word);
    auto base = Vector<std::uint16_t, 16>{} + first;
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8) {
        store(out + ((counts << 8 >> shift) & 0xFF),
              load<16>(kLists[(word >> shift) & 0xFF].data()) + base);
        base += static_cast<std::uint16_t>(8 * Stride);
    }
    return out + (counts >> 56);
}

#endif

}  // namespace rbm::simd
