// The settings of a training run, with every `auto` already settled.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compute/index.hpp"

namespace rbm {

enum class Method : std::uint8_t { kPcd, kCd, kMeanField, kTempering };

struct MachineRecipe {
    Index hidden_units;
    Index updates;
    float learning_rate;
    float weight_decay;
};

struct Recipe {
    Method method;
    Index sweeps;  // k
    Index batch_size;
    Index chains;
    std::uint64_t seed;
    std::vector<MachineRecipe> machines;
};

}  // namespace rbm
