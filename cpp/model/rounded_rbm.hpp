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
    float step = 0;
    int bits = 16;
};

class RoundedRBM {
public:
    // A step that moves beta * field by more than this is too coarse, and 32 bits are used.
    static constexpr float kCoarsestStep = 0.01F;

    RoundedRBM(Index visible, Index hidden)
        : up_(visible, hidden), down_(hidden, visible), bound_(visible, hidden) {}

    RoundedRBM(ThreadPool& pool, const RBM& rbm, float beta = 1)
        : RoundedRBM(rbm.visible_units(), rbm.hidden_units()) {
        round(pool, rbm, beta);
    }

    [[nodiscard]] const Couplings& up() const { return up_; }
    [[nodiscard]] const Couplings& down() const { return down_; }

    // Rounds `rbm` for chains at inverse temperatures up to `beta`.
    void round(ThreadPool& pool, const RBM& rbm, float beta = 1) {
        const Index bands = words_for(rbm.visible_units());
        pool.for_each(bands, [&](Index band, Index) { bound_.measure(rbm.weights, band); });
        choose_step(bound_.finish(), beta);
        up_.bias.head(up_.targets) = rbm.hidden_bias;
        down_.bias.head(down_.targets) = rbm.visible_bias;
        up_.with_weights([&](auto upward) { round_weights(pool, rbm.weights, upward); });
    }

private:
    // The finest step with which no field can overflow.
    template <class Int>
    [[nodiscard]] float finest_step(float largest_field) const {
        // Rounding adds at most 1/2 to each term, and at most doubles it. The last factor covers
        // the float error in the bound.
        const double most = std::numeric_limits<Int>::max();
        const auto terms = static_cast<double>(std::max(up_.sources, up_.targets));
        const double room = std::max(most - terms / 2, most / 2) * 0.99;
        return static_cast<float>(std::max(largest_field, 1e-3F) / room);
    }

    void choose_step(float largest_field, float beta) {
        if (!std::isfinite(largest_field)) throw WeightsTooLarge();
        const bool fine = finest_step<std::int16_t>(largest_field) * beta <= kCoarsestStep;
        up_.bits = down_.bits = fine ? 16 : 32;
        up_.step = down_.step = fine ? finest_step<std::int16_t>(largest_field)
                                     : finest_step<std::int32_t>(largest_field);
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
