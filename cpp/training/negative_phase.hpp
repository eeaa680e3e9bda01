// The chains' part of an update: k steps of this rank's share, and then the exchange of shares.
// It alone changes the state before the gradient is applied, so it can be undone.
#pragma once

#include <cstring>
#include <optional>

#include "sampling/tempering.hpp"
#include "training/recipe.hpp"
#include "training/state.hpp"
#include "training/team.hpp"

namespace rbm {

class NegativePhase {
public:
    NegativePhase(const Recipe& recipe, const Team& team, Index most_chains)
        : recipe_(recipe), team_(team), interruption_(team), streams_(most_chains) {}

    // Under `tempering`, starts a ladder at each of the state's chains.
    void start(TrainingState& state) {
        if (recipe_.method == Method::kTempering) {
            state.ladders = Ladders(state.machine(), state.chains);
            tempering_.emplace(state.machine(), state.base_rates[state.layer], state.chains.count(),
                               state.ladders.rungs());
        }
        remember(state);
    }

    void remember(const TrainingState& state) {
        earlier_chains_ = state.chains;
        earlier_ladders_ = state.ladders;
    }

    void undo(TrainingState& state) const {
        state.chains = earlier_chains_;
        state.ladders = earlier_ladders_;
    }

    // Leaves the engine attached to the block. Different blocks may run at the same time.
    void advance(FlipEngine& engine, const RoundedRBM& rbm, TrainingState& state, Range block,
                 Index worker) {
        const Key key = state.key(recipe_.seed, Purpose::kChain);
        const auto going_on = [&] { return !interruption_.pending(worker); };
        if (tempering_) {
            tempering_->seed(key, block);
            tempering_->run(engine, rbm, state.ladders, block,
                            {state.update * recipe_.sweeps, recipe_.sweeps}, going_on);
            state.ladders.copy_samples(block, state.chains);
            engine.attach(rbm, block);
            return;
        }
        streams_.seed(key, block);
        engine.attach(rbm, block);
        for (Index i = 0; i < recipe_.sweeps && going_on(); ++i) {
            engine.sweep(state.chains, streams_, 1);
        }
    }

    // Once this rank's blocks are done. Then every rank has the same state, unless it throws.
    void finish(TrainingState& state, Index chains) {
        interruption_.throw_if_pending();
        if (team_.ranks > 1) exchange(state, chains);
        if (tempering_) tempering_->adapt(state.ladders, kRungRate);
    }

private:
    static constexpr float kRungRate = 0.1F;

    // A sweep begins by drawing the hidden layer, so only the visible one is sent.
    void exchange(TrainingState& state, Index chains) {
        const std::uint32_t checksum = checksum_of(state.machine().hidden_bias);
        const auto send = [&](auto* values, Index each) {
            if (each == 0) return;
            team_.exchange(values, chains, each * static_cast<Index>(sizeof *values), checksum);
        };
        send(state.chains.visible[0], state.chains.visible.words());
        send(state.chains.real.data(), state.chains.real.cols());
        if (!tempering_) return;
        Ladders& ladders = state.ladders;
        send(ladders.replicas().visible[0], ladders.rungs() * state.chains.visible.words());
        send(ladders.replicas().real.data(), ladders.rungs() * state.chains.real.cols());
        send(ladders.places().data(), ladders.rungs());
        send(tempering_->refusals().data(), ladders.rungs() - 1);
    }

    // Every step in the weights moves the hidden biases, so ranks that drift apart differ here.
    static std::uint32_t checksum_of(const RowVector& biases) {
        std::uint64_t hash = 0;
        for (const float bias : biases) {
            std::uint32_t bits = 0;
            std::memcpy(&bits, &bias, sizeof bits);
            hash = scramble(hash + bits);
        }
        return static_cast<std::uint32_t>(hash);
    }

    const Recipe& recipe_;
    const Team& team_;
    Interruption interruption_;
    ChainStreams<VectorStream> streams_;
    std::optional<Tempering> tempering_;
    Chains earlier_chains_;
    Ladders earlier_ladders_;
};

}  // namespace rbm
