// The path that tempering and annealing follow, from independent units at beta = 0 to a machine at
// beta = 1. A unit's field on it is beta * (the machine's) + (1 - beta) * (its base field), so
//
//     log p_beta(v, h) = base(v) + beta * gain(v, h) + a constant,   gain = -E - base.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "sampling/flip_engine.hpp"

namespace rbm {

// The field at which each unit is on at its rate.
inline RowVector logits(const RowVector& rates) {
    return rates.unaryExpr(
        [](float rate) { return static_cast<float>(std::log(rate / (1.0 - rate))); });
}

class Path {
public:
    // At beta = 0 the visible units are on at these rates, and the hidden ones half the time.
    explicit Path(const RowVector& base_rates)
        : visible_base_(RowVector::Zero(round_up(base_rates.size(), kWordBits))) {
        visible_base_.head(base_rates.size()) = logits(base_rates);
    }

    // base(v) for each row.
    [[nodiscard]] Eigen::VectorXd base(const Matrix& visible) const {
        return visible.cast<double>().lazyProduct(
            visible_base_.head(visible.cols()).transpose().cast<double>());
    }

    // One Gibbs sweep of the chains that `engine` is attached to, each at its own beta. Leaves the
    // gain of each new state, under the rounded weights, in `gains`.
    void sweep(FlipEngine& engine, const RoundedRBM& rbm, Chains& chains,
               ChainStreams<VectorStream>& streams, std::vector<float>& gains) const {
        const float* hidden_bias = rbm.up().bias.data();
        const float* visible_base = visible_base_.data();
        // -E = b.h + v.(visible fields), so the hidden half adds only its biases.
        draw(
            engine.hidden_fields, chains.visible, chains.hidden, chains.beta, streams,
            [](Index) { return simd::Floats{}; },
            [=](Index unit, simd::Floats) { return simd::load(hidden_bias + unit); },
            [&](Index chain, float gain) { gains[chain] = gain; });
        draw(
            engine.visible_fields, chains.hidden, chains.visible, chains.beta, streams,
            [=](Index unit) { return simd::load(visible_base + unit); },
            [](Index, simd::Floats field) { return field; },
            [&](Index chain, float gain) { gains[chain] += gain; });
    }

private:
    // Draws a layer, and calls take(chain, the sum of term - base over the units that are on).
    template <class Base, class Term, class Take>
    static void draw(LocalFields& fields, const BitRows& sources, BitRows& targets,
                     const std::vector<float>& betas, ChainStreams<VectorStream>& streams,
                     const Base& base, const Term& term, const Take& take) {
        simd::Floats sum{};
        fields.follow(sources, [&](Index chain, Index word, const auto& field) {
            const Index first = word * kWordBits;
            const float beta = betas[chain];
            const auto on_path = [&](Index i) {
                return beta * field(i) + (1 - beta) * base(first + i);
            };
            const Word states =
                draw_word(on_path, 1, streams[chain]) & valid_bits(targets.width(), word);
            targets[chain][word] = states;
            for (Index i = 0; i < kWordBits; i += simd::kLanes) {
                sum += simd::where(states >> i, term(first + i, field(i)) - base(first + i));
            }
            if (word + 1 == targets.words())
                take(chain, simd::sum(std::exchange(sum, simd::Floats{})));
        });
    }

    RowVector visible_base_;
};

}  // namespace rbm
