// Markov chains on one machine. Training and every exact sampler step this same value.
#pragma once

#include <vector>

#include "model/rbm.hpp"

namespace rbm {

struct Chains {
    Chains() = default;
    Chains(Index count, Index visible_units, Index hidden_units, float inverse_temperature = 1)
        : visible(count, visible_units),
          hidden(count, hidden_units),
          beta(count, inverse_temperature) {}

    // One chain at each row of states, with a hidden layer drawn given it.
    static Chains from_visible(ThreadPool& pool, const RBM& rbm, const Matrix& states, Key key,
                               float temperature) {
        Matrix drawn(states.rows(), rbm.hidden_units());
        rbm.sample_hidden(pool, states, drawn, key, temperature);
        Chains chains(states.rows(), rbm.visible_units(), rbm.hidden_units(), 1 / temperature);
        chains.visible.pack(states);
        chains.hidden.pack(drawn);
        return chains;
    }

    [[nodiscard]] Index count() const { return visible.rows(); }

    void copy_state(Index chain, const Chains& source, Index source_chain) {
        visible.copy(chain, source.visible, {source_chain, 1});
        hidden.copy(chain, source.hidden, {source_chain, 1});
    }

    BitRows visible;
    BitRows hidden;
    std::vector<float> beta;  // the inverse temperature of each chain
};

}  // namespace rbm
