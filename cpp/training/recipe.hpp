// The settings of a training run, with every `auto` already settled.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compute/index.hpp"

namespace rbm {

enum class Method : std::uint8_t { kPcd, kCd, kMeanField, kTempering };
enum class Tuning : std::uint8_t { kNone, kUpDown, kBackprop };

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
    bool transposed = false;  // whether a machine starts from the one below, where the sizes mirror
    Index classes = 0;
    float label_weight = 0;  // of the mean of log P(y | x) over the rows that have a label
    Tuning tuning = Tuning::kNone;
    MachineRecipe tuning_stage{};
    // Under backprop, the share dropped of each layer from the first.
    std::vector<float> dropout{};  // NOLINT(readability-redundant-member-init): may be left out

    // A stage is the training of one machine, or after the last of those the fine-tuning.
    [[nodiscard]] Index stages() const {
        return static_cast<Index>(machines.size()) + (tuning == Tuning::kNone ? 0 : 1);
    }

    [[nodiscard]] const MachineRecipe& of_stage(Index stage) const {
        return stage < static_cast<Index>(machines.size()) ? machines[stage] : tuning_stage;
    }
};

}  // namespace rbm
