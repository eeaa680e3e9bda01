// The heart of the flip engine: one layer's local fields for a block of chains.
//
// In a trained machine most units keep their state from one sweep to the next. So the fields
// remember the states that they were summed for, and follow a change by adding the weights of the
// units that turned on and taking away those of the units that turned off.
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
          site_(targets) {}

    [[nodiscard]] const Sites& sites() const { return couplings_->sites; }

    [[nodiscard]] Index binary_units() const {
        return sites().empty() ? couplings_->targets : sites()[0].first;
    }

    // Starts on a block of chains. Needed again whenever the couplings change.
    void attach(const Couplings& couplings, Range chains) {
        couplings_ = &couplings;
        chains_ = chains;
        std::fill_n(summed_for_[0], chains.count * summed_for_.words(), 0);
        std::memset(sums_.as<char>(), 0, words_ * chains.count * kWordBits * couplings.bits / 8);
    }

    // Brings the fields up to date with `sources`. Calls use(chain, word, fields) for each 64
    // target units, where fields(i) is the vector of fields from the i-th
    // on.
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
        const Index at = position(chain - chains_.first, target);
        const std::int32_t sum =
            couplings_->bits == 16 ? sums_.as<std::int16_t>()[at] : sums_.as<std::int32_t>()[at];
        return couplings_->step * static_cast<float>(sum) + couplings_->bias[target];
    }

    // The probabilities of a categorical site's units, which last until the next call. Each unit's
    // field is first replaced by adjust(unit, field).
    template <class Adjust>
    const float* softmax_of(Index chain, Range site, const Adjust& adjust) {
        for (Index i = 0; i < site.count; ++i) {
            site_[i] = adjust(site.first + i, field(chain, site.first + i));
        }
        softmax(site_.data(), site.count);
        return site_.data();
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
        const float* biases = couplings_->bias.data();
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
                const float* bias = biases + word * kWordBits;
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
    RowVector site_;
};

}  // namespace rbm
