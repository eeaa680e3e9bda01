// `--fine-tune backprop`: a copy of the stack's way up, with a softmax on top, learns to name the
// rows that have a label. It climbs the mean of log P(y | x), under dropout (Srivastava and others
// 2014). The stack itself is left as it is.
//
// A unit that is dropped shows its mean, not 0: a machine's units are on about as often as off, and
// 0 would be a signal.
#pragma once

#include <optional>
#include <vector>

#include "training/dataset.hpp"
#include "training/fine_tuning.hpp"

namespace rbm {

class Backprop final : public FineTuning {
public:
    Backprop(ThreadPool& pool, const Dataset& data, const Recipe& recipe, TrainingState& state)
        : pool_(pool),
          recipe_(recipe),
          labelled_(data),
          shuffler_(labelled_.rows(), recipe.batch_size,
                    Key(recipe.seed) / Purpose::kShuffle / state.stage),
          batch_(shuffler_.largest_batch(), data.width),
          step_(pool, state.stack.widest(), shuffler_.largest_batch()) {
        unroll(state);
        if (data.has_gaps)
            filling_.emplace(pool, state.stack[0], recipe, shuffler_.largest_batch());
        for (const TunedLayer& layer : state.classifier) {
            outputs_.emplace_back(shuffler_.largest_batch(), layer.bias.size());
        }
        errors_ = outputs_;
        slopes_ = outputs_;
    }

    void tune(TrainingState& state) override {
        batch_.size = 0;
        shuffler_.append(state.update, batch_);
        batch_.unpack();
        if (filling_) filling_->fill(batch_, state.key(recipe_.seed, Purpose::kBatch));
        forward(state);

        const MachineRecipe& recipe = recipe_.of_stage(state.stage);
        const RmsProp optimiser(recipe, state.update, kEpsilon);
        const Index top = state.stack.depth();
        errors_[top].topRows(batch_.size) = -outputs_[top].topRows(batch_.size);
        for (Index row = 0; row < batch_.size; ++row) errors_[top](row, batch_.labels[row]) += 1;
        for (Index level = top; level >= 0; --level) {
            if (level > 0) pass_errors_down(state.classifier[level], level);
            step_.apply(state.classifier[level], input_of(level), mean_of(state, level),
                        errors_[level], optimiser, recipe.weight_decay);
        }
    }

private:
    // These gradients have no noise of chains in them, and are far smaller than a machine's.
    static constexpr double kEpsilon = 1e-4;
    static constexpr Index kRowsPerTask = 16;

    // The softmax starts as the top machine's own log P(c | x), to first order in the label's
    // weights about their mean.
    static void unroll(TrainingState& state) {
        for (Index level = 0; level < state.stack.depth(); ++level) {
            const RBM& rbm = state.stack[level];
            state.classifier.emplace_back(rbm.weights.topRows(rbm.inputs()), rbm.hidden_bias);
        }
        const RBM& top = state.machine();
        const auto of_label = top.weights.bottomRows(top.classes);
        const RowVector mean = of_label.colwise().mean();
        state.classifier.back().bias += mean;
        state.classifier.emplace_back((of_label.rowwise() - mean).transpose(),
                                      top.visible_bias.tail(top.classes));
    }

    MatrixView input_of(Index level) {
        return level == 0 ? batch_.values() : outputs_[level - 1].topRows(batch_.size);
    }

    static const RowVector& mean_of(const TrainingState& state, Index level) {
        return level < state.stack.depth() ? state.base_rates[level] : state.hidden_offsets;
    }

    void forward(const TrainingState& state) {
        const Index top = state.stack.depth();
        for (Index level = 0; level <= top; ++level) {
            drop_out(state, level);
            const MatrixView output = outputs_[level].topRows(batch_.size);
            if (level == top) {
                state.classifier[level].carry_to_classes(pool_, input_of(level), output);
            } else {
                state.classifier[level].carry(pool_, input_of(level), output);
            }
        }
    }

    // The units that are kept move further from their means, so that the expectation stays.
    void drop_out(const TrainingState& state, Index level) {
        const Key key = state.key(recipe_.seed, Purpose::kDropout) / level;
        const float dropped = recipe_.dropout[level];
        const simd::Floats scale = simd::broadcast(1 / (1 - dropped));
        const float* means = mean_of(state, level).data();
        MatrixView input = input_of(level);
        pool_.for_each(ceil_div(batch_.size, kRowsPerTask), [&](Index task, Index /*worker*/) {
            const Range rows = fixed_share(batch_.size, kRowsPerTask, task);
            for (Index row = rows.first; row < rows.first + rows.count; ++row) {
                VectorStream stream(key / row);
                simd::for_each_vector(input.cols(), [&](Index unit, Index lanes) {
                    const simd::Floats gain = stream.uniform() < dropped ? simd::Floats{} : scale;
                    const simd::Floats x = simd::load_first(&input(row, unit), lanes);
                    const simd::Floats mean = simd::load_first(means + unit, lanes);
                    simd::store_first(&input(row, unit), mean + gain * (x - mean), lanes);
                    if (level == 0) return;
                    simd::store_first(&slopes_[level - 1](row, unit), gain * x * (1 - x), lanes);
                });
            }
        });
    }

    void pass_errors_down(const DirectedLayer& layer, Index level) {
        const MatrixView above = errors_[level].topRows(batch_.size);
        for_each_tile(pool_, errors_[level - 1].topRows(batch_.size),
                      [&](MatrixView tile, Range rows, Range units) {
                          tile.setZero();
                          LayerProduct::add(tile, above.middleRows(rows.first, rows.count),
                                            {layer.weights, true, units});
                          tile.array() *=
                              slopes_[level - 1]
                                  .block(rows.first, units.first, rows.count, units.count)
                                  .array();
                      });
    }

    ThreadPool& pool_;
    const Recipe& recipe_;
    LabelledRows labelled_;
    Shuffler shuffler_;
    Batch batch_;
    DeltaStep step_;
    std::optional<GapFilling> filling_;
    // For each layer: what it puts out, the slope of that in its fields, and the objective's.
    std::vector<Matrix> outputs_;
    std::vector<Matrix> slopes_;
    std::vector<Matrix> errors_;
};

}  // namespace rbm
