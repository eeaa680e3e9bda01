// The state of parallel tempering. A ladder is one replica of the machine at each of some betas,
// its rungs, from 1 down to 0. Replicas keep their places in memory, and exchange their rungs.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "sampling/chains.hpp"

namespace rbm {

class Ladders {
public:
    // Neighbouring rungs must overlap, and the spread of an energy grows as the root of the size.
    static Index rungs_for(Index units) {
        return std::min<Index>(6 + std::lround(0.7 * std::sqrt(static_cast<double>(units))), 64);
    }

    Ladders() = default;

    // Every replica of a ladder starts as one of the chains, and the rungs are evenly spaced.
    Ladders(const RBM& rbm, const Chains& starts)
        : betas_(rungs_for(rbm.visible_units() + rbm.hidden_units())),
          replica_at_(starts.count() * rungs()),
          replicas_(starts.count() * rungs(), rbm) {
        std::iota(replica_at_.begin(), replica_at_.end(), 0);
        for (Index replica = 0; replica < replicas_.count(); ++replica) {
            replicas_.copy_state(replica, starts, replica / rungs());
        }
        std::vector<float> even(rungs());
        for (Index rung = 0; rung < rungs(); ++rung) {
            even[rung] = 1 - static_cast<float>(rung) / static_cast<float>(rungs() - 1);
        }
        set_betas(even);
    }

    [[nodiscard]] Index rungs() const { return static_cast<Index>(betas_.size()); }
    [[nodiscard]] const std::vector<float>& betas() const { return betas_; }
    Chains& replicas() { return replicas_; }

    // The replica on each rung of each ladder. After changing these, call set_betas().
    std::vector<Index>& places() { return replica_at_; }

    [[nodiscard]] Index replica_at(Index ladder, Index rung) const {
        return replica_at_[ladder * rungs() + rung];
    }

    void set_betas(const std::vector<float>& betas) {
        std::copy(betas.begin(), betas.end(), betas_.begin());
        for (Index place = 0; place < replicas_.count(); ++place) {
            replicas_.beta[replica_at_[place]] = betas_[place % rungs()];
        }
    }

    // Exchanges the replicas on this rung and the next.
    void exchange(Index ladder, Index rung) {
        Index* pair = &replica_at_[ladder * rungs() + rung];
        std::swap(replicas_.beta[pair[0]], replicas_.beta[pair[1]]);
        std::swap(pair[0], pair[1]);
    }

    // Sets each of these chains to its ladder's replica at beta = 1, which samples the machine.
    void copy_samples(Range ladders, Chains& chains) const {
        for (Index ladder = ladders.first; ladder < ladders.first + ladders.count; ++ladder) {
            chains.copy_state(ladder, replicas_, replica_at(ladder, 0));
        }
    }

private:
    std::vector<float> betas_;
    std::vector<Index> replica_at_;
    Chains replicas_;
};

}  // namespace rbm
