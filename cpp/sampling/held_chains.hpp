// Chains in which some visible units are held at given values, for filling in the others.
//
// A step draws each layer on the way up a stack and again on the way down. In one machine that is a
// Gibbs sweep, so the free units come to follow their exact distribution given the held ones. In a
// deeper stack the way up is only the usual approximation. A label is always free.
#pragma once

#include <utility>
#include <vector>

#include "model/stack.hpp"
#include "sampling/flip_engine.hpp"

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
        if (layers_.empty() || count != held_.rows()) allocate(count);
        for (Index chain = 0; chain < count; ++chain) {
            draw_states(levels.row(chain), seed_ / Purpose::kStart / numbers[chain]);
            streams_[chain] = VectorStream(seed_ / Purpose::kChain / numbers[chain]);
        }
        layers_[0].pack(levels);
        if (stack_.top().classes > 0) start_labels(levels);
        held_.pack(held);
        sums_.setZero();
        counted_ = 0;
    }

    // If `counted`, these steps go into means().
    void advance(Index steps, bool counted) {
        pool_.for_each(blocks_.count(), [&](Index number, Index worker) {
            blocks_.run(number, held_.rows(), [&](Range block) {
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

    [[nodiscard]] Matrix states() const { return layers_[0].as_matrix(); }

    // Each free unit's probability, averaged over the counted steps. That is far less noisy than
    // the average of its states.
    [[nodiscard]] Matrix means() const {
        return sums_.leftCols(inputs()) / static_cast<float>(counted_);
    }

private:
    void allocate(Index count) {
        layers_.assign(1, BitRows(count, inputs()));
        for (Index level = 0; level < stack_.depth(); ++level) {
            layers_.emplace_back(count, stack_[level].hidden_units());
        }
        labelled_ = BitRows(count, stack_.top().visible_units());
        held_ = BitRows(count, inputs());
        sums_.resize(count, round_up(inputs(), kWordBits));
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
            std::fill_n(labelled_[chain], labelled_.words(), 0);
            labelled_.flip(chain, top.inputs() + likeliest);
        }
    }

    void step(std::vector<FlipEngine>& engines, Range block, bool counted) {
        const auto at_one = [](Index /*chain*/) { return 1.0F; };
        const Index top = stack_.depth() - 1;
        const bool has_label = stack_.top().classes > 0;
        const auto copy_inputs = [&](BitRows& to, const BitRows& from) {
            for (Index chain = block.first; chain < block.first + block.count; ++chain) {
                to.copy_first(chain, from, stack_.top().inputs());
            }
        };
        for (Index level = 0; level <= top; ++level) {
            const bool with_label = has_label && level == top;
            if (with_label) copy_inputs(labelled_, layers_[top]);
            draw_layer(engines[level].hidden_fields, with_label ? labelled_ : layers_[level],
                       layers_[level + 1], streams_, at_one);
        }
        if (has_label) {
            draw_layer(engines[top].visible_fields, layers_[top + 1], labelled_, streams_, at_one);
            if (top > 0) copy_inputs(layers_[top], labelled_);
        }
        for (Index level = has_label ? top - 1 : top; level > 0; --level) {
            draw_layer(engines[level].visible_fields, layers_[level + 1], layers_[level], streams_,
                       at_one);
        }
        draw_free_units(engines[0].visible_fields, counted);
    }

    void draw_free_units(LocalFields& visible_fields, bool counted) {
        visible_fields.follow(layers_[1], [&](Index chain, Index word, const auto& fields) {
            if (word >= held_.words()) return;
            const Word free = ~held_[chain][word] & valid_bits(inputs(), word);
            if (free == 0) return;
            Word& states = layers_[0][chain][word];
            states = (states & ~free) | (draw_word(fields, 1, streams_[chain]) & free);
            if (!counted) return;
            float* sums = &sums_(chain, word * kWordBits);
            for (Index i = 0; i < kWordBits; i += simd::kLanes) {
                simd::store(sums + i, simd::load(sums + i) + sigmoid(fields(i)));
            }
        });
    }

    ThreadPool pool_;
    Stack stack_;
    Key seed_;
    std::vector<RoundedRBM> rounded_;
    std::vector<RoundedRBM> generative_;
    std::vector<BitRows> layers_;  // the visible states first
    BitRows labelled_;             // the top machine's visible layer, if that has a label
    BitRows held_;
    Matrix sums_;
    Index counted_ = 0;
    ChainStreams<VectorStream> streams_;
    ChainBlocks blocks_{1, 1};
    std::vector<std::vector<FlipEngine>> engines_;  // for each worker, one for each machine
};

}  // namespace rbm
