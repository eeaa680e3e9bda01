// One thread's scratch for running a block of chains, and the block Gibbs sweep on it.
#pragma once

#include <vector>

#include "sampling/chain_blocks.hpp"
#include "sampling/chains.hpp"
#include "sampling/local_fields.hpp"

namespace rbm {

// The random streams of chains 0 .. count - 1 under one key. They are stepped by whichever thread
// has the chain, and reseeding allocates nothing.
template <class Stream>
class ChainStreams {
public:
    explicit ChainStreams(Index count = 0) : streams_(count, Stream(Key(0))) {}

    void seed(Key key, Range chains) {
        for (Index chain = chains.first; chain < chains.first + chains.count; ++chain) {
            streams_[chain] = Stream(key / chain);
        }
    }

    Stream& operator[](Index chain) { return streams_[chain]; }

private:
    std::vector<Stream> streams_;
};

// Turns on one unit of each categorical site, all of whose units are off, and calls take(chain,
// unit) for it. adjust(chain, unit, field) is the field that it is drawn by.
template <class Adjust, class Take>
void draw_sites(LocalFields& fields, BitRows& targets, ChainStreams<VectorStream>& streams,
                const Adjust& adjust, const Take& take) {
    const Range chains = fields.chains();
    for (const Range site : fields.sites()) {
        for (Index chain = chains.first; chain < chains.first + chains.count; ++chain) {
            const float* probabilities = fields.softmax_of(
                chain, site, [&](Index unit, float field) { return adjust(chain, unit, field); });
            const Index unit =
                site.first + pick_unit(probabilities, site.count, streams[chain].uniform()[0]);
            targets.flip(chain, unit);
            take(chain, unit);
        }
    }
}

// Draws every unit of `targets` given `sources`, for the chains that `fields` is attached to.
template <class BetaOf>
void draw_layer(LocalFields& fields, const BitRows& sources, BitRows& targets,
                ChainStreams<VectorStream>& streams, const BetaOf& beta_of) {
    const Index binary = fields.binary_units();
    fields.follow(sources, [&](Index chain, Index word, const auto& field) {
        targets[chain][word] =
            draw_word(field, beta_of(chain), streams[chain]) & valid_bits(binary, word);
    });
    draw_sites(
        fields, targets, streams,
        [&](Index chain, Index /*unit*/, float field) { return beta_of(chain) * field; },
        [](Index /*chain*/, Index /*unit*/) {});
}

struct FlipEngine {
    FlipEngine(Index visible, Index hidden, Index most_chains)
        : hidden_fields(visible, hidden, most_chains),
          visible_fields(hidden, visible, most_chains) {}

    void attach(const RoundedRBM& rbm, Range chains) {
        hidden_fields.attach(rbm.up(), chains);
        visible_fields.attach(rbm.down(), chains);
    }

    // Block Gibbs sampling: all hidden units given the visible ones, then the other way.
    void sweep(Chains& chains, ChainStreams<VectorStream>& streams, Index sweeps) {
        const auto beta_of = [&](Index chain) { return chains.beta[chain]; };
        for (Index i = 0; i < sweeps; ++i) {
            draw_layer(hidden_fields, chains.visible, chains.hidden, streams, beta_of);
            draw_layer(visible_fields, chains.hidden, chains.visible, streams, beta_of);
        }
    }

    LocalFields hidden_fields;
    LocalFields visible_fields;
};

}  // namespace rbm
