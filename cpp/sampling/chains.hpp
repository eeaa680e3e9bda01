// Markov chains on one machine. Training and every exact sampler step this same value.
#pragma once

#include <vector>

#include "model/rbm.hpp"

namespace rbm {

struct Chains {
    Chains() = default;
    Chains(Index count, const RBM& rbm, float inverse_temperature = 1)
        : gaussians(rbm.groups.gaussians),
          visible(count, rbm.visible_units()),
          real(Matrix::Zero(count, gaussians.count)),
          hidden(count, rbm.hidden_units()),
          beta(count, inverse_temperature) {}

    // One chain at each row of states, with a hidden layer drawn given it.
    static Chains from_visible(ThreadPool& pool, const RBM& rbm, const Matrix& states, Key key,
                               float temperature) {
        Matrix drawn(states.rows(), rbm.hidden_units());
        rbm.sample_hidden(pool, states, drawn, key, temperature);
        Chains chains(states.rows(), rbm, 1 / temperature);
        chains.set_visible(states);
        chains.hidden.pack(drawn);
        return chains;
    }

    [[nodiscard]] Index count() const { return visible.rows(); }

    // Of the first chains.
    void set_visible(const ConstMatrixView& states) {
        visible.pack(states);
        for (Index chain = 0; chain < states.rows(); ++chain) set_real(chain, states, chain);
    }

    // Takes the Gaussian units of one chain from a row of states.
    void set_real(Index chain, const ConstMatrixView& states, Index row) {
        visible.clear(chain, gaussians);
        real.row(chain) = states.row(row).segment(gaussians.first, gaussians.count);
    }

    [[nodiscard]] Matrix visible_states() const {
        Matrix states = visible.as_matrix();
        states.middleCols(gaussians.first, gaussians.count) = real;
        return states;
    }

    void copy_state(Index chain, const Chains& source, Index source_chain) {
        visible.copy(chain, source.visible, {source_chain, 1});
        real.row(chain) = source.real.row(source_chain);
        hidden.copy(chain, source.hidden, {source_chain, 1});
    }

    Range gaussians{};
    BitRows visible;  // in which those are off
    Matrix real;      // and their states
    BitRows hidden;
    std::vector<float> beta;  // the inverse temperature of each chain
};

}  // namespace rbm
