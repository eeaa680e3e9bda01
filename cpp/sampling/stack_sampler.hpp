// Samples a stack: carries the start up, runs chains in the top machine, and passes once down.
// The temperature is the top machine's; the passes are at 1.
#pragma once

#include <memory>
#include <utility>

#include "model/stack.hpp"
#include "sampling/block_gibbs.hpp"
#include "sampling/mean_field.hpp"
#include "sampling/random_scan.hpp"

namespace rbm {

enum class SamplerKind : std::uint8_t { kGibbs, kMeanField, kRandomScan };

struct SamplerSettings {
    SamplerKind kind;
    float temperature;
    std::vector<double> site_weights;  // random scan only
    Index updates_per_step;            // random scan only
};

class StackSampler {
public:
    StackSampler(Stack stack, const SamplerSettings& settings, std::uint64_t seed, Index threads)
        : pool_(threads),
          stack_(std::move(stack)),
          below_(stack_.depth() - 1),
          temperature_(settings.temperature),
          exact_(settings.kind != SamplerKind::kMeanField),
          top_(make_sampler(pool_, stack_[below_], settings)),
          seed_(seed),
          key_(seed) {}

    [[nodiscard]] Index visible_units() const { return stack_[0].visible_units(); }
    [[nodiscard]] const Sampler& top() const { return *top_; }

    // Starts batch number `batch` of chains: each unit is on with the probability in `rows`.
    void start(Matrix rows, Index batch) {
        key_ = seed_ / batch;
        steps_ = 0;
        draw_states(rows, key_ / Purpose::kStart);
        top_->start(stack_.pass_up(pool_, std::move(rows), below_, pass(Purpose::kUpwardPass)),
                    key_ / Purpose::kChain);
    }

    void advance(Index steps) {
        top_->advance(steps);
        steps_ += steps;
    }

    // The visible probabilities. Every call passes down with the same random numbers, so looking
    // changes nothing and the frames of an animation differ only as the chains do.
    Matrix probabilities() {
        Matrix top = top_->visible();
        if (below_ == 0 && exact_ && steps_ > 0) {
            stack_[0].sample_visible(pool_, top, top_->hidden(), kKeepProbabilities, temperature_);
        }
        return stack_.pass_down(pool_, std::move(top), below_, pass(Purpose::kDownwardPass));
    }

    // The visible states.
    Matrix states() {
        if (below_ == 0 && exact_) return top_->visible();
        Matrix rows = probabilities();
        draw_states(rows, key_ / Purpose::kLastDraw);
        return rows;
    }

private:
    static std::unique_ptr<Sampler> make_sampler(ThreadPool& pool, const RBM& rbm,
                                                 const SamplerSettings& settings) {
        if (settings.kind == SamplerKind::kMeanField) {
            return std::make_unique<MeanField>(pool, rbm, settings.temperature);
        }
        if (settings.kind == SamplerKind::kRandomScan) {
            return std::make_unique<RandomScan>(pool, rbm, settings.temperature,
                                                settings.site_weights, settings.updates_per_step);
        }
        return std::make_unique<BlockGibbs>(pool, rbm, settings.temperature);
    }

    // Exact samplers draw the layers that they pass through; mean field hands on probabilities.
    [[nodiscard]] std::optional<Key> pass(Purpose purpose) const {
        return exact_ ? std::optional(key_ / purpose) : kKeepProbabilities;
    }

    ThreadPool pool_;
    Stack stack_;
    Index below_;  // the machines under the top one
    float temperature_;
    bool exact_;
    std::unique_ptr<Sampler> top_;
    Key seed_;
    Key key_;
    Index steps_ = 0;
};

}  // namespace rbm
