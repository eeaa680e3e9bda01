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
    // The data must outlive this object.
    StackedRBM(const Dataset& data, Recipe recipe, Index threads)
        : pool_(threads),
          data_(data),
          recipe_(std::move(recipe)),
          state_(blank_stack(data, recipe_)) {
        begin_layer();
    }

    TrainingState& state() { return state_; }

    [[nodiscard]] bool finished() const {
        return state_.layer + 1 == state_.stack.depth() && layer_finished();
    }

    // Makes up to `most_updates` updates, all of one machine, and returns how many. How a run is
    // divided between calls does not change its result. Throws WeightsTooLarge if it diverges.
    Index unsupervised_train(Index most_updates) {
        if (most_updates > 0 && layer_finished() && !finished()) {
            ++state_.layer;
            state_.update = 0;
            begin_layer();
        }
        Index made = 0;
        for (; made < most_updates && !layer_finished(); ++made) {
            rule_->train_cd(state_, input_->batch(state_.update));
            ++state_.update;
            if (state_.update % kUpdatesPerCheck == 0 || layer_finished()) check_parameters();
        }
        return made;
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
            rule_ = std::make_unique<MeanFieldRule>(pool_, recipe_, state_.machine(), batch);
        } else {
            rule_ = std::make_unique<GibbsRule>(pool_, recipe_, state_.machine(), batch);
        }
        state_.base_rates.push_back(input_->base_rates());
        rule_->initialise(state_);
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
    Dataset data_;
    Recipe recipe_;
    TrainingState state_;
    std::unique_ptr<LayerInput> input_;
    std::unique_ptr<LearningRule> rule_;
};

}  // namespace rbm
