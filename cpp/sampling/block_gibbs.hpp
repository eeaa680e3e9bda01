// The `gibbs` sampler. A step is one sweep: the whole hidden layer, then the whole visible layer.
#pragma once

#include "sampling/flip_sampler.hpp"

namespace rbm {

class BlockGibbs final : public FlipSampler {
public:
    using FlipSampler::FlipSampler;

private:
    void seed(Key key, Index chains) override {
        streams_ = ChainStreams<VectorStream>(chains);
        streams_.seed(key, {0, chains});
    }

    void advance_block(FlipEngine& engine, Chains& chains, Range /*block*/, Index steps) override {
        engine.sweep(chains, streams_, steps);
    }

    ChainStreams<VectorStream> streams_;
};

}  // namespace rbm
