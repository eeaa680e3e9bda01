// The path that tempering and annealing follow, from independent units at beta = 0 to a machine at
// beta = 1. A unit's field on it is
//
//     beta * (the machine's) + (1 - beta) * (its base field) + beta * (1 - beta) * (its bend),
//
// so log p(v, h) = base(v) + beta * gain(v, h) + beta * (1 - beta) * bend(v, h) + a constant,
// where gain = -E - base. Bends change neither end. The precision of a Gaussian unit goes from 1 to
// the machine's in a straight line.
#pragma once

#include <cmath>
#include <vector>

#include "sampling/flip_engine.hpp"

namespace rbm {

// How one state's log-probability varies along the path.
struct PathTerms {
    float gain = 0;
    float bend = 0;

    [[nodiscard]] double change(double from_beta, double to_beta) const {
        return (to_beta - from_beta) * (gain + (1 - from_beta - to_beta) * bend);
    }
};

class Path {
public:
    // At beta = 0 the visible units are on at `base_rates` or are standard normal, and the hidden
    // ones are on half the time.
    //
    // A trained machine's biases offset its weights' effect on the means, which at small beta grows
    // as beta^2. So on a straight path, of strength 0, they act too early and starve the modes that
    // lie far from the base rates. At strength 1, the part of each field that is left when the
    // other layer is at its base rates grows as beta^2 too.
    Path(const RBM& rbm, const RowVector& base_rates, float strength)
        : visible_(rbm.visible_units()),
          hidden_(rbm.hidden_units()),
          gaussians_(rbm.groups.gaussians) {
        visible_.base.head(base_rates.size()) = rbm.fields_for(base_rates);
        auto hidden = hidden_.bend.head(rbm.hidden_units());
        hidden = -strength * rbm.hidden_bias;
        for (Index unit = 0; unit < rbm.visible_units(); ++unit) {
            const bool is_gaussian = overlap({unit, 1}, gaussians_).count > 0;
            if (!is_gaussian) hidden -= strength * base_rates[unit] * rbm.weights.row(unit);
            visible_.bend[unit] = strength * (visible_.base[unit] - rbm.visible_bias[unit] -
                                              rbm.weights.row(unit).sum() / 2);
        }
    }

    // base(v) for each row.
    [[nodiscard]] Eigen::VectorXd base(const Matrix& visible) const {
        const auto real = visible.middleCols(gaussians_.first, gaussians_.count).cast<double>();
        return visible.cast<double>().lazyProduct(
                   visible_.base.head(visible.cols()).transpose().cast<double>()) -
               real.rowwise().squaredNorm() / 2;
    }

    // One Gibbs sweep of the chains that `engine` is attached to, each at its own beta. Leaves the
    // terms of each new state, under the rounded weights, in `terms`.
    void sweep(FlipEngine& engine, const RoundedRBM& rbm, Chains& chains,
               ChainStreams<VectorStream>& streams, std::vector<PathTerms>& terms) const {
        // -E = b.h + v.(the visible fields), so the hidden half adds only its biases to the gain.
        const float* hidden_bias = rbm.up().bias.data();
        engine.hidden_fields.follow_real(chains.real);
        draw(
            engine.hidden_fields, chains.visible, chains.hidden, hidden_, chains.beta, streams,
            [=](Index unit, simd::Floats) { return simd::load(hidden_bias + unit); },
            [&](Index chain, PathTerms own) { terms[chain] = own; });
        draw(
            engine.visible_fields, chains.hidden, chains.visible, visible_, chains.beta, streams,
            [](Index, simd::Floats field) { return field; },
            [&](Index chain, PathTerms own) {
                terms[chain].gain += own.gain;
                terms[chain].bend += own.bend;
            });
        if (rbm.down().groups.all_binary()) return;
        const Range block = engine.visible_fields.chains();
        for (Index chain = block.first; chain < block.first + block.count; ++chain) {
            draw_others(engine.visible_fields, chains, chain, streams[chain], terms[chain]);
        }
    }

private:
    struct Layer {
        explicit Layer(Index units)
            : base(RowVector::Zero(round_up(units, kWordBits) + simd::kLanes)), bend(base) {}

        RowVector base;
        RowVector bend;
    };

    // Draws a layer's binary units, and calls take(chain, terms) with the sums over its units that
    // are on. share(unit, field) is what those units take from the energy.
    template <class Share, class Take>
    static void draw(LocalFields& fields, const BitRows& sources, BitRows& targets,
                     const Layer& layer, const std::vector<float>& betas,
                     ChainStreams<VectorStream>& streams, const Share& share, const Take& take) {
        const Index binary = fields.binary_units();
        simd::Floats gains{};
        simd::Floats bends{};
        fields.follow(sources, [&](Index chain, Index word, const auto& field) {
            const Index first = word * kWordBits;
            const float* base = layer.base.data() + first;
            const float* bend = layer.bend.data() + first;
            const float beta = betas[chain];
            const auto on_path = [&](Index i) {
                return beta * field(i) +
                       (1 - beta) * (simd::load(base + i) + beta * simd::load(bend + i));
            };
            const Word valid = valid_bits(binary, word);
            const Word states = valid == 0 ? 0 : draw_word(on_path, 1, streams[chain]) & valid;
            targets[chain][word] = states;
            for (Index i = 0; i < kWordBits && valid != 0; i += simd::kLanes) {
                gains +=
                    simd::where(states >> i, share(first + i, field(i)) - simd::load(base + i));
                bends += simd::where(states >> i, simd::load(bend + i));
            }
            if (word + 1 < targets.words()) return;
            take(chain, {simd::sum(gains), simd::sum(bends)});
            gains = bends = simd::Floats{};
        });
    }

    // Draws one chain's other visible units, and adds their terms.
    void draw_others(LocalFields& fields, Chains& chains, Index chain, VectorStream& stream,
                     PathTerms& terms) const {
        const float* row = fields.row(chain);
        const float* base = visible_.base.data();
        const float* bend = visible_.bend.data();
        const float beta = chains.beta[chain];
        PathTerms own;
        draw_groups(
            fields, chains, chain, stream,
            [=](Index i) {
                return beta * simd::load(row + i) +
                       (1 - beta) * (simd::load(base + i) + beta * simd::load(bend + i));
            },
            [=](simd::Floats precisions) { return beta * precisions + (1 - beta); },
            [&](Index unit) {
                own.gain += row[unit] - base[unit];
                own.bend += bend[unit];
            });
        simd::Floats gains{};
        simd::Floats bends{};
        simd::for_each_vector(gaussians_.count, [&](Index i, Index lanes) {
            const simd::Floats v = simd::load_first(&chains.real(chain, i), lanes);
            const simd::Floats excess = simd::load_first(&fields.groups().precisions[i], lanes) - 1;
            gains += v * (simd::load(row + gaussians_.first + i) - 0.5F * excess * v);
            bends += v * simd::load(bend + gaussians_.first + i);
        });
        terms.gain += own.gain + simd::sum(gains);
        terms.bend += own.bend + simd::sum(bends);
    }

    Layer visible_;
    Layer hidden_;
    Range gaussians_;
};

}  // namespace rbm
