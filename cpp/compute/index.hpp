// The integer type of every size and position, and ways to cut a length into pieces.
#pragma once

#include <algorithm>
#include <cstddef>

namespace rbm {

using Index = std::ptrdiff_t;

constexpr Index ceil_div(Index length, Index piece) { return (length + piece - 1) / piece; }
constexpr Index round_up(Index length, Index piece) { return ceil_div(length, piece) * piece; }

struct Range {
    Index first;
    Index count;
};

constexpr Range overlap(Range a, Range b) {
    const Index first = std::max(a.first, b.first);
    return {first, std::max<Index>(std::min(a.first + a.count, b.first + b.count) - first, 0)};
}

// Piece number `piece` of `pieces` whose lengths differ by at most one.
constexpr Range even_share(Index length, Index pieces, Index piece) {
    const Index base = length / pieces;
    const Index longer = length % pieces;
    return piece < longer ? Range{piece * (base + 1), base + 1}
                          : Range{piece * base + longer, base};
}

// The stretch of some chains that is one rank's to run, in parts of the whole.
struct Share {
    Index first = 0;
    Index end = 1;
    Index parts = 1;

    [[nodiscard]] constexpr Range of(Index length) const {
        const Index start = length * first / parts;
        return {start, (length * end / parts) - start};
    }
};

// Piece number `piece` when all but the last are `size` long.
constexpr Range fixed_share(Index length, Index size, Index piece) {
    const Index first = piece * size;
    return {first, length - first < size ? length - first : size};
}

}  // namespace rbm
