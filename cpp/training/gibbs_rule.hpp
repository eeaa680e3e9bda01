// `--method pcd`, `cd` and `tempering`: k Gibbs sweeps on the flip engine, then a centred step of
// RMSProp. Under `pcd` the chains persist (Tieleman 2008), and under `cd` they restart at each
// batch. Under `tempering` each is a whole ladder (Desjardins and others 2010).
#pragma once

#include <optional>
#include <vector>

#include "training/centred_step.hpp"
#include "training/label_phase.hpp"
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
          rounded_(rbm),
          negative_phase_(recipe, team, most_chains_),
          own_chains_(most_chains_, pool.size(), Share{0, 1, team.ranks}),
          other_chains_(most_chains_, pool.size()),
          batch_rows_(largest_batch, pool.size()),
          engines_(pool.per_worker([&] {
              return FlipEngine(rbm.visible_units(), rbm.hidden_units(), largest_block());
          })),
          correlations_(rbm, most_chains_, largest_batch),
          step_(pool, rbm, correlations_) {
        if (rbm.classes > 0) label_phase_.emplace(pool, rbm, recipe.label_weight, largest_batch);
    }

    // How many chains an update on this batch runs.
    [[nodiscard]] Index chains_for(const Batch& batch) const {
        return recipe_.method == Method::kCd ? batch.modelled : most_chains_;
    }

    // The machine starts as independent units at the data's base rates. With weights this small,
    // the chains reach that distribution in their first sweep.
    void initialise(TrainingState& state) override {
        RBM& rbm = state.machine();
        const RowVector& rates = state.base_rates[state.layer];
        draw_initial_weights(pool_, rbm.weights, 0.01,
                             state.key(recipe_.seed, Purpose::kInitialWeights));
        rbm.visible_bias = rbm.fields_for(rates);
        state.mean_squares = RBM::zeros(rbm.visible_units(), rbm.hidden_units());
        state.mean_squares.groups.precisions.setZero(rbm.groups.gaussians.count);
        state.visible_offsets = rates;
        state.drift = RowVector::Zero(rates.size());
        state.hidden_offsets = RowVector::Constant(rbm.hidden_units(), 0.5F);
        state.chains = Chains(most_chains_, rbm);
        negative_phase_.start(state);
    }

    // Chains from anywhere but the data could take long to find a trained machine's modes.
    void take_over(TrainingState& state, Batch& batch) override {
        if (label_phase_) {
            batch.unpack();
            correlations_.begin(state.chains, chains_for(batch), batch);
            record_labelled(state, batch);
        }
        restart_chains(state, batch);
        negative_phase_.start(state);
        batch.unpack();
        const auto inputs = batch.buffer.topLeftCorner(batch.modelled, state.machine().inputs());
        state.hidden_offsets = state.stack.above(pool_, inputs, state.layer).colwise().mean();
    }

    void train_cd(TrainingState& state, Batch& batch) override {
        const Index chains = chains_for(batch);
        rounded_.round(pool_, state.machine());
        correlations_.begin(state.chains, chains, batch);
        record_labelled(state, batch);
        if (recipe_.method == Method::kCd ||
            (recipe_.method == Method::kPcd && chains_are_trapped(state, batch))) {
            restart_chains(state, batch);
        }
        negative_phase_.remember(state);
        try {
            run_both_phases(state, batch, chains);
        } catch (...) {
            negative_phase_.undo(state);
            throw;
        }
        if (!batch.binary && !label_phase_) {
            state.machine().map_into_hidden(pool_, batch.values(), correlations_.data_hidden());
            correlations_.record_dense_data();
        }

        correlations_.sum_hidden(pool_);
        step_.apply(state, recipe_.of_stage(state.stage));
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
        const Index inputs = state.stack[state.layer].inputs();
        const auto rates = state.visible_offsets.head(inputs).array();
        const auto fewer = static_cast<float>(std::min(most_chains_, batch.modelled));
        const float variance =
            (rates * (1 - rates)).sum() + state.machine().groups.precisions.sum();
        return state.drift.head(inputs).squaredNorm() > std::max(4 / fewer, 0.03F) * variance;
    }

    void restart_chains(TrainingState& state, Batch& batch) const {
        if (!batch.binary) batch.draw_bits(state.key(recipe_.seed, Purpose::kStart));
        for (Index chain = 0; chain < most_chains_; ++chain) {
            const Index row = chain % batch.modelled;
            state.chains.visible.copy(chain, batch.bits, {row, 1});
            state.chains.set_real(chain, batch.buffer, row);
            if (label_phase_) state.chains.visible.flip(chain, label_phase_->unit_of(row));
        }
        state.drift.setZero();
    }

    // The two are independent, so the short positive tasks fill the gaps that the long negative
    // ones leave. Chains are recorded while their fields are at hand.
    void run_both_phases(TrainingState& state, const Batch& batch, Index chains) {
        const Share share = team_.ranks == 1 ? Share() : team_.new_share();
        own_chains_.move_to(share);
        const bool with_data = batch.binary && !label_phase_;
        const Index tasks = own_chains_.count() + (with_data ? batch_rows_.count() : 0);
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

    void record_labelled(const TrainingState& state, Batch& batch) {
        if (!label_phase_) return;
        LabelPosterior& posterior = label_phase_->posterior();
        if (batch.binary) {
            pool_.for_each(batch_rows_.count(), [&](Index task, Index worker) {
                batch_rows_.run(task, batch.size, [&](Range rows) {
                    LocalFields& fields = engines_[worker].hidden_fields;
                    fields.attach(rounded_.up(), rows);
                    fields.follow_into(batch.bits, posterior.fields());
                });
            });
            posterior.infer(batch.size);
        } else {
            posterior.infer(batch.values());
        }
        label_phase_->record(batch, state.key(recipe_.seed, Purpose::kCategory), correlations_);
    }

    // Those that the engine is attached to.
    void record_chains(FlipEngine& engine, const TrainingState& state) {
        engine.hidden_fields.follow_real(state.chains.real);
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
    std::optional<LabelPhase> label_phase_;
};

}  // namespace rbm
