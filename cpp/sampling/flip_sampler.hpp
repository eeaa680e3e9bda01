// What the samplers of states share: chains, rounded weights and an engine for each thread.
#pragma once

#include "sampling/flip_engine.hpp"
#include "sampling/sampler.hpp"

namespace rbm {

class FlipSampler : public Sampler {
public:
    FlipSampler(ThreadPool& pool, const RBM& rbm, float temperature)
        : pool_(pool), rbm_(rbm), temperature_(temperature), rounded_(rbm) {
        rounded_.round_for_sampling(pool, rbm, 1 / temperature);
    }

    void start(Matrix visible, Key key, Share share) override {
        const Index count = visible.rows();
        chains_ = Chains::from_visible(pool_, rbm_, visible, key / Purpose::kStart, temperature_);
        blocks_ = ChainBlocks(count, pool_.size(), share);
        engines_ = pool_.per_worker([&] {
            return FlipEngine(rbm_.visible_units(), rbm_.hidden_units(), blocks_.capacity());
        });
        seed(key / Purpose::kChain, count);
    }

    void advance(Index steps) override {
        pool_.for_each(blocks_.count(), [&](Index number, Index worker) {
            blocks_.run(number, chains_.count(), [&](Range block) {
                engines_[worker].attach(rounded_, block);
                advance_block(engines_[worker], chains_, block, steps);
            });
        });
        blocks_.resize();
    }

    [[nodiscard]] Matrix visible() const override { return chains_.visible_states(); }
    [[nodiscard]] Matrix hidden() const override { return chains_.hidden.as_matrix(); }

private:
    virtual void seed(Key key, Index chains) = 0;
    virtual void advance_block(FlipEngine& engine, Chains& chains, Range block, Index steps) = 0;

    ThreadPool& pool_;
    const RBM& rbm_;
    float temperature_;
    RoundedRBM rounded_;
    Chains chains_;
    ChainBlocks blocks_{1, 1};
    std::vector<FlipEngine> engines_;
};

}  // namespace rbm
