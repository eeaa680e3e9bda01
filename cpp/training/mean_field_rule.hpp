// `--method mean-field`: the first article's train_cd, on the dense engine. Ranks share none of its
// work: each does all of it.
#pragma once

#include "sampling/mean_field.hpp"
#include "training/learning_rule.hpp"
#include "training/recipe.hpp"
#include "training/team.hpp"

namespace rbm {

class MeanFieldRule final : public LearningRule {
public:
    MeanFieldRule(ThreadPool& pool, const Recipe& recipe, const Team& team, const RBM& rbm,
                  Index largest_batch)
        : pool_(pool),
          recipe_(recipe),
          interruption_(team),
          positive_hidden_(largest_batch, rbm.hidden_units()),
          negative_visible_(largest_batch, rbm.visible_units()),
          negative_hidden_(largest_batch, rbm.hidden_units()) {}

    void initialise(TrainingState& state) override {
        draw_initial_weights(pool_, state.machine().weights, 0.008,
                             state.key(recipe_.seed, Purpose::kInitialWeights));
    }

    void train_cd(TrainingState& state, Batch& batch) override {
        RBM& rbm = state.machine();
        batch.unpack();
        const MatrixView v_plus = batch.values();
        const MatrixView h_plus = positive_hidden_.topRows(batch.size);
        const MatrixView v_minus = negative_visible_.topRows(batch.size);
        const MatrixView h_minus = negative_hidden_.topRows(batch.size);

        rbm.sample_hidden(pool_, v_plus, h_plus, state.key(recipe_.seed, Purpose::kPositiveHidden));
        rbm.sample_visible(pool_, v_minus, h_plus, kKeepProbabilities);
        for (Index i = 0; i < recipe_.sweeps && !interruption_.pending(0); ++i) {
            iterate_mean_field(pool_, rbm, v_minus, h_minus, 1);
        }
        interruption_.throw_if_pending();
        rbm.sample_hidden(pool_, v_minus, h_minus, kKeepProbabilities);
        rbm.sample_visible(pool_, v_minus, h_minus,
                           state.key(recipe_.seed, Purpose::kNegativeVisible));

        const MachineRecipe& machine = recipe_.machines[state.layer];
        const float rate = machine.learning_rate / static_cast<float>(batch.size);
        for_each_tile(pool_, rbm.weights, [&](MatrixView tile, Range rows, Range columns) {
            const auto add_outer_products = [&](float scale, const MatrixView& v,
                                                const MatrixView& h) {
                add_product(tile, scale, v.middleCols(rows.first, rows.count).transpose(),
                            h.middleCols(columns.first, columns.count));
            };
            add_outer_products(rate, v_plus, h_plus);
            add_outer_products(-rate, v_minus, h_minus);
            tile *= 1 - machine.learning_rate * machine.weight_decay;
        });
        rbm.visible_bias += rate * (v_plus - v_minus).colwise().sum();
        rbm.hidden_bias += rate * (h_plus - h_minus).colwise().sum();
    }

private:
    ThreadPool& pool_;
    const Recipe& recipe_;
    Interruption interruption_;
    Matrix positive_hidden_;
    Matrix negative_visible_;
    Matrix negative_hidden_;
};

}  // namespace rbm
