// The hot kernel: many sums, each of which adds some rows of a matrix and takes others away.
//
// It is the product of a matrix of 0s and +-1s with a dense one, at a cost that follows the
// non-zeros. The flip engine uses it for local fields and the gradient for outer products.
// All the sums use one tile before any goes on to the next, which is being fetched meanwhile.
#pragma once

#include <array>
#include <cstdint>

#include "compute/buffer.hpp"
#include "compute/simd/set_bits.hpp"
#include "compute/tiles.hpp"

namespace rbm {

// 64 rows: those that a sum adds, and those that it takes away. No row is in both.
struct ChosenRows {
    Word added;
    Word subtracted;
};

class RowSums {
public:
    RowSums(Index most_sums, Index most_rows)
        : offsets_(2 * (most_sums * ceil_div(most_rows, kRowsPerTile) * kLongestLists +
                        simd::kListOvershoot)),
          lengths_(2 * most_sums * ceil_div(most_rows, kRowsPerTile) * 2) {}

    // Lists the rows for each sum. chosen(sum, word) gives the ChosenRows from row 64 * word on.
    template <class Chosen>
    void choose(Index sums, Index rows, const Chosen& chosen) {
        sums_ = sums;
        tiles_ = ceil_div(rows, kRowsPerTile);
        auto* end = offsets_.as<std::uint16_t>();
        auto* length = lengths_.as<std::uint16_t>();
        for (Index tile = 0; tile < tiles_; ++tile) {
            const Range words = fixed_share(words_for(rows), kWordsPerTile, tile);
            for (Index sum = 0; sum < sums; ++sum) {
                TileBits added{};
                TileBits subtracted{};
#pragma GCC unroll 4
                for (Index i = 0; i < kWordsPerTile; ++i) {
                    if (i == words.count) break;
                    const ChosenRows rows_of_word = chosen(sum, words.first + i);
                    added[i] = rows_of_word.added;
                    subtracted[i] = rows_of_word.subtracted;
                }
                *length++ = append(end, added);
                *length++ = append(end, subtracted);
            }
        }
    }

    // Applies the lists to one panel. That panel of sum s is at out + s * stride.
    template <class T>
    void accumulate(const Tiles<T>& matrix, Index panel, T* out, Index stride) const {
        const auto* offset = offsets_.as<const std::uint16_t>();
        const auto* length = lengths_.as<const std::uint16_t>();
        for (Index number = 0; number < tiles_; ++number) {
            const T* tile = matrix.tile(panel, number);
            const bool last = number + 1 == tiles_;
            const Index next_number = last ? 0 : number + 1;
            const T* next = matrix.tile(last ? (panel + 1) % matrix.panels() : panel, next_number);
            const Index next_rows = fixed_share(matrix.rows(), kRowsPerTile, next_number).count + 1;
            const Index rows_per_sum = ceil_div(next_rows, sums_);
            for (Index sum = 0; sum < sums_; ++sum) {
                prefetch_rows<Access::kRead>(next, fixed_share(next_rows, rows_per_sum, sum));
                const Index added = *length++;
                const Index subtracted = *length++;
                if (added + subtracted == 0) continue;
                PanelRow<T> total(out + sum * stride);
                for (const auto* end = offset + added; offset < end; offset += kGroup) {
                    total.template add_group<1>(tile, offset);
                }
                for (const auto* end = offset + subtracted; offset < end; offset += kGroup) {
                    total.template add_group<-1>(tile, offset);
                }
                total.store(out + sum * stride);
            }
        }
    }

private:
    // Rows are taken four at a time, so that one load fetches their offsets.
    static constexpr Index kGroup = 4;
    static constexpr Index kLongestLists = kRowsPerTile + 2 * kGroup;

    static constexpr Index kWordsPerTile = kRowsPerTile / kWordBits;
    using TileBits = std::array<Word, kWordsPerTile>;

    // One panel of a sum, in registers.
    template <class T>
    class PanelRow {
    public:
        explicit PanelRow(const T* from) {
            for (Index i = 0; i < kParts; ++i) parts_[i] = simd::load(from + i * kStep);
        }

        template <int Sign>
        void add_group(const T* tile, const std::uint16_t* offsets) {
            const auto packed = simd::reinterpret<std::uint64_t>(simd::load<8>(offsets));
            const auto part = [&](int row, Index i) {
                const auto* bytes = reinterpret_cast<const char*>(tile);
                const auto* start =
                    reinterpret_cast<const T*>(bytes + (packed >> (16 * row) & 0xFFFF));
                return simd::load(static_cast<const T*>(__builtin_assume_aligned(start, 64)) +
                                  i * kStep);
            };
#pragma GCC unroll 8
            for (Index i = 0; i < kParts; ++i) {
                const auto four = (part(0, i) + part(1, i)) + (part(2, i) + part(3, i));
                parts_[i] = Sign > 0 ? parts_[i] + four : parts_[i] - four;
            }
        }

        void store(T* to) const {
            for (Index i = 0; i < kParts; ++i) simd::store(to + i * kStep, parts_[i]);
        }

    private:
        static constexpr Index kParts = kPanelBytes / simd::kBytes;
        static constexpr Index kStep = Tiles<T>::kPanelWidth / kParts;
        simd::Vector<T> parts_[kParts];
    };

    // Appends the byte offsets of the marked rows, padded to whole groups with the offset of the
    // row of zeros. Returns their number.
    [[gnu::always_inline]] static std::uint16_t append(std::uint16_t*& end, const TileBits& rows) {
        if ((rows[0] | rows[1] | rows[2] | rows[3]) == 0) return 0;
        const std::uint16_t* start = end;
#pragma GCC unroll 4
        for (Index i = 0; i < kWordsPerTile; ++i) {
            const auto first = static_cast<std::uint16_t>((i * kWordBits + 1) * kPanelBytes);
            end = simd::list_set_bits<kPanelBytes>(rows[i], first, end);
        }
        simd::store(end, std::uint64_t{0});
        end += (start - end) & (kGroup - 1);
        return static_cast<std::uint16_t>(end - start);
    }

    Buffer offsets_;
    Buffer lengths_;
    Index sums_ = 0;
    Index tiles_ = 0;
};

}  // namespace rbm
