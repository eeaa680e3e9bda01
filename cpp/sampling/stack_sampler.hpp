// Samples a stack: carries the start up, runs chains in the top machine, and passes once down.
// The temperature is the top machine's; the passes are at 1.
#pragma once

#include <memory>
#include <utility>

#include "model/stack.hpp"
#include "sampling/block_gibbs.hpp"
#include "sampling/mean_field.hpp"
#include "sampling/random_scan.hpp"
#include "sampling/tempering_sampler.hpp"

namespace rbm {

enum class SamplerKind : std::uint8_t { kGibbs, kMeanField, kRandomScan, kTempering };

struct SamplerSettings {
    SamplerKind kind;
    float temperature;
    std::vector<double> site_weights;  // random scan only
    Index updates_per_step;            // random scan only
    RowVector base_rates;              // tempering only
};

// What chains did over some steps.
struct Trace {
    Matrix energies;  // (steps, chains), at temperature 1
    Matrix sums;      // (chains, sites): of each unit's states, visible units first
    Matrix squares;   // the same of their squares
};

class StackSampler {
public:
    StackSampler(Stack stack, const SamplerSettings& settings, std::uint64_t seed, Index threads)
        : pool_(threads),
          stack_(std::move(stack)),
          below_(stack_.depth() - 1),
          temperature_(settings.temperature),
          exact_(settings.kind != SamplerKind::kMeanField),
          top_(make_sampler(pool_, stack_[below_], settings, Key(seed) / 0 / Purpose::kRungs)),
          seed_(seed),
          key_(seed) {}

    [[nodiscard]] Index inputs() const { return stack_.inputs(); }
    [[nodiscard]] const Sampler& top() const { return *top_; }

    // Starts batch number `batch` of chains: each unit is on with the probability in `rows`, or if
    // it is Gaussian has the value there. What is seen later holds for the chains of `share` alone.
    void start(Matrix rows, Index batch, Share share = {}) {
        key_ = seed_ / batch;
        chains_ = rows.rows();
        steps_ = 0;
        stack_[0].groups.draw_discrete(rows, key_ / Purpose::kStart);
        top_->start(stack_.pass_to_top(pool_, std::move(rows), pass(key_ / Purpose::kUpwardPass)),
                    key_ / Purpose::kChain, share);
    }

    void advance(Index steps) {
        top_->advance(steps);
        steps_ += steps;
    }

    // Advances likewise, and watches the top machine after each step.
    Trace trace(Index steps) {
        const RBM& rbm = stack_[below_];
        Trace trace{Matrix(steps, chains_),
                    Matrix::Zero(chains_, rbm.visible_units() + rbm.hidden_units()),
                    {}};
        trace.squares = trace.sums;
        for (Index step = 0; step < steps; ++step) {
            advance(1);
            const Matrix visible = top_->visible();
            const Matrix hidden = top_->hidden();
            trace.energies.row(step) = rbm.energy(pool_, visible, hidden);
            trace.sums.leftCols(visible.cols()) += visible;
            trace.sums.rightCols(hidden.cols()) += hidden;
            trace.squares.leftCols(visible.cols()) += visible.cwiseAbs2();
            trace.squares.rightCols(hidden.cols()) += hidden;
        }
        return trace;
    }

    // The visible means. Looking changes nothing. Looks of one number pass down with the
    // same random numbers, so the frames of an animation can differ only as the chains do.
    Matrix probabilities(Index look) {
        Matrix top = top_inputs();
        if (below_ == 0 && exact_ && steps_ > 0) {
            stack_[0].sample_visible(pool_, top, top_->hidden(), kKeepProbabilities, temperature_);
        }
        return stack_.pass_down(pool_, std::move(top), below_,
                                pass(key_ / Purpose::kDownwardPass / look));
    }

    // The visible states.
    Matrix states(Index look) {
        if (below_ == 0 && exact_) return top_inputs();
        Matrix rows = probabilities(look);
        stack_[0].groups.draw(rows, key_ / Purpose::kLastDraw / look);
        return rows;
    }

private:
    static std::unique_ptr<Sampler> make_sampler(ThreadPool& pool, const RBM& rbm,
                                                 const SamplerSettings& settings, Key key) {
        if (settings.kind == SamplerKind::kTempering) {
            return std::make_unique<TemperingSampler>(pool, rbm, settings.temperature,
                                                      settings.base_rates, key);
        }
        if (settings.kind == SamplerKind::kMeanField) {
            return std::make_unique<MeanField>(pool, rbm, settings.temperature);
        }
        if (settings.kind == SamplerKind::kRandomScan) {
            return std::make_unique<RandomScan>(pool, rbm, settings.temperature,
                                                settings.site_weights, settings.updates_per_step);
        }
        return std::make_unique<BlockGibbs>(pool, rbm, settings.temperature);
    }

    [[nodiscard]] Matrix top_inputs() const {
        return top_->visible().leftCols(stack_.top().inputs());
    }

    // Exact samplers draw the layers that they pass through; mean field hands on probabilities.
    [[nodiscard]] std::optional<Key> pass(Key key) const {
        return exact_ ? std::optional(key) : kKeepProbabilities;
    }

    ThreadPool pool_;
    Stack stack_;
    Index below_;  // the machines under the top one
    float temperature_;
    bool exact_;
    std::unique_ptr<Sampler> top_;
    Key seed_;
    Key key_;
    Index chains_ = 0;
    Index steps_ = 0;
};

}  // namespace rbm
