// A machine with its weights rounded to integer multiples of one step, for the flip engine.
//
// Both orientations hold the same integers and integer sums are exact, so a chain on them is an
// exact Gibbs sampler of the rounded machine. Biases stay floats.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>

#include "compute/buffer.hpp"
#include "compute/simd/transpose.hpp"
#include "compute/tiles.hpp"
#include "model/field_bound.hpp"
#include "model/rbm.hpp"

namespace rbm {

struct WeightsTooLarge : std::runtime_error {
    WeightsTooLarge() : std::runtime_error("the weights are too large to compute with") {}
};

// The couplings from one layer, the sources, to the other, the targets.
struct Couplings {
    Couplings(Index source_units, Index target_units)
        : sources(source_units),
          targets(target_units),
          memory(Tiles<std::int32_t>::bytes(sources, targets)),
          bias(RowVector::Zero(round_up(targets, kWordBits))) {}

    template <class Int>
    [[nodiscard]] Tiles<Int> weights() const {
        return {memory.as<Int>(), sources, targets};
    }

    // Calls use(weights) with the integer type that they are stored in.
    template <class Use>
    auto with_weights(const Use& use) const {
        return bits == 16 ? use(weights<std::int16_t>()) : use(weights<std::int32_t>());
    }

    Index sources;
    Index targets;
    Buffer memory;
    RowVector bias;
    UnitGroups groups;    // of the targets
    Matrix real_weights;  // those of any Gaussian sources again, as floats
    float step = 0;
    int bits = 16;
};

class RoundedRBM {
public:
    // Has room for this machine, which is still to be rounded.
    explicit RoundedRBM(const RBM& rbm)
        : up_(rbm.visible_units(), rbm.hidden_units()),
          down_(up_.targets, up_.sources),
          bound_(up_.sources, up_.targets) {
        down_.groups = rbm.visible_groups();
        up_.real_weights.resize(rbm.groups.gaussians.count, up_.targets);
    }

    [[nodiscard]] const Couplings& up() const { return up_; }
    [[nodiscard]] const Couplings& down() const { return down_; }

    // Rounds a machine for training, where the gradient makes up for what rounding loses.
    void round(ThreadPool& pool, const RBM& rbm) {
        const float largest_field = measure(pool, rbm.weights);
        store(pool, rbm, largest_field, resolves(largest_field, 1));
    }

    // Rounds a machine for chains at inverse temperature `beta`. Nothing makes up for errors here,
    // so 16 bits must also pass a check of the errors themselves.
    void round_for_sampling(ThreadPool& pool, const RBM& rbm, float beta) {
        const float largest_field = measure(pool, rbm.weights);
        const bool narrow =
            resolves(largest_field, beta) &&
            beta * aligned_error(rbm.weights, finest_step<std::int16_t>(largest_field)) <=
                kLargestAlignedError;
        store(pool, rbm, largest_field, narrow);
    }

private:
    // 16 bits serve within these limits; beyond any of them the same kernels run on 32.
    static constexpr float kCoarsestStep = 0.01F;  // of beta * field
    static constexpr Index kLargestLayer = 16384;  // a typical weight is then about three steps
    static constexpr float kLargestAlignedError = 0.25F;  // of beta * field

    float measure(ThreadPool& pool, const Matrix& weights) {
        pool.for_each(words_for(weights.rows()),
                      [&](Index band, Index) { bound_.measure(weights, band); });
        const float largest_field = bound_.finish();
        if (!std::isfinite(largest_field)) throw WeightsTooLarge();
        return largest_field;
    }

    // The finest step with which no field can overflow.
    template <class Int>
    [[nodiscard]] float finest_step(float largest_field) const {
        // Rounding adds at most 1/2 to each term. The last factor covers float error in the bound.
        const double most = std::numeric_limits<Int>::max();
        const auto terms = static_cast<double>(std::max(up_.sources, up_.targets));
        const double room = (most - terms / 2) * 0.99;
        return static_cast<float>(std::max(largest_field, 1e-3F) / room);
    }

    [[nodiscard]] bool resolves(float largest_field, float beta) const {
        return finest_step<std::int16_t>(largest_field) * beta <= kCoarsestStep &&
               std::max(up_.sources, up_.targets) <= kLargestLayer;
    }

    // The most that rounding shrinks or stretches all of one unit's weights together. Errors mostly
    // cancel, but not where many weights are equal, or under half a step.
    static float aligned_error(const Matrix& weights, float step) {
        const auto steps = weights.array().abs() / step;
        const Matrix errors = steps.rint() - steps;
        return step * std::max(errors.rowwise().sum().cwiseAbs().maxCoeff(),
                               errors.colwise().sum().cwiseAbs().maxCoeff());
    }

    void store(ThreadPool& pool, const RBM& rbm, float largest_field, bool narrow) {
        up_.bits = down_.bits = narrow ? 16 : 32;
        up_.step = down_.step = narrow ? finest_step<std::int16_t>(largest_field)
                                       : finest_step<std::int32_t>(largest_field);
        up_.bias.head(up_.targets) = rbm.hidden_bias;
        down_.bias.head(down_.targets) = rbm.visible_bias;
        up_.with_weights([&](auto upward) { round_weights(pool, rbm.weights, upward); });
        down_.groups.precisions = rbm.groups.precisions;
        round_real_weights(pool, rbm);
    }

    void round_real_weights(ThreadPool& pool, const RBM& rbm) {
        const Range units = rbm.groups.gaussians;
        const float step = up_.step;
        const float per_step = 1 / step;
        pool.for_each(words_for(units.count), [&](Index band, Index) {
            const Range rows = fixed_share(units.count, kWordBits, band);
            const float* from = rbm.weights.row(units.first + rows.first).data();
            float* to = up_.real_weights.row(rows.first).data();
            simd::for_each_vector(rows.count * up_.targets, [&](Index i, Index lanes) {
                const simd::Ints steps =
                    simd::nearest(simd::load_first(from + i, lanes) * per_step);
                simd::store_first(to + i, step * simd::to_floats(steps), lanes);
            });
        });
    }

    template <class Int>
    void round_weights(ThreadPool& pool, const Matrix& weights, Tiles<Int> upward) {
        const Tiles<Int> downward = down_.weights<Int>();
        upward.write_zero_rows();
        downward.write_zero_rows();
        pool.for_each(words_for(weights.rows()), [&](Index band, Index) {
            for (Index word = 0; word < words_for(weights.cols()); ++word) {
                round_block(weights, fixed_share(weights.rows(), kWordBits, band),
                            fixed_share(weights.cols(), kWordBits, word), upward, downward);
            }
        });
    }

    // Rounds up to 64 x 64 weights, padded with zeros, into both orientations.
    template <class Int>
    void round_block(const Matrix& weights, Range rows, Range columns, Tiles<Int> upward,
                     Tiles<Int> downward) const {
        constexpr Index kSide = simd::kBlockSide<Int>;
        constexpr Index kPanelWidth = Tiles<Int>::kPanelWidth;
        const float per_step = 1 / up_.step;
        alignas(64) Int block[kWordBits][kWordBits];
        if (rows.count < kWordBits || columns.count < kWordBits)
            std::memset(block, 0, sizeof block);
        for (Index i = 0; i < rows.count; ++i) {
            // The other cores hold copies of what is about to be overwritten.
            prefetch_rows<Access::kWrite>(upward.at(rows.first, columns.first), {i, 1});
            if (i < columns.count) {
                prefetch_rows<Access::kWrite>(downward.at(columns.first, rows.first), {i, 1});
            }
            const float* values = &weights.coeffRef(rows.first + i, columns.first);
            simd::for_each_vector(columns.count, [&](Index j, Index lanes) {
                const simd::Floats w = simd::load_first(values + j, lanes);
                simd::store_ints(&block[i][j], simd::nearest(w * per_step));
            });
        }
        for (Index part = 0; part < kWordBits; part += kPanelWidth) {
            Int* up = upward.at(rows.first, columns.first + part);
            for (Index i = 0; i < rows.count; ++i) {
                std::memcpy(up + i * kPanelWidth, &block[i][part], kPanelBytes);
            }
            Int* down = downward.at(columns.first, rows.first + part);
            for (Index j = 0; j < columns.count; j += kSide) {
                for (Index i = 0; i < kPanelWidth; i += kSide) {
                    simd::transpose_block(&block[part + i][j], kWordBits,
                                          down + j * kPanelWidth + i, kPanelWidth);
                }
            }
        }
    }

    Couplings up_;
    Couplings down_;
    FieldBound bound_;
};

}  // namespace rbm
