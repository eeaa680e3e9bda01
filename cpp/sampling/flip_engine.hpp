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

// Draws every unit of `targets` given `sources`, for the chains that `fields` is attached to.
template <class BetaOf>
void draw_layer(LocalFields& fields, const BitRows& sources, BitRows& targets,
                ChainStreams<VectorStream>& streams, const BetaOf& beta_of) {
    fields.follow(sources, [&](Index chain, Index word, const auto& field) {
        targets[chain][word] =
            draw_word(field, beta_of(chain), streams[chain]) & valid_bits(targets.width(), word);
    });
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
