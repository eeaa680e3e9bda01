// The batches of one machine in a stack: data rows, carried up through the machines below it.
//
// Only a batch is ever mapped, never the data set. Under `mean-field` the machines hand on
// probabilities, as in the article; otherwise states, drawn afresh at each visit.
#pragma once

#include <vector>

#include "model/stack.hpp"
#include "sampling/flip_engine.hpp"
#include "training/dataset.hpp"
#include "training/recipe.hpp"

namespace rbm {

class LayerInput {
public:
    LayerInput(ThreadPool& pool, const Dataset& data, const Recipe& recipe, const Stack& stack,
               Index layer)
        : pool_(pool),
          stack_(stack),
          data_(data),
          classes_(stack[layer].classes),
          source_(pool, data, recipe, stack[0], layer, /*teaching=*/classes_ > 0),
          streams_(largest_batch()),
          blocks_(largest_batch(), pool.size()) {
        for (Index level = 0; level <= layer; ++level) {
            batches_.emplace_back(largest_batch(), stack[level].visible_units());
        }
        if (recipe.method == Method::kMeanField) return;
        for (Index level = 0; level < layer; ++level) {
            const RBM& rbm = stack[level];
            const auto make_fields = [&] {
                return LocalFields(rbm.visible_units(), rbm.hidden_units(), blocks_.capacity());
            };
            below_.push_back({RoundedRBM(rbm), pool.per_worker(make_fields)});
            below_.back().rounded.round(pool, rbm);
        }
    }

    [[nodiscard]] Index largest_batch() const { return source_.largest_batch(); }

    Batch& batch(Index update) {
        source_.gather(update, batches_[0]);
        for (Index level = 1; level < static_cast<Index>(batches_.size()); ++level) {
            carry_up(level - 1, batches_[level - 1], batches_[level], source_.draws(update, level));
        }
        return batches_.back();
    }

    // The mean of each unit, with one more row spread evenly over its states so that its logit is
    // finite. It is taken over one epoch, or the first 65,536 or so shuffled rows of a longer one.
    RowVector base_rates() {
        constexpr Index kEnoughRows = 1 << 16;
        const bool is_first = batches_.size() == 1;
        const UnitGroups groups = is_first ? data_.groups : UnitGroups();
        Eigen::RowVectorXd sums = Eigen::RowVectorXd::Constant(batches_.back().bits.width(), 0.5);
        for (const Range site : groups.sites) {
            sums.segment(site.first, site.count).setConstant(1 / static_cast<double>(site.count));
        }
        Eigen::RowVectorXd counts = Eigen::RowVectorXd::Ones(sums.size());
        Index rows = 0;
        for (Index i = 0; i < source_.per_epoch() && rows < kEnoughRows; ++i) {
            if (is_first) source_.gather_with_gaps(i, batches_[0]);
            Batch& next = is_first ? batches_[0] : batch(i);
            next.unpack();
            for (Index row = 0; row < next.modelled; ++row) {
                const auto values = next.buffer.row(row).array();
                sums.array() += values.isNaN().select(0, values).cast<double>();
                counts.array() += 1 - values.isNaN().cast<double>();
            }
            rows += next.modelled;
        }
        sums.array() /= counts.array();
        sums.segment(groups.gaussians.first, groups.gaussians.count).setZero();
        if (classes_ > 0) sums.tail(classes_) = class_rates();
        return sums.cast<float>();
    }

private:
    struct LowerMachine {
        RoundedRBM rounded;
        std::vector<LocalFields> fields;  // one for each worker
    };

    // Among all the rows that have a label.
    [[nodiscard]] Eigen::RowVectorXd class_rates() const {
        Eigen::RowVectorXd counts = Eigen::RowVectorXd::Constant(classes_, 0.5);
        for (Index number = 0; number < data_.rows; ++number) {
            const Label label = data_.labels[data_.stored_row(number)];
            if (label == kNoLabel) continue;
            counts[label] += data_.weights == nullptr ? 1 : data_.weights[data_.stored_row(number)];
        }
        return counts / counts.sum();
    }

    void carry_up(Index level, Batch& from, Batch& to, Key key) {
        const bool draw = !below_.empty();
        to.follow(from);
        to.binary = draw && from.binary;
        if (!to.binary) {
            from.unpack();
            stack_[level].map_into_hidden(pool_, from.values(),
                                          to.values().leftCols(stack_[level].hidden_units()));
            if (draw) to.draw(key);
            return;
        }
        pool_.for_each(blocks_.count(), [&](Index number, Index worker) {
            blocks_.run(number, from.size, [&](Range rows) {
                LocalFields& fields = below_[level].fields[worker];
                fields.attach(below_[level].rounded.up(), rows);
                streams_.seed(key, rows);
                draw_layer(fields, from.bits, to.bits, streams_, [](Index) { return 1.0F; });
            });
        });
    }

    ThreadPool& pool_;
    const Stack& stack_;
    Dataset data_;
    Index classes_;
    Batches source_;
    ChainStreams<VectorStream> streams_;
    ChainBlocks blocks_;
    std::vector<Batch> batches_;       // at the data's level, and above each lower machine
    std::vector<LowerMachine> below_;  // empty under `mean-field`
};

}  // namespace rbm
