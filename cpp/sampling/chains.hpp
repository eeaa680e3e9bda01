// Markov chains on one machine. Training and every exact sampler step this same value.
#pragma once

#include <vector>

#include "compute/bit_rows.hpp"

namespace rbm {

struct Chains {
    Chains() = default;
    Chains(Index count, Index visible_units, Index hidden_units, float inverse_temperature = 1)
        : visible(count, visible_units),
          hidden(count, hidden_units),
          beta(count, inverse_temperature) {}

    [[nodiscard]] Index count() const { return visible.rows(); }

    BitRows visible;
    BitRows hidden;
    std::vector<float> beta;  // the inverse temperature of each chain
};

// How chains are shared out. A block goes through the weights together, so it should be large, but
// its fields and lists must share the cache with them. Results do not depend on the blocks.
class ChainBlocks {
public:
    ChainBlocks(Index chains, Index threads)
        : chains_(chains),
          count_(std::min(chains, threads * ceil_div(chains, threads * kLargest))) {}

    // No block of this many chains or fewer is larger.
    static Index capacity(Index chains, Index threads) {
        return std::min(kLargest, ceil_div(chains, threads));
    }

    [[nodiscard]] Index count() const { return count_; }
    Range operator[](Index block) const { return even_share(chains_, count_, block); }

private:
    static constexpr Index kLargest = 128;
    Index chains_;
    Index count_;
};

}  // namespace rbm
