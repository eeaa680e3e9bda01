// The `mean-field` sampler: the first article's chain, which passes probabilities between the
// layers. It is a deterministic iteration, and does not sample the machine's distribution.
#pragma once

#include <utility>

#include "sampling/sampler.hpp"

namespace rbm {

inline void iterate_mean_field(ThreadPool& pool, const RBM& rbm, const MatrixView& visible,
                               const MatrixView& hidden, Index steps, float temperature = 1) {
    for (Index step = 0; step < steps; ++step) {
        rbm.sample_hidden(pool, visible, hidden, kKeepProbabilities, temperature);
        rbm.sample_visible(pool, visible, hidden, kKeepProbabilities, temperature);
    }
}

class MeanField final : public Sampler {
public:
    MeanField(ThreadPool& pool, const RBM& rbm, float temperature)
        : pool_(pool), rbm_(rbm), temperature_(temperature) {}

    void start(Matrix visible, Key /*key*/, Share /*share*/) override {
        visible_ = std::move(visible);
        hidden_.setZero(visible_.rows(), rbm_.hidden_units());
    }

    void advance(Index steps) override {
        iterate_mean_field(pool_, rbm_, visible_, hidden_, steps, temperature_);
    }

    [[nodiscard]] Matrix visible() const override { return visible_; }
    [[nodiscard]] Matrix hidden() const override { return hidden_; }

private:
    ThreadPool& pool_;
    const RBM& rbm_;
    float temperature_;
    Matrix visible_;
    Matrix hidden_;
};

}  // namespace rbm
