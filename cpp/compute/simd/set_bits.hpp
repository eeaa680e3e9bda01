// Turns a word into the list of its set bits, with no branch on the bits.
#pragma once

#include <array>
#include <cstdint>

#include "compute/simd/simd.hpp"

namespace rbm::simd {

struct ByteLists {
    std::array<std::array<std::uint16_t, 8>, 256> positions{};
    std::array<std::uint8_t, 256> counts{};
};

constexpr ByteLists list_each_byte(unsigned stride) {
    ByteLists lists;
    for (unsigned byte = 0; byte < 256; ++byte) {
        for (unsigned bit = 0; bit < 8; ++bit) {
            if (((byte >> bit) & 1) == 0) continue;
            lists.positions[byte][lists.counts[byte]++] = static_cast<std::uint16_t>(bit * stride);
        }
    }
    return lists;
}

// Entries past the end of the list that list_set_bits may overwrite.
constexpr Index kListOvershoot = 16;

// Writes first + Stride * i for each set bit i, in order, and returns the end of the list.
template <unsigned Stride>
std::uint16_t* list_set_bits(std::uint64_t word, std::uint16_t first, std::uint16_t* out) {
    static constexpr ByteLists kLists = list_each_byte(Stride);
    auto base = Vector<std::uint16_t, 16>{} + first;
#pragma GCC unroll 8
    for (int part = 0; part < 8; ++part, word >>= 8) {
        store(out, load<16>(kLists.positions[word & 0xFF].data()) + base);
        out += kLists.counts[word & 0xFF];
        base += static_cast<std::uint16_t>(8 * Stride);
    }
    return out;
}

}  // namespace rbm::simd
