// Everything that the next update depends on, besides the recipe and the data. All other memory in
// a run is scratch, and every random stream is keyed by `layer` and `update`.
#pragma once

#include <utility>
#include <vector>

#include "compute/random.hpp"
#include "model/stack.hpp"
#include "sampling/ladders.hpp"

namespace rbm {

struct TrainingState {
    explicit TrainingState(Stack machines) : stack(std::move(machines)) {}

    Stack stack;
    std::vector<RowVector> base_rates;  // the smoothed mean input of each machine begun so far
    Index layer = 0;
    Index update = 0;  // within the layer

    // The rest belongs to the machine in training, and `mean-field` has none of it.
    RBM mean_squares;  // of the gradient, in the shape of the parameters
    RowVector visible_offsets;
    RowVector hidden_offsets;
    RowVector drift;  // a moving average of the data's visible means less the chains'
    Chains chains;
    Ladders ladders;  // under `tempering`, where the chains are their samples

    RBM& machine() { return stack[layer]; }

    [[nodiscard]] Key key(std::uint64_t seed, Purpose purpose) const {
        return Key(seed) / purpose / layer / update;
    }
};

}  // namespace rbm
