// Parallel tempering: a step sweeps every replica, then offers exchanges between neighbouring
// rungs.
//
// Even and odd pairs take turns, so a replica keeps its direction until an exchange is refused, and
// the rungs move towards equal rates of refusal (Syed, Bouchard-Cote, Deligiannidis and Doucet
// 2022).
#pragma once

#include <vector>

#include "sampling/ladders.hpp"
#include "sampling/path.hpp"

namespace rbm {

class Tempering {
public:
    // The replicas that an engine must have room for.
    static constexpr Index kGroup = 128;

    // The path is straight: a bend helps some machines, but sets the modes of others further apart.
    Tempering(const RBM& rbm, const RowVector& base_rates, Index ladders, Index rungs)
        : path_(rbm, base_rates, /*strength=*/0),
          rungs_(rungs),
          streams_(ladders * rungs),
          offers_(ladders),
          terms_(ladders * rungs),
          refusals_(Matrix::Zero(ladders, rungs - 1)),
          distances_(rungs),
          betas_(rungs) {}

    void seed(Key key, Range ladders) {
        streams_.seed(key / Purpose::kChain, replicas_of(ladders));
        offers_.seed(key / Purpose::kExchange, ladders);
        refusals_.middleRows(ladders.first, ladders.count).setZero();
    }

    Matrix& refusals() { return refusals_; }

    // Takes the steps with these numbers while going_on(). Different ladders may run at once.
    template <class GoingOn>
    void run(FlipEngine& engine, const RoundedRBM& rbm, Ladders& state, Range ladders, Range steps,
             const GoingOn& going_on) {
        const Index groups = ceil_div(ladders.count, kGroup / rungs_);
        for (Index number = 0; number < groups && going_on(); ++number) {
            Range group = even_share(ladders.count, groups, number);
            group.first += ladders.first;
            engine.attach(rbm, replicas_of(group));
            for (Index step = steps.first; step < steps.first + steps.count && going_on(); ++step) {
                path_.sweep(engine, rbm, state.replicas(), streams_, terms_);
                for (Index ladder = group.first; ladder < group.first + group.count; ++ladder) {
                    offer_exchanges(state, ladder, step % 2);
                }
            }
        }
    }

    // Moves the rungs this share of the way to where the refusals since the last call would be
    // even.
    void adapt(Ladders& state, float share) {
        // Some distance is left between rungs that never refuse, so that none coincide.
        const float least = 0.02F * refusals_.sum() / static_cast<float>(rungs_) + 1e-6F;
        for (Index rung = 1; rung < rungs_; ++rung) {
            distances_[rung] = distances_[rung - 1] + refusals_.col(rung - 1).sum() + least;
        }
        refusals_.setZero();
        const std::vector<float>& before = state.betas();
        betas_ = before;
        Index past = 1;
        for (Index rung = 1; rung + 1 < rungs_; ++rung) {
            const float goal =
                distances_.back() * static_cast<float>(rung) / static_cast<float>(rungs_ - 1);
            while (distances_[past] < goal) ++past;
            const float back =
                (distances_[past] - goal) / (distances_[past] - distances_[past - 1]);
            const float even = before[past] + back * (before[past - 1] - before[past]);
            betas_[rung] += share * (even - before[rung]);
        }
        state.set_betas(betas_);
    }

private:
    [[nodiscard]] Range replicas_of(Range ladders) const {
        return {ladders.first * rungs_, ladders.count * rungs_};
    }

    // The Metropolis rule. Every pair's chance of refusal is recorded, offered or not.
    void offer_exchanges(Ladders& state, Index ladder, Index parity) {
        float chances[kGroup];
        for (Index rung = 0; rung + 1 < rungs_; ++rung) {
            const float cold = state.betas()[rung];
            const float hot = state.betas()[rung + 1];
            const auto loss =
                static_cast<float>(terms_[state.replica_at(ladder, rung)].change(hot, cold) -
                                   terms_[state.replica_at(ladder, rung + 1)].change(hot, cold));
            chances[rung] = loss > 0 ? exp_of_minus(simd::broadcast(std::min(loss, 80.0F)))[0] : 1;
            refusals_(ladder, rung) += 1 - chances[rung];
        }
        for (Index rung = parity; rung + 1 < rungs_; rung += 2) {
            if (offers_[ladder].uniform() < chances[rung]) state.exchange(ladder, rung);
        }
    }

    Path path_;
    Index rungs_;
    ChainStreams<VectorStream> streams_;  // of the replicas
    ChainStreams<ScalarStream> offers_;   // of the ladders
    std::vector<PathTerms> terms_;
    Matrix refusals_;  // of each ladder, between each rung and the next
    std::vector<float> distances_;
    std::vector<float> betas_;
};

}  // namespace rbm
