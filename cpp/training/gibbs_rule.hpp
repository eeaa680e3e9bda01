// `--method pcd` and `cd`: k Gibbs sweeps on the flip engine, then a centred step of Adam.
// Under `pcd` the chains persist (Tieleman 2008); under `cd` they restart at each batch.
#pragma once

#include <vector>

#include "sampling/flip_engine.hpp"
#include "training/centred_step.hpp"
#include "training/learning_rule.hpp"

namespace rbm {

class GibbsRule final : public LearningRule {
public:
    GibbsRule(ThreadPool& pool, const Recipe& recipe, const RBM& rbm, Index largest_batch)
        : pool_(pool),
          recipe_(recipe),
          most_chains_(recipe.method == Method::kPcd ? recipe.chains : largest_batch),
          rounded_(rbm.visible_units(), rbm.hidden_units()),
          streams_(most_chains_),
          negative_(most_chains_, pool.size()),
          positive_(largest_batch, pool.size()),
          engines_(pool.per_worker([&] {
              return FlipEngine(rbm.visible_units(), rbm.hidden_units(),
                                std::max(negative_.capacity(), positive_.capacity()));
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
        rbm.visible_bias = rates.unaryExpr(
            [](float rate) { return static_cast<float>(std::log(rate / (1.0 - rate))); });
        state.first_moments = RBM::zeros(rbm.visible_units(), rbm.hidden_units());
        state.second_moments = state.first_moments;
        state.visible_offsets = rates;
        state.hidden_offsets = RowVector::Constant(rbm.hidden_units(), 0.5F);
        state.chains = Chains(most_chains_, rbm.visible_units(), rbm.hidden_units());
    }

    void train_cd(TrainingState& state, Batch& batch) override {
        const Index chains = recipe_.method == Method::kPcd ? most_chains_ : batch.size;
        if (recipe_.method == Method::kCd) {
            if (!batch.binary) batch.draw_bits(state.key(recipe_.seed, Purpose::kStart));
            state.chains.visible.copy(0, batch.bits, {0, batch.size});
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
        if (!batch.binary) {
            state.machine().map_into_hidden(pool_, batch.values(), correlations_.grey_hidden());
            correlations_.record_grey_data();
        }

        correlations_.sum_hidden(pool_);
        step_.apply(state, recipe_.machines[state.layer]);
    }

private:
    void positive_phase(FlipEngine& engine, const Batch& batch, Range rows) {
        engine.hidden_fields.attach(rounded_.up(), rows);
        engine.hidden_fields.follow(batch.bits, [&](Index row, Index word, const auto& fields) {
            correlations_.record_data(row, word, fields);
        });
    }

    void negative_phase(FlipEngine& engine, TrainingState& state, Range block) {
        streams_.seed(state.key(recipe_.seed, Purpose::kChain), block);
        engine.attach(rounded_, block);
        engine.sweep(state.chains, streams_, recipe_.sweeps);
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
};

}  // namespace rbm
