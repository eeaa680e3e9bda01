// Draws a batch's missing cells given the rest of their rows, which makes an update one of
// stochastic expectation-maximisation. A label is left free, so that it cannot leak into its row.
#pragma once

#include <cmath>
#include <vector>

#include "sampling/held_layer.hpp"
#include "training/batch.hpp"
#include "training/recipe.hpp"

namespace rbm {

class GapFilling {
public:
    GapFilling(ThreadPool& pool, const RBM& rbm, const Recipe& recipe, Index most_rows)
        : pool_(pool),
          rbm_(rbm),
          sweeps_(std::max(recipe.sweeps, kLeastSweeps)),
          rounded_(rbm),
          layer_(most_rows, rbm),
          states_(Matrix::Zero(most_rows, rbm.visible_units())),
          streams_(most_rows),
          blocks_(most_rows, pool.size()),
          engines_(pool.per_worker([&] {
              return FlipEngine(rbm.visible_units(), rbm.hidden_units(), blocks_.capacity());
          })) {}

    void fill(Batch& batch, Key key) {
        auto values = batch.buffer.topLeftCorner(batch.size, rbm_.inputs());
        if (!values.hasNaN()) return;
        auto states = states_.topLeftCorner(batch.size, rbm_.inputs());
        const auto missing = values.array().isNaN();
        states_.rightCols(rbm_.classes).setZero();
        states = 1 - missing.cast<float>();
        layer_.held.pack(states_.topRows(batch.size));
        states = missing.select(0, values);
        draw_states(states.leftCols(rbm_.groups.binary(rbm_.inputs())), key / Purpose::kStart);
        layer_.chains.set_visible(states_.topRows(batch.size));

        run_chains(batch.size, key / Purpose::kFilling);
        const Chains& chains = layer_.chains;
        chains.visible.unpack(states_.topRows(batch.size));
        states.middleCols(chains.gaussians.first, chains.gaussians.count) =
            chains.real.topRows(batch.size);
        values = missing.select(states, values);
    }

private:
    // Missing units start off, and need these to forget it.
    static constexpr Index kLeastSweeps = 10;

    void run_chains(Index count, Key key) {
        rounded_.round(pool_, rbm_);
        pool_.for_each(blocks_.count(), [&](Index number, Index worker) {
            blocks_.run(number, count, [&](Range block) {
                FlipEngine& engine = engines_[worker];
                engine.attach(rounded_, block);
                streams_.seed(key, block);
                for (Index i = 0; i < sweeps_; ++i) {
                    engine.draw_hidden(layer_.chains, streams_);
                    layer_.draw_free(engine.visible_fields, streams_, nullptr);
                }
            });
        });
    }

    ThreadPool& pool_;
    const RBM& rbm_;
    Index sweeps_;
    RoundedRBM rounded_;
    HeldLayer layer_;
    Matrix states_;
    ChainStreams<VectorStream> streams_;
    ChainBlocks blocks_;
    std::vector<FlipEngine> engines_;  // one for each worker
};

}  // namespace rbm
