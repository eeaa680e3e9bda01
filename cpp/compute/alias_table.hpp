// Draws from a fixed discrete distribution in constant time, by Walker's alias method.
#pragma once

#include <numeric>
#include <vector>

#include "compute/random.hpp"

namespace rbm {

class AliasTable {
public:
    // Outcome i has a probability proportional to weights[i] > 0.
    explicit AliasTable(const std::vector<double>& weights) {
        const auto count = static_cast<Index>(weights.size());
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        std::vector<Index> light;
        std::vector<Index> heavy;
        for (Index i = 0; i < count; ++i) {
            slots_.push_back({weights[i] / total * static_cast<double>(count), i});
            (slots_[i].share < 1 ? light : heavy).push_back(i);
        }
        // A heavy outcome fills up a light one's slot, and may become light by it.
        while (!light.empty() && !heavy.empty()) {
            Slot& filled = slots_[light.back()];
            light.pop_back();
            filled.alias = heavy.back();
            slots_[filled.alias].share -= 1 - filled.share;
            if (slots_[filled.alias].share < 1) {
                light.push_back(filled.alias);
                heavy.pop_back();
            }
        }
    }

    Index draw(ScalarStream& stream) const {
        const Index slot = stream.below(static_cast<Index>(slots_.size()));
        return stream.uniform() < slots_[slot].share ? slot : slots_[slot].alias;
    }

private:
    struct Slot {
        double share;  // of the slot's own outcome; the alias has the rest
        Index alias;
    };
    std::vector<Slot> slots_;
};

}  // namespace rbm
