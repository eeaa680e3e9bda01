// What the samplers of binary states share: chains, rounded weights and an engine for each thread.
#pragma once

#include "sampling/flip_engine.hpp"
#include "sampling/sampler.hpp"

namespace rbm {

class FlipSampler : public Sampler {
public:
    FlipSampler(ThreadPool& pool, const RBM& rbm, float temperature)
        : pool_(pool),
          rbm_(rbm),
          temperature_(temperature),
          rounded_(rbm.visible_units(), rbm.hidden_units()) {
        rounded_.round_for_sampling(pool, rbm, 1 / temperature);
    }

    // The hidden layer starts as a draw given the visible one.
    void start(Matrix visible, Key key) override {
        const Index count = visible.rows();
        Matrix hidden(count, rbm_.hidden_units());
        rbm_.sample_hidden(pool_, visible, hidden, key / Purpose::kStart, temperature_);
        chains_ = Chains(count, rbm_.visible_units(), rbm_.hidden_units(), 1 / temperature_);
        chains_.visible.pack(visible);
        chains_.hidden.pack(hidden);
        engines_ = pool_.per_worker([&] {
            return FlipEngine(rbm_.visible_units(), rbm_.hidden_units(),
                              ChainBlocks::capacity(count, pool_.size()));
        });
        seed(key / Purpose::kChain, count);
    }

    void advance(Index steps) override {
        const ChainBlocks blocks(chains_.count(), pool_.size());
        pool_.for_each(blocks.count(), [&](Index block, Index worker) {
            engines_[worker].attach(rounded_, blocks[block]);
            advance_block(engines_[worker], chains_, blocks[block], steps);
        });
    }

    [[nodiscard]] Matrix visible() const override { return chains_.visible.as_matrix(); }
    [[nodiscard]] Matrix hidden() const override { return chains_.hidden.as_matrix(); }

private:
    virtual void seed(Key key, Index chains) = 0;
    virtual void advance_block(FlipEngine& engine, Chains& chains, Range block, Index steps) = 0;

    ThreadPool& pool_;
    const RBM& rbm_;
    float temperature_;
    RoundedRBM rounded_;
    Chains chains_;
    std::vector<FlipEngine> engines_;
};

}  // namespace rbm
