// `--fine-tune up-down`: the contrastive wake-sleep of Hinton, Osindero and Teh (2006).
//
// Wake: a batch is drawn upwards through the recognition weights, and each generative layer learns
// to predict the layer below from the one above. The top machine then makes an update of its own
// rule. Sleep: its chains are drawn downwards through the generative weights, and each recognition
// layer learns to predict the layer above from the one below.
#pragma once

#include <vector>

#include "training/dataset.hpp"
#include "training/fine_tuning.hpp"
#include "training/gibbs_rule.hpp"

namespace rbm {

class UpDown final : public FineTuning {
public:
    UpDown(ThreadPool& pool, const Dataset& data, const Recipe& recipe, const Team& team,
           TrainingState& state)
        : pool_(pool),
          recipe_(recipe),
          below_(state.layer),
          batches_(pool, data, recipe, state.stack[0], state.stage,
                   /*teaching=*/state.machine().classes > 0),
          most_rows_(std::max(batches_.largest_batch(), recipe.chains)),
          rule_(pool, recipe, team, state.machine(), batches_.largest_batch()),
          step_(pool, state.stack.widest(), most_rows_) {
        for (Index level = 0; level <= below_; ++level) {
            const RBM& rbm = state.stack[level];
            wake_.emplace_back(batches_.largest_batch(), rbm.visible_units());
            sleep_.emplace_back(most_rows_, rbm.visible_units());
            errors_.emplace_back(most_rows_, rbm.inputs());
            if (level == below_) break;
            state.recognition.emplace_back(rbm.weights, rbm.hidden_bias);
            state.generative.emplace_back(rbm.weights.transpose(), rbm.visible_bias);
        }
        const RBM top = state.machine();
        rule_.initialise(state);
        state.machine() = top;
        rule_.take_over(state, wake(state));
    }

    void tune(TrainingState& state) override {
        Batch& top = wake(state);
        rule_.train_cd(state, top);
        const Index chains = rule_.chains_for(top);
        sleep(state, chains);

        const RmsProp optimiser(recipe_.of_stage(state.stage), state.update);
        for (Index level = 0; level < below_; ++level) {
            const auto awake = [&](Index at) {
                return units_of(wake_[at].buffer, at, top.modelled);
            };
            const auto asleep = [&](Index at) { return units_of(sleep_[at], at, chains); };
            learn(state.generative[level], awake(level + 1), state.base_rates[level + 1],
                  awake(level), state.stack[level].groups, errors_[level], optimiser,
                  recipe_.machines[level].weight_decay);
            // Dreams never run out, so there is nothing to overfit.
            learn(state.recognition[level], asleep(level), state.base_rates[level],
                  asleep(level + 1), {}, errors_[level + 1], optimiser, 0);
        }
    }

private:
    // Without the top machine's label.
    MatrixView units_of(Matrix& states, Index level, Index rows) const {
        return states.topLeftCorner(rows, errors_[level].cols());
    }

    Batch& wake(const TrainingState& state) {
        batches_.gather(state.update, wake_[0]);
        wake_[0].unpack();
        for (Index level = 0; level < below_; ++level) {
            Batch& above = wake_[level + 1];
            above.follow(wake_[level]);
            state.recognition[level].carry(pool_, wake_[level].values(),
                                           units_of(above.buffer, level + 1, above.size));
            above.draw(state.key(recipe_.seed, Purpose::kUpwardPass) / level);
            above.bits.unpack(above.values());
        }
        return wake_[below_];
    }

    void sleep(const TrainingState& state, Index chains) {
        state.chains.visible.unpack(sleep_[below_].topRows(chains));
        for (Index level = below_ - 1; level >= 0; --level) {
            const MatrixView states = sleep_[level].topRows(chains);
            state.generative[level].carry(pool_, units_of(sleep_[level + 1], level + 1, chains),
                                          states, state.stack[level].groups);
            state.stack[level].groups.draw(states,
                                           state.key(recipe_.seed, Purpose::kDownwardPass) / level);
        }
    }

    // A step up the mean of log P(to | from).
    void learn(TunedLayer& layer, const ConstMatrixView& from, const RowVector& mu,
               const ConstMatrixView& to, const UnitGroups& kinds, Matrix& errors,
               const RmsProp& optimiser, float decay) {
        MatrixView own = errors.topRows(from.rows());
        layer.carry(pool_, from, own, kinds);
        own = to - own;
        step_.apply(layer, from, mu, errors, optimiser, decay);
    }

    ThreadPool& pool_;
    const Recipe& recipe_;
    Index below_;  // the machines under the top one
    Batches batches_;
    Index most_rows_;
    GibbsRule rule_;
    DeltaStep step_;
    // These have an entry for the input of each machine.
    std::vector<Batch> wake_;
    std::vector<Matrix> sleep_;
    std::vector<Matrix> errors_;
};

}  // namespace rbm
