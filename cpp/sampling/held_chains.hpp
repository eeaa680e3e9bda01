// Chains in which some visible units are held at given values, for filling in the others.
//
// A step draws each layer on the way up a stack and again on the way down. In one machine that is a
// Gibbs sweep, so the free units come to follow their exact distribution given the held ones. In a
// deeper stack the way up is only the usual approximation. A label is always free.
#pragma once

#include <utility>
#include <vector>

#include "model/stack.hpp"
#include "sampling/held_layer.hpp"

namespace rbm {

class HeldChains {
public:
    HeldChains(Stack stack, std::uint64_t seed, Index threads)
        : pool_(threads), stack_(std::move(stack)), seed_(seed) {
        for (Index level = 0; level < stack_.depth(); ++level) {
            rounded_.emplace_back(stack_[level]);
            rounded_.back().round_for_sampling(pool_, stack_[level], 1);
            if (!stack_.is_untied(level)) continue;
            generative_.emplace_back(stack_.downward(level));
            generative_.back().round_for_sampling(pool_, stack_.downward(level), 1);
        }
    }

    [[nodiscard]] Index inputs() const { return stack_.inputs(); }

    // Starts a chain at a draw from each row of `levels`, and holds the units that are 1 in `held`.
    // A chain's random numbers depend on its entry in `numbers` alone.
    void start(Matrix levels, const Matrix& held, const std::vector<Index>& numbers) {
        const Index count = levels.rows();
        if (count != first_.chains.count()) allocate(count);
        for (Index chain = 0; chain < count; ++chain) {
            stack_[0].groups.draw_discrete(levels.row(chain),
                                           seed_ / Purpose::kStart / numbers[chain]);
            streams_[chain] = VectorStream(seed_ / Purpose::kChain / numbers[chain]);
        }
        Matrix padded = Matrix::Zero(count, stack_[0].visible_units());
        padded.leftCols(inputs()) = held;
        first_.held.pack(padded);
        padded.leftCols(inputs()) = levels;
        first_.chains.set_visible(padded);
        if (stack_.top().classes > 0) start_labels(levels);
        sums_.setZero();
        counted_ = 0;
    }

    // If `counted`, these steps go into means().
    void advance(Index steps, bool counted) {
        pool_.for_each(blocks_.count(), [&](Index number, Index worker) {
            blocks_.run(number, first_.chains.count(), [&](Range block) {
                std::vector<FlipEngine>& engines = engines_[worker];
                for (Index level = 0; level < stack_.depth(); ++level) {
                    const auto& down = stack_.is_untied(level) ? generative_ : rounded_;
                    engines[level].hidden_fields.attach(rounded_[level].up(), block);
                    engines[level].visible_fields.attach(down[level].down(), block);
                }
                for (Index i = 0; i < steps; ++i) step(engines, block, counted);
            });
        });
        blocks_.resize();
        counted_ += counted ? steps : 0;
    }

    [[nodiscard]] Matrix states() const {
        return first_.chains.visible_states().leftCols(inputs());
    }

    // Each free unit's mean, averaged over the counted steps. That is far less noisy than
    // the average of its states.
    [[nodiscard]] Matrix means() const {
        return sums_.leftCols(inputs()) / static_cast<float>(counted_);
    }

private:
    void allocate(Index count) {
        first_ = HeldLayer(count, stack_[0]);
        upper_.clear();
        for (Index level = 1; level < stack_.depth(); ++level) {
            upper_.emplace_back(count, stack_[level]);
        }
        sums_.resize(count, round_up(stack_[0].visible_units(), kWordBits));
        streams_ = ChainStreams<VectorStream>(count);
        blocks_ = ChainBlocks(count, pool_.size());
        engines_ = pool_.per_worker([&] {
            std::vector<FlipEngine> engines;
            engines.reserve(stack_.depth());
            for (Index level = 0; level < stack_.depth(); ++level) {
                engines.emplace_back(stack_[level].visible_units(), stack_[level].hidden_units(),
                                     blocks_.capacity());
            }
            return engines;
        });
    }

    // At the likeliest class, since a label is slow to change.
    void start_labels(const Matrix& states) {
        const RBM& top = stack_.top();
        const Matrix whole = stack_.pass_to_top(pool_, states, kKeepProbabilities);
        for (Index chain = 0; chain < states.rows(); ++chain) {
            Index likeliest = 0;
            whole.row(chain).tail(top.classes).maxCoeff(&likeliest);
            BitRows& visible = chains_of(stack_.depth() - 1).visible;
            visible.clear(chain, top.label()[0]);
            visible.flip(chain, top.inputs() + likeliest);
        }
    }

    Chains& chains_of(Index level) { return level == 0 ? first_.chains : upper_[level - 1]; }

    void step(std::vector<FlipEngine>& engines, Range block, bool counted) {
        const auto copy_inputs = [&](BitRows& to, const BitRows& from, Index level) {
            for (Index chain = block.first; chain < block.first + block.count; ++chain) {
                to.copy_first(chain, from, stack_[level].inputs());
            }
        };
        engines[0].draw_hidden(first_.chains, streams_);
        for (Index level = 1; level < stack_.depth(); ++level) {
            copy_inputs(chains_of(level).visible, chains_of(level - 1).hidden, level);
            engines[level].draw_hidden(chains_of(level), streams_);
        }
        for (Index level = stack_.depth() - 1; level > 0; --level) {
            engines[level].draw_visible(chains_of(level), streams_);
            copy_inputs(chains_of(level - 1).hidden, chains_of(level).visible, level);
        }
        first_.draw_free(engines[0].visible_fields, streams_, counted ? &sums_ : nullptr);
    }

    ThreadPool pool_;
    Stack stack_;
    Key seed_;
    std::vector<RoundedRBM> rounded_;
    std::vector<RoundedRBM> generative_;
    HeldLayer first_;
    std::vector<Chains> upper_;  // of each other machine
    Matrix sums_;
    Index counted_ = 0;
    ChainStreams<VectorStream> streams_;
    ChainBlocks blocks_{1, 1};
    std::vector<std::vector<FlipEngine>> engines_;  // for each worker, one for each machine
};

}  // namespace rbm
