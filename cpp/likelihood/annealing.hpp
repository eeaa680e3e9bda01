// Annealed importance sampling (Neal 2001) on the flip engine.
//
// Chains follow the path through a sequence of betas, in either direction. Each change of beta adds
// the change in its log-probability to a chain's log weight, so for chains that start in
// equilibrium the mean weight estimates Z(last beta) / Z(first beta) of the rounded machine.
#pragma once

#include <utility>
#include <vector>

#include "sampling/path.hpp"

namespace rbm {

class Annealing {
public:
    // Results hold for the chains of `share` alone.
    Annealing(RBM rbm, const RowVector& base_rates, float bend_strength, Index chains,
              Index threads, Share share = {})
        : pool_(threads),
          rbm_(std::move(rbm)),
          path_(rbm_, base_rates, bend_strength),
          rounded_(rbm_),
          chains_(chains, rbm_),
          streams_(chains),
          terms_(chains),
          log_weights_(chains),
          blocks_(chains, pool_.size(), share),
          engines_(pool_.per_worker([&] {
              return FlipEngine(rbm_.visible_units(), rbm_.hidden_units(), blocks_.capacity());
          })) {
        rounded_.round_for_sampling(pool_, rbm_, 1);
    }

    [[nodiscard]] const Chains& chains() const { return chains_; }
    [[nodiscard]] const Eigen::VectorXd& log_weights() const { return log_weights_; }

    // Starts each chain with a sweep at `beta` from a row of states. At 0 that is an exact draw.
    void start(const Matrix& visible, float beta, Key key) {
        chains_.set_visible(visible);
        std::fill(chains_.beta.begin(), chains_.beta.end(), beta);
        streams_.seed(key, {0, chains_.count()});
        log_weights_.setZero();
        advance({beta});
    }

    // Moves to each beta in turn, and sweeps there.
    void advance(const std::vector<float>& betas) {
        pool_.for_each(blocks_.count(), [&](Index number, Index worker) {
            blocks_.run(number, chains_.count(), [&](Range block) {
                engines_[worker].attach(rounded_, block);
                for (const float beta : betas) {
                    for (Index chain = block.first; chain < block.first + block.count; ++chain) {
                        const float before = std::exchange(chains_.beta[chain], beta);
                        log_weights_[chain] += terms_[chain].change(before, beta);
                    }
                    path_.sweep(engines_[worker], rounded_, chains_, streams_, terms_);
                }
            });
        });
        blocks_.resize();
    }

    // For chains at beta = 1, the log weight of a step from the rounded machine to the true one.
    Eigen::VectorXd unrounding() {
        const Matrix visible = chains_.visible_states();
        const Matrix hidden = chains_.hidden.as_matrix();
        Eigen::VectorXd logs =
            -rbm_.energy(pool_, visible, hidden).transpose().cast<double>() - path_.base(visible);
        for (Index chain = 0; chain < logs.size(); ++chain) logs[chain] -= terms_[chain].gain;
        return logs;
    }

private:
    ThreadPool pool_;
    RBM rbm_;
    Path path_;
    RoundedRBM rounded_;
    Chains chains_;
    ChainStreams<VectorStream> streams_;
    std::vector<PathTerms> terms_;
    Eigen::VectorXd log_weights_;
    ChainBlocks blocks_;
    std::vector<FlipEngine> engines_;  // one for each worker
};

}  // namespace rbm
