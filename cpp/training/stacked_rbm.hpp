// Greedy training of a stack: each machine learns the hidden layer of the one below it.
#pragma once

#include <memory>
#include <utility>

#include "training/gibbs_rule.hpp"
#include "training/layer_input.hpp"
#include "training/mean_field_rule.hpp"

namespace rbm {

class StackedRBM {
public:
    // The data must outlive this object. The first machines start as `trained`, and the rest anew.
    StackedRBM(const Dataset& data, Recipe recipe, std::vector<RBM> trained, Index threads,
               Team team = {})
        : pool_(threads),
          team_(std::move(team)),
          data_(data),
          recipe_(std::move(recipe)),
          trained_(std::move(trained)),
          state_(blank_stack(data, recipe_)) {
        begin_layer();
    }

    TrainingState& state() { return state_; }

    [[nodiscard]] bool finished() const {
        return state_.layer + 1 == state_.stack.depth() && layer_finished();
    }

    // Leaves the machines below this one as they are now.
    void begin_machine(Index layer) {
        while (state_.layer < layer) {
            ++state_.layer;
            state_.update = 0;
            begin_layer();
        }
    }

    // Makes up to `most_updates` updates, all of one machine, and returns how many. How a run is
    // divided between calls does not change its result. Throws WeightsTooLarge if it diverges.
    // After anything that the Team throws, the state is that of the last whole update.
    Index unsupervised_train(Index most_updates) {
        if (most_updates > 0 && layer_finished() && !finished()) begin_machine(state_.layer + 1);
        Index made = 0;
        for (; made < most_updates && !layer_finished(); ++made) {
            rule_->train_cd(state_, input_->batch(state_.update));
            ++state_.update;
            if (state_.update % kUpdatesPerCheck == 0 || layer_finished()) check_parameters();
        }
        return made;
    }

    // Goes on after so many of this machine's updates, once the state's arrays have been filled in
    // from a checkpoint. Returns whether the machine has that many.
    bool resume(Index update) {
        if (update < 0 || update > recipe_.machines[state_.layer].updates) return false;
        state_.update = update;
        state_.ladders.set_betas(std::vector(state_.ladders.betas()));
        return true;
    }

    void set_weight_decay(float decay) { recipe_.machines[state_.layer].weight_decay = decay; }

    // The mean difference between rows and their likelier values after a pass up and down the
    // machine in training.
    double reconstruction_error(const ConstMatrixView& rows) {
        const RBM& rbm = state_.machine();
        Matrix hidden(rows.rows(), rbm.hidden_units());
        Matrix passed(rows.rows(), rows.cols());
        rbm.map_into_hidden(pool_, rows, hidden);
        rbm.sample_visible(pool_, passed, hidden, kKeepProbabilities);
        return (rows.array() - (passed.array() > 0.5F).cast<float>()).abs().cast<double>().mean();
    }

private:
    static constexpr Index kUpdatesPerCheck = 64;
    // A weight of 100 multiplies odds by e^100. No data asks for that; a rate that is too high
    // does.
    static constexpr float kLargestWeight = 100;

    static Stack blank_stack(const Dataset& data, const Recipe& recipe) {
        std::vector<RBM> machines;
        Index visible = data.width;
        for (const MachineRecipe& machine : recipe.machines) {
            machines.push_back(RBM::zeros(visible, machine.hidden_units));
            visible = machine.hidden_units;
        }
        return Stack(std::move(machines));
    }

    [[nodiscard]] bool layer_finished() const {
        return state_.update == recipe_.machines[state_.layer].updates;
    }

    void begin_layer() {
        rule_.reset();
        input_.reset();
        input_ = std::make_unique<LayerInput>(pool_, data_, recipe_, state_.stack, state_.layer);
        const Index batch = input_->largest_batch();
        if (recipe_.method == Method::kMeanField) {
            rule_ = std::make_unique<MeanFieldRule>(pool_, recipe_, team_, state_.machine(), batch);
        } else {
            rule_ = std::make_unique<GibbsRule>(pool_, recipe_, team_, state_.machine(), batch);
        }
        state_.base_rates.push_back(input_->base_rates());
        rule_->initialise(state_);
        if (state_.layer < static_cast<Index>(trained_.size())) {
            state_.machine() = std::move(trained_[state_.layer]);
            rule_->take_over(state_, input_->batch(0));
        }
    }

    void check_parameters() {
        const RBM& rbm = state_.machine();
        // A bias may have to offset all of its unit's weights. NaN fails each comparison.
        const auto within = [](const auto& values, Index weights) {
            return (values.array().abs() < kLargestWeight * static_cast<float>(weights)).all();
        };
        const bool sound = within(rbm.weights, 1) &&
                           within(rbm.visible_bias, rbm.hidden_units() + 1) &&
                           within(rbm.hidden_bias, rbm.visible_units() + 1);
        if (!sound) throw WeightsTooLarge();
    }

    ThreadPool pool_;
    Team team_;
    Dataset data_;
    Recipe recipe_;
    std::vector<RBM> trained_;
    TrainingState state_;
    std::unique_ptr<LayerInput> input_;
    std::unique_ptr<LearningRule> rule_;
};

}  // namespace rbm
