// `--method pcd`, `cd` and `tempering`: k Gibbs sweeps on the flip engine, then a centred step of
// RMSProp. Under `pcd` the chains persist (Tieleman 2008), and under `cd` they restart at each
// batch. Under `tempering` each is a whole ladder (Desjardins and others 2010).
#pragma once

#include <vector>

#include "training/centred_step.hpp"
#include "training/learning_rule.hpp"
#include "training/negative_phase.hpp"

namespace rbm {

class GibbsRule final : public LearningRule {
public:
    GibbsRule(ThreadPool& pool, const Recipe& recipe, const Team& team, const RBM& rbm,
              Index largest_batch)
        : pool_(pool),
          recipe_(recipe),
          team_(team),
          most_chains_(recipe.method == Method::kCd ? largest_batch : recipe.chains),
          rounded_(rbm.visible_units(), rbm.hidden_units()),
          negative_phase_(recipe, team, most_chains_),
          own_chains_(most_chains_, pool.size(), Share{0, 1, team.ranks}),
          other_chains_(most_chains_, pool.size()),
          batch_rows_(largest_batch, pool.size()),
          engines_(pool.per_worker([&] {
              return FlipEngine(rbm.visible_units(), rbm.hidden_units(), largest_block());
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
        negative_phase_.start(state);
    }

    // Chains from anywhere but the data could take long to find a trained machine's modes.
    void take_over(TrainingState& state, Batch& batch) override {
        restart_chains(state, batch);
        negative_phase_.start(state);
        batch.unpack();
        Matrix hidden(batch.size, state.machine().hidden_units());
        state.machine().map_into_hidden(pool_, batch.values(), hidden);
        state.hidden_offsets = hidden.colwise().mean();
    }

    void train_cd(TrainingState& state, Batch& batch) override {
        const Index chains = recipe_.method == Method::kCd ? batch.size : most_chains_;
        if (recipe_.method == Method::kCd ||
            (recipe_.method == Method::kPcd && chains_are_trapped(state, batch))) {
            restart_chains(state, batch);
        }
        rounded_.round(pool_, state.machine());
        correlations_.begin(state.chains.visible, chains, batch);
        negative_phase_.remember(state);
        try {
            run_both_phases(state, batch, chains);
        } catch (...) {
            negative_phase_.undo(state);
            throw;
        }
        if (!batch.binary) {
            state.machine().map_into_hidden(pool_, batch.values(), correlations_.grey_hidden());
            correlations_.record_grey_data();
        }

        correlations_.sum_hidden(pool_);
        step_.apply(state, recipe_.machines[state.layer]);
    }

private:
    [[nodiscard]] Index largest_block() const {
        return std::max({team_.ranks == 1 ? 0 : own_chains_.capacity_when_moved(),
                         other_chains_.capacity(), batch_rows_.capacity(),
                         recipe_.method == Method::kTempering ? Tempering::kGroup : 0});
    }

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

    // The two are independent, so the short positive tasks fill the gaps that the long negative
    // ones leave. Chains are recorded while their fields are at hand.
    void run_both_phases(TrainingState& state, const Batch& batch, Index chains) {
        const Share share = team_.ranks == 1 ? Share() : team_.new_share();
        own_chains_.move_to(share);
        const Index tasks = own_chains_.count() + (batch.binary ? batch_rows_.count() : 0);
        pool_.for_each(tasks, [&](Index task, Index worker) {
            FlipEngine& engine = engines_[worker];
            if (task >= own_chains_.count()) {
                batch_rows_.run(task - own_chains_.count(), batch.size,
                                [&](Range rows) { record_data(engine, batch, rows); });
                return;
            }
            own_chains_.run(task, chains, [&](Range block) {
                negative_phase_.advance(engine, rounded_, state, block, worker);
                record_chains(engine, state);
            });
        });
        own_chains_.resize();
        negative_phase_.finish(state, chains);
        if (team_.ranks > 1) record_other_chains(state, chains, share.of(chains));
    }

    void record_other_chains(const TrainingState& state, Index chains, Range own) {
        pool_.for_each(other_chains_.count(), [&](Index task, Index worker) {
            // These blocks number the chains as if this rank's were not there.
            other_chains_.run(task, chains - own.count, [&](Range block) {
                const Index before = std::clamp<Index>(own.first - block.first, 0, block.count);
                for (const Range part :
                     {Range{block.first, before},
                      Range{block.first + before + own.count, block.count - before}}) {
                    if (part.count == 0) continue;
                    engines_[worker].attach(rounded_, part);
                    record_chains(engines_[worker], state);
                }
            });
        });
    }

    void record_data(FlipEngine& engine, const Batch& batch, Range rows) {
        engine.hidden_fields.attach(rounded_.up(), rows);
        engine.hidden_fields.follow(batch.bits, [&](Index row, Index word, const auto& fields) {
            correlations_.record_data(row, word, fields);
        });
    }

    // Those that the engine is attached to.
    void record_chains(FlipEngine& engine, const TrainingState& state) {
        engine.hidden_fields.follow(state.chains.visible,
                                    [&](Index chain, Index word, const auto& fields) {
                                        correlations_.record_chain(chain, word, fields);
                                    });
    }

    ThreadPool& pool_;
    const Recipe& recipe_;
    const Team& team_;
    Index most_chains_;
    RoundedRBM rounded_;
    NegativePhase negative_phase_;
    ChainBlocks own_chains_;
    ChainBlocks other_chains_;
    ChainBlocks batch_rows_;
    std::vector<FlipEngine> engines_;  // one for each worker
    Correlations correlations_;
    CentredStep step_;
};

}  // namespace rbm
