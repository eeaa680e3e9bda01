// Nearest neighbours among rows of bits, by the number of places in which they differ.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "compute/bit_rows.hpp"

namespace rbm {

class NearestRows {
public:
    // To the three nearest rows, nearest first. With fewer rows, the rest exceed the width.
    using Distances = std::array<Index, 3>;

    NearestRows(BitRows rows, Index threads) : pool_(threads), rows_(std::move(rows)) {}

    [[nodiscard]] Index width() const { return rows_.width(); }

    std::vector<Distances> distances(const BitRows& queries) {
        std::vector<Distances> nearest(queries.rows());
        for (Distances& own : nearest) own.fill(width() + 1);
        pool_.for_each(ceil_div(queries.rows(), kBlock), [&](Index number, Index /*worker*/) {
            const Range block = fixed_share(queries.rows(), kBlock, number);
            for (Index row = 0; row < rows_.rows(); ++row) {
                for (Index query = block.first; query < block.first + block.count; ++query) {
                    Index distance = between(queries[query], rows_[row]);
                    if (distance >= nearest[query].back()) continue;
                    for (Index& known : nearest[query]) {
                        if (distance < known) std::swap(distance, known);
                    }
                }
            }
        });
        return nearest;
    }

private:
    // So many queries stay in the cache while the rows pass by once.
    static constexpr Index kBlock = 32;

    [[nodiscard]] Index between(const Word* a, const Word* b) const {
        Index distance = 0;
        for (Index word = 0; word < rows_.words(); ++word) {
            distance += __builtin_popcountll(a[word] ^ b[word]);
        }
        return distance;
    }

    ThreadPool pool_;
    BitRows rows_;
};

}  // namespace rbm
