// Everything that the next update depends on, besides the recipe and the data. All other memory in
// a run is scratch, and every random stream is keyed by `stage` and `update`.
#pragma once

#include <utility>
#include <vector>

#include "compute/random.hpp"
#include "model/directed_layer.hpp"
#include "model/stack.hpp"
#include "sampling/ladders.hpp"

namespace rbm {

struct TunedLayer : DirectedLayer {
    TunedLayer(Matrix start, RowVector start_bias)
        : DirectedLayer{std::move(start), std::move(start_bias)},
          mean_squares{Matrix::Zero(weights.rows(), weights.cols()), RowVector::Zero(bias.size())} {
    }

    DirectedLayer mean_squares;  // of the gradient
};

struct TrainingState {
    explicit TrainingState(Stack machines) : stack(std::move(machines)) {}

    Stack stack;
    std::vector<RowVector> base_rates;  // the smoothed mean input of each machine begun so far
    Index stage = 0;
    Index layer = 0;   // the stage's machine: the top one in fine-tuning
    Index update = 0;  // within the stage

    // What fine-tuning adds, from the lowest layer up.
    std::vector<TunedLayer> recognition;
    std::vector<TunedLayer> generative;
    std::vector<TunedLayer> classifier;

    // The rest belongs to the machine in training, and `mean-field` has none of it.
    RBM mean_squares;  // of the gradient, in the shape of the parameters
    RowVector visible_offsets;
    RowVector hidden_offsets;
    RowVector drift;  // a moving average of the data's visible means less the chains'
    Chains chains;
    Ladders ladders;  // under `tempering`, where the chains are their samples

    RBM& machine() { return stack[layer]; }
    [[nodiscard]] const RBM& machine() const { return stack[layer]; }

    [[nodiscard]] Key key(std::uint64_t seed, Purpose purpose) const {
        return Key(seed) / purpose / stage / update;
    }
};

}  // namespace rbm
