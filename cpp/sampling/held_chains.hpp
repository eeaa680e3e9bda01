// Chains in which some visible units are held at given values, for filling in the others.
//
// A step draws each layer on the way up a stack and again on the way down. In one machine that is a
// Gibbs sweep, so the free units come to follow their exact distribution given the held ones. In a
// deeper stack the way up is only the usual approximation.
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
            rounded_.emplace_back(stack_[level].visible_units(), stack_[level].hidden_units());
            rounded_.back().round_for_sampling(pool_, stack_[level], 1);
        }
    }

    [[nodiscard]] Index visible_units() const { return stack_[0].visible_units(); }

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
                    engines[level].attach(rounded_[level], block);
                }
                for (Index i = 0; i < steps; ++i) step(engines, counted);
            });
        });
        blocks_.resize();
        counted_ += counted ? steps : 0;
    }

    [[nodiscard]] Matrix states() const { return layers_[0].as_matrix(); }

    // Each free unit's probability, averaged over the counted steps. That is far less noisy than
    // the average of its states.
    [[nodiscard]] Matrix means() const {
        return sums_.leftCols(visible_units()) / static_cast<float>(counted_);
    }

private:
    void allocate(Index count) {
        layers_.assign(1, BitRows(count, visible_units()));
        for (Index level = 0; level < stack_.depth(); ++level) {
            layers_.emplace_back(count, stack_[level].hidden_units());
        }
        held_ = BitRows(count, visible_units());
        sums_.resize(count, round_up(visible_units(), kWordBits));
        streams_ = ChainStreams<VectorStream>(count);
        blocks_ = ChainBlocks(count, pool_.size());
        engines_ = pool_.per_worker([&] {
            std::vector<FlipEngine> engines;
            engines.reserve(stack_.depth());
            for (Index level = 0; level < stack_.depth(); ++level) {
                engines.emplace_back(layers_[level].width(), layers_[level + 1].width(),
                                     blocks_.capacity());
            }
            return engines;
        });
    }

    void step(std::vector<FlipEngine>& engines, bool counted) {
        const auto at_one = [](Index /*chain*/) { return 1.0F; };
        for (Index level = 0; level < stack_.depth(); ++level) {
            draw_layer(engines[level].hidden_fields, layers_[level], layers_[level + 1], streams_,
                       at_one);
        }
        for (Index level = stack_.depth() - 1; level > 0; --level) {
            draw_layer(engines[level].visible_fields, layers_[level + 1], layers_[level], streams_,
                       at_one);
        }
        engines[0].visible_fields.follow(
            layers_[1], [&](Index chain, Index word, const auto& fields) {
                const Word free = ~held_[chain][word] & valid_bits(visible_units(), word);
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
    std::vector<BitRows> layers_;  // the visible states first
    BitRows held_;
    Matrix sums_;
    Index counted_ = 0;
    ChainStreams<VectorStream> streams_;
    ChainBlocks blocks_{1, 1};
    std::vector<std::vector<FlipEngine>> engines_;  // for each worker, one for each machine
};

}  // namespace rbm
