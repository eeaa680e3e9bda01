// The shape that every sampler of one machine has: a state, and a step from state to state.
#pragma once

#include "model/rbm.hpp"

namespace rbm {

class Sampler {
public:
    Sampler() = default;
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    virtual ~Sampler() = default;

    // Starts one chain at each row. All its draws come from streams under `key`. Chains outside
    // `share` may stay where they start.
    virtual void start(Matrix visible, Key key, Share share) = 0;

    // How the steps are divided between calls does not change the result.
    virtual void advance(Index steps) = 0;

    // How many copies of the machine a step of one chain sweeps.
    [[nodiscard]] virtual Index replicas() const { return 1; }

    // The layers of each chain: states, or probabilities for a sampler that passes those.
    [[nodiscard]] virtual Matrix visible() const = 0;
    [[nodiscard]] virtual Matrix hidden() const = 0;
};

}  // namespace rbm
