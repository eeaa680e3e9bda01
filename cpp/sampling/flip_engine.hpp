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

// Draws every binary unit of `targets` given `sources`, for the chains that `fields` is attached
// to, and turns any others off.
template <class BetaOf>
void draw_layer(LocalFields& fields, const BitRows& sources, BitRows& targets,
                ChainStreams<VectorStream>& streams, const BetaOf& beta_of) {
    const Index binary = fields.binary_units();
    fields.follow(sources, [&](Index chain, Index word, const auto& field) {
        const Word valid = valid_bits(binary, word);
        targets[chain][word] =
            valid == 0 ? 0 : draw_word(field, beta_of(chain), streams[chain]) & valid;
    });
}

// After that, draws one chain's other visible units, and calls take(unit) for each one that it
// turns on. field(unit) is the vector of fields to draw by from that unit on, and
// precision(vector) turns the machine's precisions into those to draw by.
template <class Field, class Precision, class Take>
void draw_groups(LocalFields& fields, Chains& chains, Index chain, VectorStream& chain_stream,
                 const Field& field, const Precision& precision, const Take& take) {
    const UnitGroups& groups = fields.groups();
    VectorStream stream = chain_stream;
    const Range* sites = groups.sites.data();
    const auto count = static_cast<Index>(groups.sites.size());
    float* scratch = fields.scratch();
    Word* bits = chains.visible[chain];
    for (Index first = 0; first < count; first += simd::kLanes) {
        const simd::Floats uniform = stream.uniform();
        for (Index i = 0; i < std::min(simd::kLanes, count - first); ++i) {
            const auto unit =
                static_cast<Word>(draw_site(sites[first + i], field, uniform[i], scratch));
            bits[unit / kWordBits] |= Word{1} << (unit % kWordBits);
            take(static_cast<Index>(unit));
        }
    }
    float* real = chains.real.row(chain).data();
    simd::for_each_vector(groups.gaussians.count, [&](Index i, Index lanes) {
        const simd::Floats variances =
            1 / precision(simd::load_first(&groups.precisions[i], lanes));
        const simd::Floats means = variances * field(groups.gaussians.first + i);
        simd::store_first(real + i, draw_gaussians(means, variances, stream), lanes);
    });
    chain_stream = stream;
}

// The same at the chain's own temperature. `row` has its fields.
inline void draw_groups(LocalFields& fields, Chains& chains, Index chain, VectorStream& stream,
                        const float* row) {
    const float beta = chains.beta[chain];
    draw_groups(
        fields, chains, chain, stream, [=](Index unit) { return beta * simd::load(row + unit); },
        [=](simd::Floats precisions) { return beta * precisions; }, [](Index /*unit*/) {});
}

struct FlipEngine {
    FlipEngine(Index visible, Index hidden, Index most_chains)
        : hidden_fields(visible, hidden, most_chains),
          visible_fields(hidden, visible, most_chains) {}

    void attach(const RoundedRBM& rbm, Range chains) {
        hidden_fields.attach(rbm.up(), chains);
        visible_fields.attach(rbm.down(), chains);
    }

    void draw_hidden(Chains& chains, ChainStreams<VectorStream>& streams) {
        hidden_fields.follow_real(chains.real);
        draw_layer(hidden_fields, chains.visible, chains.hidden, streams,
                   [&](Index chain) { return chains.beta[chain]; });
    }

    void draw_visible(Chains& chains, ChainStreams<VectorStream>& streams) {
        draw_layer(visible_fields, chains.hidden, chains.visible, streams,
                   [&](Index chain) { return chains.beta[chain]; });
        if (visible_fields.groups().all_binary()) return;
        const Range block = visible_fields.chains();
        for (Index chain = block.first; chain < block.first + block.count; ++chain) {
            draw_groups(visible_fields, chains, chain, streams[chain], visible_fields.row(chain));
        }
    }

    // Block Gibbs sampling.
    void sweep(Chains& chains, ChainStreams<VectorStream>& streams, Index sweeps) {
        for (Index i = 0; i < sweeps; ++i) {
            draw_hidden(chains, streams);
            draw_visible(chains, streams);
        }
    }

    LocalFields hidden_fields;
    LocalFields visible_fields;
};

}  // namespace rbm
