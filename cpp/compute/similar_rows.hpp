// Which rows of small categories, such as aligned sequences, differ in few places.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compute/simd/simd.hpp"
#include "compute/thread_pool.hpp"

namespace rbm {

// One row is compared with a vector of others at a time, so they are stored in blocks, by column.
class SimilarRows {
public:
    // Rows are similar if they are equal in at least `least` columns.
    SimilarRows(const std::uint8_t* codes, Index rows, Index columns, Index least, Index threads)
        : pool_(threads),
          rows_(rows),
          columns_(columns),
          least_(least),
          blocks_(round_up(rows, simd::kBytes) * columns) {
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column) {
                blocks_[place(row) + column * simd::kBytes] = codes[row * columns + column];
            }
        }
    }

    [[nodiscard]] Index rows() const { return rows_; }

    // For each of these rows, how many are similar to it, itself included.
    std::vector<Index> counts(Range queries) {
        std::vector<Index> found(queries.count);
        pool_.for_each(ceil_div(queries.count, kQueriesPerTask), [&](Index task, Index /*worker*/) {
            const Range own = fixed_share(queries.count, kQueriesPerTask, task);
            for (Index first = 0; first < rows_; first += simd::kBytes) {
                for (Index i = own.first; i < own.first + own.count; ++i) {
                    compare(queries.first + i, first, [&](Index /*row*/) { ++found[i]; });
                }
            }
        });
        return found;
    }

    // The rows that are similar to any of these, rising.
    std::vector<Index> similar_to(const std::vector<Index>& queries) {
        std::vector<std::uint8_t> marks(rows_);
        pool_.for_each(ceil_div(rows_, kRowsPerTask), [&](Index task, Index /*worker*/) {
            const Range own = fixed_share(rows_, kRowsPerTask, task);
            for (Index first = own.first; first < own.first + own.count; first += simd::kBytes) {
                for (const Index query : queries) {
                    compare(query, first, [&](Index row) { marks[row] = 1; });
                }
            }
        });
        std::vector<Index> found;
        for (Index row = 0; row < rows_; ++row) {
            if (marks[row] != 0) found.push_back(row);
        }
        return found;
    }

private:
    using Bytes = simd::Vector<std::uint8_t>;
    static constexpr Index kQueriesPerTask = 32;
    static constexpr Index kRowsPerTask = 4096;
    static constexpr Index kRun = 255;  // that a byte can count

    [[nodiscard]] Index place(Index row) const {
        return row / simd::kBytes * simd::kBytes * columns_ + row % simd::kBytes;
    }

    // Calls take(row) for each row of the block at `first` that is similar to the query.
    template <class Take>
    void compare(Index query, Index first, const Take& take) const {
        const std::uint8_t* own = &blocks_[place(query)];
        const std::uint8_t* block = &blocks_[place(first)];
        const Index allowed = columns_ - least_;
        Index differing[simd::kBytes];
        for (Index start = 0; start < columns_; start += kRun) {
            const Index end = std::min(start + kRun, columns_);
            Bytes counts{};
            for (Index at = start * simd::kBytes; at < end * simd::kBytes; at += simd::kBytes) {
                counts -= simd::reinterpret<Bytes>(simd::load(block + at) != own[at]);
            }
            // Most blocks have no similar row, and one run shows it.
            const auto near = counts <= static_cast<std::uint8_t>(std::min(allowed, kRun));
            std::uint64_t any = 0;
            const auto words = simd::reinterpret<simd::Vector<std::uint64_t>>(near);
            for (Index word = 0; word < simd::kBytes / 8; ++word) any |= words[word];
            if (any == 0) return;
            for (Index i = 0; i < simd::kBytes; ++i) {
                differing[i] = (start == 0 ? 0 : differing[i]) + counts[i];
            }
        }
        for (Index i = 0; i < std::min(simd::kBytes, rows_ - first); ++i) {
            if (differing[i] <= allowed) take(first + i);
        }
    }

    ThreadPool pool_;
    Index rows_;
    Index columns_;
    Index least_;
    std::vector<std::uint8_t> blocks_;
};

}  // namespace rbm
