// A matrix laid out for adding up chosen rows.
//
// A panel is 128 bytes of every row. It is stored as a run of tiles of 256 rows, 32 KiB each, so
// that a tile stays in the first-level cache while many sums use it. Each tile starts with an
// extra row of zeros, which pads lists of rows to a convenient length.
#pragma once

#include <algorithm>

#include "compute/bit_rows.hpp"

namespace rbm {

constexpr Index kPanelBytes = 128;
constexpr Index kRowsPerTile = 256;

enum class Access : std::uint8_t { kRead, kWrite };

// Starts fetching some of the rows that follow `start` in its tile.
template <Access Purpose>
void prefetch_rows(const void* start, Range rows) {
    const auto* bytes = static_cast<const char*>(start);
    for (Index row = rows.first; row < rows.first + rows.count; ++row) {
        __builtin_prefetch(bytes + row * kPanelBytes, Purpose == Access::kWrite, 2);
        __builtin_prefetch(bytes + row * kPanelBytes + 64, Purpose == Access::kWrite, 2);
    }
}

// A view; columns are padded to a whole number of words.
template <class T>
class Tiles {
public:
    static constexpr Index kPanelWidth = kPanelBytes / static_cast<Index>(sizeof(T));

    static constexpr Index bytes(Index rows, Index columns) {
        return stored_rows(rows) * round_up(columns, kWordBits) * static_cast<Index>(sizeof(T));
    }

    Tiles(T* memory, Index rows, Index columns)
        : memory_(memory), rows_(rows), panels_(round_up(columns, kWordBits) / kPanelWidth) {}

    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] Index panels() const { return panels_; }

    // The row of zeros that starts a tile.
    [[nodiscard]] T* tile(Index panel, Index number) const {
        return memory_ + (panel * stored_rows(rows_) + number * (kRowsPerTile + 1)) * kPanelWidth;
    }

    // An element. Its row goes on to the end of the panel, and the next row of the tile follows.
    [[nodiscard]] T* at(Index row, Index column) const {
        return tile(column / kPanelWidth, row / kRowsPerTile) +
               (row % kRowsPerTile + 1) * kPanelWidth + column % kPanelWidth;
    }

    void write_zero_rows() const {
        for (Index panel = 0; panel < panels_; ++panel) {
            for (Index number = 0; number < ceil_div(rows_, kRowsPerTile); ++number) {
                std::fill_n(tile(panel, number), kPanelWidth, T{});
            }
        }
    }

private:
    // Rows are padded to a multiple of 8, the largest block that is transposed at once.
    static constexpr Index stored_rows(Index rows) {
        return round_up(rows, 8) + ceil_div(rows, kRowsPerTile);
    }

    T* memory_;
    Index rows_;
    Index panels_;
};

}  // namespace rbm
