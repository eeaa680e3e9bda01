// `--method pcd`, `cd` and `tempering`: k Gibbs sweeps on the flip engine, then a centred step of
// RMSProp. Under `pcd` the chains persist (Tieleman 2008), and under `cd` they restart at each
// batch. Under `tempering` each is a whole ladder (Desjardins and others 2010).
#pragma once

#include <optional>
#include <vector>

#include "sampling/tempering.hpp"
#include "training/centred_step.hpp"
#include "training/learning_rule.hpp"

namespace rbm {

class GibbsRule final : public LearningRule {
public:
    GibbsRule(ThreadPool& pool, const Recipe& recipe, const RBM& rbm, Index largest_batch)
        : pool_(pool),
          recipe_(recipe),
          most_chains_(recipe.method == Method::kCd ? largest_batch : recipe.chains),
          rounded_(rbm.visible_units(), rbm.hidden_units()),
          streams_(most_chains_),
          negative_(most_chains_, pool.size()),
          positive_(largest_batch, pool.size()),
          engines_(pool.per_worker([&] {
              return FlipEngine(
                  rbm.visible_units(), rbm.hidden_units(),
                  std::max({negative_.capacity(), positive_.capacity(),
                            recipe.method == Method::kTempering ? Tempering::kGroup : 0}));
          })),
          correlations_(rbm.hidden_units(), most_chains_, largest_batch),
          step_(pool, rbm, correlations_) {}

    // The machine starts as independent units at the data's base rates. With weights this small,
    // the chains reach that distribution in their first sweep.
    void initialise(TrainingState& state) override {
        RBM& rbm = state.machine();
        const RowVector& rates = state.base_rates[state.layer];
        draw_initial_weights(pool_, rbm.weights, 0.01,
                             state.key(recipe_.seed, Purpose::kInitialWeights));
        rbm.visible_bias = logits(rates);
        state.mean_squares = RBM::zeros(rbm.visible_units(), rbm.hidden_units());
        state.visible_offsets = rates;
        state.drift = RowVector::Zero(rates.size());
        state.hidden_offsets = RowVector::Constant(rbm.hidden_units(), 0.5F);
        state.chains = Chains(most_chains_, rbm.visible_units(), rbm.hidden_units());
        if (recipe_.method != Method::kTempering) return;
        state.ladders = Ladders(state.chains);
        tempering_.emplace(rbm, rates, most_chains_, state.ladders.rungs());
    }

    // Chains from anywhere but the data could take long to find a trained machine's modes.
    void take_over(TrainingState& state, Batch& batch) override {
        restart_chains(state, batch);
        if (tempering_) state.ladders = Ladders(state.chains);
        batch.unpack();
        Matrix hidden(batch.size, state.machine().hidden_units());
        state.machine().map_into_hidden(pool_, batch.values(), hidden);
        state.hidden_offsets = hidden.colwise().mean();
    }

    void train_cd(TrainingState& state, Batch& batch) override {
        const Index chains = recipe_.method == Method::kCd ? batch.size : most_chains_;
        if (recipe_.method == Method::kCd || (!tempering_ && chains_are_trapped(state, batch))) {
            restart_chains(state, batch);
        }
        rounded_.round(pool_, state.machine());
        correlations_.begin(state.chains.visible, chains, batch);

        // The two phases are independent, so the short positive tasks fill the gaps that the long
        // negative ones leave.
        const Index tasks = negative_.count() + (batch.binary ? positive_.count() : 0);
        pool_.for_each(tasks, [&](Index task, Index worker) {
            FlipEngine& engine = engines_[worker];
            if (task < negative_.count()) {
                negative_.run(task, chains,
                              [&](Range block) { negative_phase(engine, state, block); });
            } else {
                positive_.run(task - negative_.count(), batch.size,
                              [&](Range rows) { positive_phase(engine, batch, rows); });
            }
        });
        negative_.resize();
        if (tempering_) tempering_->adapt(state.ladders, kRungRate);
        if (!batch.binary) {
            state.machine().map_into_hidden(pool_, batch.values(), correlations_.grey_hidden());
            correlations_.record_grey_data();
        }

        correlations_.sum_hidden(pool_);
        step_.apply(state, recipe_.machines[state.layer]);
    }

private:
    static constexpr float kRungRate = 0.1F;

    // Chains that have all fallen into one mode give a gradient that deepens it without end. Then
    // their means stay far from the data's: by two standard errors, and a sixth of a deviation.
    [[nodiscard]] bool chains_are_trapped(const TrainingState& state, const Batch& batch) const {
        const auto rates = state.visible_offsets.array();
        const auto fewer = static_cast<float>(std::min(most_chains_, batch.size));
        return state.drift.squaredNorm() > std::max(4 / fewer, 0.03F) * (rates * (1 - rates)).sum();
    }

    void restart_chains(TrainingState& state, Batch& batch) const {
        if (!batch.binary) batch.draw_bits(state.key(recipe_.seed, Purpose::kStart));
        for (Index chain = 0; chain < most_chains_; ++chain) {
            state.chains.visible.copy(chain, batch.bits, {chain % batch.size, 1});
        }
        state.drift.setZero();
    }

    void positive_phase(FlipEngine& engine, const Batch& batch, Range rows) {
        engine.hidden_fields.attach(rounded_.up(), rows);
        engine.hidden_fields.follow(batch.bits, [&](Index row, Index word, const auto& fields) {
            correlations_.record_data(row, word, fields);
        });
    }

    void negative_phase(FlipEngine& engine, TrainingState& state, Range block) {
        const Key key = state.key(recipe_.seed, Purpose::kChain);
        if (tempering_) {
            tempering_->seed(key, block);
            tempering_->run(engine, rounded_, state.ladders, block,
                            {state.update * recipe_.sweeps, recipe_.sweeps});
            state.ladders.copy_samples(block, state.chains);
            engine.attach(rounded_, block);
        } else {
            streams_.seed(key, block);
            engine.attach(rounded_, block);
            engine.sweep(state.chains, streams_, recipe_.sweeps);
        }
        engine.hidden_fields.follow(state.chains.visible,
                                    [&](Index chain, Index word, const auto& fields) {
                                        correlations_.record_chain(chain, word, fields);
                                    });
    }

    ThreadPool& pool_;
    const Recipe& recipe_;
    Index most_chains_;
    RoundedRBM rounded_;
    ChainStreams<VectorStream> streams_;
    ChainBlocks negative_;             // of the chains
    ChainBlocks positive_;             // of the batch
    std::vector<FlipEngine> engines_;  // one for each worker
    Correlations correlations_;
    CentredStep step_;
    std::optional<Tempering> tempering_;
};

}  // namespace rbm
