// Chains on one machine, in which some visible units are held. A site is held or free as a whole.
#pragma once

#include "sampling/flip_engine.hpp"

namespace rbm {

class HeldLayer {
public:
    HeldLayer() = default;
    HeldLayer(Index count, const RBM& rbm)
        : chains(count, rbm), held(count, rbm.visible_units()), before_(count, rbm) {}

    // Draws the free units given the hidden ones, for the chains that `fields` is attached to. Adds
    // their means to any `sums`, which are padded to whole words.
    void draw_free(LocalFields& fields, ChainStreams<VectorStream>& streams, Matrix* sums) {
        const Index binary = fields.binary_units();
        fields.follow(chains.hidden, [&](Index chain, Index word, const auto& field) {
            const Word free = ~held[chain][word] & valid_bits(binary, word);
            if (free == 0) return;
            Word& states = chains.visible[chain][word];
            states = (states & ~free) | (draw_word(field, 1, streams[chain]) & free);
            for (Index i = 0; i < kWordBits && sums != nullptr; i += simd::kLanes) {
                float* sum = &(*sums)(chain, word * kWordBits + i);
                simd::store(sum, simd::load(sum) + simd::where(free >> i, sigmoid(field(i))));
            }
        });
        if (fields.groups().all_binary()) return;
        const Range block = fields.chains();
        const Range others{binary, held.width() - binary};
        for (Index chain = block.first; chain < block.first + block.count; ++chain) {
            float* row = fields.row(chain);
            before_.copy_state(chain, chains, chain);
            chains.visible.clear(chain, others);
            draw_groups(fields, chains, chain, streams[chain], row);
            put_back_held(chain);
            if (sums == nullptr) continue;
            fields.groups().fields_to_means(row, 1);
            sums->row(chain).segment(others.first, others.count) +=
                RowVector::Map(row + others.first, others.count);
        }
    }

    Chains chains;
    BitRows held;

private:
    void put_back_held(Index chain) {
        for (Index word = 0; word < held.words(); ++word) {
            Word& states = chains.visible[chain][word];
            states ^= (states ^ before_.visible[chain][word]) & held[chain][word];
        }
        for (Index i = 0; i < chains.gaussians.count; ++i) {
            if (held.test(chain, chains.gaussians.first + i)) {
                chains.real(chain, i) = before_.real(chain, i);
            }
        }
    }

    Chains before_;
};

}  // namespace rbm
