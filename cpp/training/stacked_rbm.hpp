// Greedy training of a stack: each machine learns the hidden layer of the one below it.
// Fine-tuning is one more stage after those.
#pragma once

#include <memory>
#include <utility>

#include "training/backprop.hpp"
#include "training/gibbs_rule.hpp"
#include "training/layer_input.hpp"
#include "training/mean_field_rule.hpp"
#include "training/up_down.hpp"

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

    [[nodiscard]] Index stages() const { return recipe_.stages(); }
    [[nodiscard]] bool finished() const { return state_.stage + 1 == stages() && stage_finished(); }

    // Leaves the machines of the stages before this one as they are now.
    void begin_stage(Index stage) {
        while (state_.stage < stage) {
            state_.layer = std::min(++state_.stage, state_.stack.depth() - 1);
            state_.update = 0;
            rule_.reset();
            input_.reset();
            if (state_.stage == state_.layer) {
                begin_layer();
            } else {
                begin_fine_tuning();
            }
        }
    }

    // Makes up to `most_updates` updates, all of one stage, and returns how many. How a run is
    // divided between calls does not change its result. Throws WeightsTooLarge if it diverges.
    // After anything that the Team throws, the state is that of the last whole update.
    Index unsupervised_train(Index most_updates) {
        if (most_updates > 0 && stage_finished() && !finished()) begin_stage(state_.stage + 1);
        Index made = 0;
        for (; made < most_updates && !stage_finished(); ++made) {
            if (fine_tuning_) {
                fine_tuning_->tune(state_);
            } else {
                rule_->train_cd(state_, input_->batch(state_.update));
            }
            ++state_.update;
            if (state_.update % kUpdatesPerCheck == 0 || stage_finished()) check_parameters();
        }
        return made;
    }

    // Goes on after so many of this stage's updates, once the state's arrays have been filled in
    // from a checkpoint. Returns whether the stage has that many.
    bool resume(Index update) {
        if (update < 0 || update > recipe_.of_stage(state_.stage).updates) return false;
        state_.update = update;
        state_.ladders.set_betas(std::vector(state_.ladders.betas()));
        return true;
    }

    // Of the machine in training, which up-down goes on with.
    void set_weight_decay(float decay) {
        recipe_.machines[state_.layer].weight_decay = decay;
        if (recipe_.tuning == Tuning::kUpDown) recipe_.tuning_stage.weight_decay = decay;
    }

    // The means of rows after a pass up and down the machine in training.
    Matrix up_and_down(const ConstMatrixView& rows) {
        const Stack& stack = state_.stack;
        return stack.below(pool_, stack.above(pool_, rows, state_.layer), state_.layer);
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
            const Index classes = &machine == &recipe.machines.back() ? recipe.classes : 0;
            machines.push_back(RBM::zeros(visible + classes, machine.hidden_units, classes));
            visible = machine.hidden_units;
        }
        machines[0].groups = data.groups;
        return Stack(std::move(machines));
    }

    [[nodiscard]] bool stage_finished() const {
        return state_.update == recipe_.of_stage(state_.stage).updates;
    }

    void begin_layer() {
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
            start_from(std::exchange(trained_[state_.layer], {}));
        } else if (recipe_.transposed && state_.layer > 0) {
            // Its marginal is then the prior that the machine below has over its hidden layer.
            const RBM& below = state_.stack[state_.layer - 1];
            if (below.visible_units() != state_.machine().hidden_units()) return;
            start_from({below.weights.transpose(), below.hidden_bias, below.visible_bias});
        }
    }

    // A label that the start lacks begins independent of the rest, at its base rates.
    void start_from(const RBM& start) {
        RBM& rbm = state_.machine();
        rbm.weights.setZero();
        rbm.weights.topRows(start.visible_units()) = start.weights;
        rbm.visible_bias.head(start.visible_units()) = start.visible_bias;
        rbm.hidden_bias = start.hidden_bias;
        rbm.groups.precisions = start.groups.precisions;
        rule_->take_over(state_, input_->batch(0));
    }

    void begin_fine_tuning() {
        if (recipe_.tuning == Tuning::kUpDown) {
            fine_tuning_ = std::make_unique<UpDown>(pool_, data_, recipe_, team_, state_);
        } else {
            fine_tuning_ = std::make_unique<Backprop>(pool_, data_, recipe_, state_);
        }
    }

    void check_parameters() {
        const RBM& rbm = state_.machine();
        // A bias may have to offset all of its unit's weights. NaN fails each comparison.
        const bool has_gaussians = data_.groups.gaussians.count > 0;
        const float largest = kLargestWeight * (has_gaussians ? std::sqrt(kLargestPrecision) : 1);
        const auto within = [&](const auto& values, Index weights) {
            return (values.array().abs() < largest * static_cast<float>(weights)).all();
        };
        bool sound = within(rbm.weights, 1) && within(rbm.visible_bias, rbm.hidden_units() + 1) &&
                     within(rbm.hidden_bias, rbm.visible_units() + 1);
        for (const auto* layers : {&state_.recognition, &state_.generative, &state_.classifier}) {
            for (const TunedLayer& layer : *layers) {
                sound = sound && within(layer.weights, 1) &&
                        within(layer.bias, layer.weights.rows() + 1);
            }
        }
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
    std::unique_ptr<FineTuning> fine_tuning_;
};

}  // namespace rbm
