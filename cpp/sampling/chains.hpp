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

}  // namespace rbm
