// The heart of the flip engine: one layer's local fields for a block of chains.
//
// In a trained machine most units keep their state from one sweep to the next. So the fields
// remember the states that they were summed for, and follow a change by adding the weights of the
// units that turned on and taking away those of the units that turned off. Gaussian
// units change at every sweep, so their part is a dense product, which joins the biases.
#pragma once

#include "compute/row_sums.hpp"
#include "model/rounded_rbm.hpp"

namespace rbm {

class LocalFields {
public:
    LocalFields(Index sources, Index targets, Index most_chains)
        : words_(words_for(targets)),
          summed_for_(most_chains, sources),
          sums_(words_ * most_chains * kWordBits * static_cast<Index>(sizeof(std::int32_t))),
          flips_(most_chains, sources),
          real_part_(words_ * most_chains * kWordBits * static_cast<Index>(sizeof(float))),
          row_(RowVector::Zero(words_ * kWordBits + simd::kLanes)),
          scratch_(row_.size()) {}

    [[nodiscard]] const UnitGroups& groups() const { return couplings_->groups; }
    [[nodiscard]] Index binary_units() const { return groups().binary(couplings_->targets); }

    // Room for the fields of a layer, and a vector more.
    float* scratch() { return scratch_.data(); }

    // Starts on a block of chains. Needed again whenever the couplings change.
    void attach(const Couplings& couplings, Range chains) {
        couplings_ = &couplings;
        chains_ = chains;
        std::fill_n(summed_for_[0], chains.count * summed_for_.words(), 0);
        std::memset(sums_.as<char>(), 0, words_ * chains.count * kWordBits * couplings.bits / 8);
        const bool has_real = couplings.real_weights.size() > 0;
        biases_ = has_real ? real_part_.as<float>() : couplings.bias.data();
        bias_stride_ = has_real ? words_ * kWordBits : 0;
    }

    // Takes in the states of any Gaussian sources. Call it before follow().
    void follow_real(const Matrix& real) {
        if (bias_stride_ == 0) return;
        auto part = Matrix::Map(real_part_.as<float>(), chains_.count, bias_stride_);
        part.rowwise() = couplings_->bias;
        for (Index i = 0; i < ceil_div(chains_.count, kTileRows); ++i) {
            const Range rows = fixed_share(chains_.count, kTileRows, i);
            for (Index j = 0; j < ceil_div(couplings_->targets, kTileColumns); ++j) {
                const Range units = fixed_share(couplings_->targets, kTileColumns, j);
                LayerProduct::add(part.block(rows.first, units.first, rows.count, units.count),
                                  real.middleRows(chains_.first + rows.first, rows.count),
                                  {couplings_->real_weights, false, units});
            }
        }
    }

    // Follows a change in one of those, in one chain.
    void follow_change(Index chain, Index gaussian, float change) {
        RowVector::Map(real_part_.as<float>() + (chain - chains_.first) * bias_stride_,
                       couplings_->targets) += change * couplings_->real_weights.row(gaussian);
    }

    // Brings the fields up to date with `sources`. Calls use(chain, word, fields) for each 64
    // target units, where fields(i) is the vector of fields from the i-th on.
    template <class Use>
    void follow(const BitRows& sources, const Use& use) {
        flips_.choose(chains_.count, sources.width(), [&](Index slot, Index word) {
            const Word now = sources[chains_.first + slot][word];
            const Word before = summed_for_[slot][word];
            return ChosenRows{now & ~before, before & ~now};
        });
        summed_for_.copy(0, sources, chains_);
        couplings_->with_weights([&](auto weights) { apply_flips(weights, use); });
    }

    // The same, and writes each chain's fields to its row of `out`, which is padded to whole words.
    void follow_into(const BitRows& sources, Matrix& out) {
        follow(sources, [&](Index chain, Index word, const auto& fields) {
            for (Index i = 0; i < kWordBits; i += simd::kLanes) {
                simd::store(&out(chain, word * kWordBits + i), fields(i));
            }
        });
    }

    // Follows the flip of one source unit in one chain.
    void follow_flip(Index chain, Index source) {
        const Index slot = chain - chains_.first;
        summed_for_.flip(slot, source);
        const bool on = summed_for_.test(slot, source);
        couplings_->with_weights([&](auto weights) { apply_flip(weights, slot, source, on); });
    }

    [[nodiscard]] Range chains() const { return chains_; }

    // The field of one unit.
    [[nodiscard]] float field(Index chain, Index target) const {
        const Index slot = chain - chains_.first;
        const Index at = position(slot, target);
        const std::int32_t sum =
            couplings_->bits == 16 ? sums_.as<std::int16_t>()[at] : sums_.as<std::int32_t>()[at];
        return couplings_->step * static_cast<float>(sum) + biases_[slot * bias_stride_ + target];
    }

    // One chain's fields, of which those of these units are filled in. They are the caller's until
    // the next call, and a vector may be read from any of them.
    float* row(Index chain, Range units) {
        const Index slot = chain - chains_.first;
        const float step = couplings_->step;
        const float* bias = biases_ + slot * bias_stride_;
        float* out = row_.data();
        const auto fill = [&](const auto* all_sums) {
            const Index end = words_for(units.first + units.count) * kWordBits;
            for (Index first = units.first / kWordBits * kWordBits; first < end;
                 first += kWordBits) {
                const auto* sums = all_sums + position(slot, first);
                for (Index i = 0; i < kWordBits; i += simd::kLanes) {
                    simd::store(out + first + i, step * simd::to_floats(simd::load_ints(sums + i)) +
                                                     simd::load(bias + first + i));
                }
            }
        };
        couplings_->bits == 16 ? fill(sums_.as<std::int16_t>()) : fill(sums_.as<std::int32_t>());
        return out;
    }

    // The same for all the units that are not binary.
    float* row(Index chain) {
        return row(chain, {binary_units(), couplings_->targets - binary_units()});
    }

private:
    // The sums are stored word by word, so one word of every chain is a short run of memory.
    [[nodiscard]] Index position(Index slot, Index target) const {
        return (target / kWordBits * chains_.count + slot) * kWordBits + target % kWordBits;
    }

    template <class Int, class Use>
    void apply_flips(const Tiles<Int>& weights, const Use& use) {
        constexpr Index kPanelWidth = Tiles<Int>::kPanelWidth;
        const float step = couplings_->step;
        const Range chains = chains_;
        const float* biases = biases_;
        const Index stride = bias_stride_;
        Int* all_sums = sums_.as<Int>();
        for (Index word = 0; word < words_; ++word) {
            Int* sums = all_sums + position(0, word * kWordBits);
            for (Index part = 0; part < kWordBits; part += kPanelWidth) {
                const Index panel = (word * kWordBits + part) / kPanelWidth;
                flips_.accumulate(weights, panel, sums + part, kWordBits);
            }
        }
        // Chain by chain, so that whatever `use` keeps for a chain is fetched once.
        const Index words = words_;
        for (Index slot = 0; slot < chains.count; ++slot) {
            for (Index word = 0; word < words; ++word) {
                const float* bias = biases + slot * stride + word * kWordBits;
                const Int* sums = all_sums + (word * chains.count + slot) * kWordBits;
                use(chains.first + slot, word, [=](Index i) {
                    return step * simd::to_floats(simd::load_ints(sums + i)) + simd::load(bias + i);
                });
            }
        }
    }

    template <class Int>
    void apply_flip(const Tiles<Int>& weights, Index slot, Index source, bool on) {
        constexpr Index kPanelWidth = Tiles<Int>::kPanelWidth;
        for (Index target = 0; target < words_ * kWordBits; target += kPanelWidth) {
            Int* sums = sums_.as<Int>() + position(slot, target);
            const Int* row = weights.at(source, target);
            for (Index i = 0; i < kPanelWidth;
                 i += simd::kBytes / static_cast<Index>(sizeof(Int))) {
                const auto sum = simd::load(sums + i);
                simd::store(sums + i, on ? sum + simd::load(row + i) : sum - simd::load(row + i));
            }
        }
    }

    const Couplings* couplings_ = nullptr;
    Range chains_{};
    Index words_;
    BitRows summed_for_;
    Buffer sums_;
    RowSums flips_;
    Buffer real_part_;               // of each chain's fields, with the biases
    const float* biases_ = nullptr;  // that, or the biases that all chains share
    Index bias_stride_ = 0;
    RowVector row_;
    RowVector scratch_;
};

}  // namespace rbm
