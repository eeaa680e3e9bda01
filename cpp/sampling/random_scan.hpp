// The `random-scan` sampler. An update picks site i with probability q(i) and draws it anew given
// all the others, so for states x and y that differ at site i alone
//
//     P(x -> y) = q(i) pi(y_i | the other sites of x).
//
// That rule is in detailed balance with the machine's distribution pi for any q > 0.
#pragma once

#include "compute/alias_table.hpp"
#include "sampling/flip_sampler.hpp"

namespace rbm {

class RandomScan final : public FlipSampler {
public:
    // `site_weights` is proportional to q, visible sites first. A label is one site.
    RandomScan(ThreadPool& pool, const RBM& rbm, float temperature,
               const std::vector<double>& site_weights, Index updates_per_step)
        : FlipSampler(pool, rbm, temperature),
          sites_(site_weights),
          updates_per_step_(updates_per_step) {}

private:
    void seed(Key key, Index chains) override {
        streams_ = ChainStreams<ScalarStream>(chains);
        streams_.seed(key, {0, chains});
    }

    void advance_block(FlipEngine& engine, Chains& chains, Range block, Index steps) override {
        const auto keep = [](Index /*chain*/, Index /*word*/, const auto& /*fields*/) {};
        engine.hidden_fields.follow(chains.visible, keep);
        engine.visible_fields.follow(chains.hidden, keep);
        for (Index chain = block.first; chain < block.first + block.count; ++chain) {
            ScalarStream stream = streams_[chain];
            for (Index update = 0; update < steps * updates_per_step_; ++update) {
                update_site(engine, chains, chain, stream);
            }
            streams_[chain] = stream;
        }
    }

    void update_site(FlipEngine& engine, Chains& chains, Index chain, ScalarStream& stream) const {
        const Index site = sites_.draw(stream);
        const Index binary = engine.visible_fields.binary_units();
        const Sites& categorical = engine.visible_fields.sites();
        const Index visible_sites = binary + static_cast<Index>(categorical.size());
        const bool visible = site < visible_sites;
        if (visible && site >= binary) {
            update_categorical(engine, chains, chain, categorical[site - binary], stream);
            return;
        }
        const Index unit = visible ? site : site - visible_sites;
        BitRows& layer = visible ? chains.visible : chains.hidden;
        const LocalFields& own = visible ? engine.visible_fields : engine.hidden_fields;
        LocalFields& other = visible ? engine.hidden_fields : engine.visible_fields;

        const bool on = draw_unit(own.field(chain, unit), chains.beta[chain], stream);
        if (on == layer.test(chain, unit)) return;
        layer.flip(chain, unit);
        other.follow_flip(chain, unit);
    }

    static void update_categorical(FlipEngine& engine, Chains& chains, Index chain, Range site,
                                   ScalarStream& stream) {
        const float* probabilities = engine.visible_fields.softmax_of(
            chain, site, [&](Index /*unit*/, float field) { return chains.beta[chain] * field; });
        const Index on = site.first + pick_unit(probabilities, site.count, stream.uniform());
        for (Index unit = site.first; unit < site.first + site.count; ++unit) {
            if (chains.visible.test(chain, unit) == (unit == on)) continue;
            chains.visible.flip(chain, unit);
            engine.hidden_fields.follow_flip(chain, unit);
        }
    }

    AliasTable sites_;
    Index updates_per_step_;
    ChainStreams<ScalarStream> streams_;
};

}  // namespace rbm
