// Rows of binary states, 64 to a word.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compute/dense.hpp"
#include "compute/simd/simd.hpp"

namespace rbm {

using Word = std::uint64_t;
constexpr Index kWordBits = 64;

constexpr Index words_for(Index bits) { return ceil_div(bits, kWordBits); }

// The bits of word number `word` that lie within a row of `width`.
constexpr Word valid_bits(Index width, Index word) {
    const Index left = width - word * kWordBits;
    return left >= kWordBits ? ~Word{0} : (Word{1} << std::max<Index>(left, 0)) - 1;
}

// Unit i of a row is bit i % 64 of word i / 64. Bits past the width are always 0.
class BitRows {
public:
    BitRows() = default;
    BitRows(Index rows, Index width)
        : rows_(rows), width_(width), words_(words_for(width)), bits_(rows * words_) {}

    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] Index width() const { return width_; }
    [[nodiscard]] Index words() const { return words_; }

    Word* operator[](Index row) { return bits_.data() + row * words_; }
    const Word* operator[](Index row) const { return bits_.data() + row * words_; }

    [[nodiscard]] bool test(Index row, Index unit) const {
        return (((*this)[row][unit / kWordBits] >> (unit % kWordBits)) & 1) != 0;
    }

    void flip(Index row, Index unit) {
        (*this)[row][unit / kWordBits] ^= Word{1} << (unit % kWordBits);
    }

    // Turns off a run of units.
    void clear(Index row, Range units) {
        const Index end = units.first + units.count;
        for (Index word = units.first / kWordBits; word < words_for(end); ++word) {
            (*this)[row][word] &= valid_bits(units.first, word) | ~valid_bits(end, word);
        }
    }

    // Copies some rows of `source` to the rows from `first` on.
    void copy(Index first, const BitRows& source, Range rows) {
        std::copy_n(source[rows.first], rows.count * words_, (*this)[first]);
    }

    // Copies the first `units` of one row of `source` to the same row, and leaves the rest.
    void copy_first(Index row, const BitRows& source, Index units) {
        for (Index word = 0; word < words_for(units); ++word) {
            Word& own = (*this)[row][word];
            own ^= (own ^ source[row][word]) & valid_bits(units, word);
        }
    }

    // Sets a row from as many floats; bits_of(vector) gives a bit for each lane, and 0 for a 0.
    template <class BitsOf>
    void set_row(Index row, const float* values, const BitsOf& bits_of) {
        Word* words = (*this)[row];
        std::fill_n(words, words_, 0);
        simd::for_each_vector(width_, [&](Index unit, Index lanes) {
            words[unit / kWordBits] |= bits_of(simd::load_first(values + unit, lanes))
                                       << (unit % kWordBits);
        });
    }

    // Sets the first rows from a matrix of 0s and 1s.
    void pack(const ConstMatrixView& states) {
        for (Index row = 0; row < states.rows(); ++row) {
            set_row(row, states.row(row).data(),
                    [](simd::Floats x) { return simd::less(simd::broadcast(0.5F), x); });
        }
    }

    // Fills a matrix with the first rows, as 0s and 1s.
    void unpack(MatrixView states) const {
        for (Index row = 0; row < states.rows(); ++row) {
            simd::for_each_vector(width_, [&](Index unit, Index lanes) {
                const Word word = (*this)[row][unit / kWordBits] >> (unit % kWordBits);
                simd::store_first(&states(row, unit), simd::where(word, simd::broadcast(1)), lanes);
            });
        }
    }

    [[nodiscard]] Matrix as_matrix() const {
        Matrix states(rows_, width_);
        unpack(states);
        return states;
    }

private:
    Index rows_ = 0;
    Index width_ = 0;
    Index words_ = 0;
    std::vector<Word> bits_;
};

}  // namespace rbm
