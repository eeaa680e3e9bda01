// The `tempering` sampler. Each chain is a whole ladder, and shows its replica at beta = 1.
// The rungs are set beforehand on ladders that are then thrown away, so the chains are Markov.
#pragma once

#include <memory>

#include "sampling/sampler.hpp"
#include "sampling/tempering.hpp"

namespace rbm {

class TemperingSampler final : public Sampler {
public:
    TemperingSampler(ThreadPool& pool, const RBM& rbm, float temperature, RowVector base_rates,
                     Key key)
        : pool_(pool),
          rbm_(rbm.at(temperature)),
          base_rates_(std::move(base_rates)),
          rounded_(rbm),
          engines_(pool.per_worker([&] {
              return FlipEngine(rbm.visible_units(), rbm.hidden_units(), Tempering::kGroup);
          })) {
        rounded_.round_for_sampling(pool, rbm_, 1);
        set_rungs(key);
    }

    void start(Matrix visible, Key key, Share share) override {
        chains_ = Chains::from_visible(pool_, rbm_, visible, key / Purpose::kStart, 1);
        ladders_ = Ladders(rbm_, chains_);
        if (!betas_.empty()) ladders_.set_betas(betas_);
        tempering_ =
            std::make_unique<Tempering>(rbm_, base_rates_, chains_.count(), ladders_.rungs());
        tempering_->seed(key, {0, chains_.count()});
        blocks_ = ChainBlocks(chains_.count(), pool_.size(), share);
        steps_ = 0;
    }

    void advance(Index steps) override {
        pool_.for_each(blocks_.count(), [&](Index number, Index worker) {
            blocks_.run(number, chains_.count(), [&](Range block) {
                tempering_->run(engines_[worker], rounded_, ladders_, block, {steps_, steps},
                                [] { return true; });
                ladders_.copy_samples(block, chains_);
            });
        });
        blocks_.resize();
        steps_ += steps;
    }

    [[nodiscard]] Index replicas() const override { return ladders_.rungs(); }
    [[nodiscard]] Matrix visible() const override { return chains_.visible_states(); }
    [[nodiscard]] Matrix hidden() const override { return chains_.hidden.as_matrix(); }

private:
    static constexpr Index kTrialLadders = 16;
    static constexpr Index kRounds = 40;
    static constexpr Index kStepsPerRound = 8;

    // Large moves find the scale, and smaller ones then average out the noise.
    void set_rungs(Key key) {
        Matrix noise = Matrix::Constant(kTrialLadders, rbm_.visible_units(), 0.5F);
        rbm_.visible_groups().draw_discrete(noise, key / Purpose::kLastDraw);
        start(std::move(noise), key, Share());
        for (Index round = 0; round < kRounds; ++round) {
            advance(kStepsPerRound);
            tempering_->adapt(ladders_, round < kRounds / 2 ? 0.7F : 0.2F);
        }
        betas_ = ladders_.betas();
    }

    ThreadPool& pool_;
    RBM rbm_;  // divided by the temperature
    RowVector base_rates_;
    RoundedRBM rounded_;
    std::vector<FlipEngine> engines_;  // one for each worker
    std::vector<float> betas_;
    Chains chains_;
    Ladders ladders_;
    std::unique_ptr<Tempering> tempering_;
    ChainBlocks blocks_{1, 1};
    Index steps_ = 0;
};

}  // namespace rbm
