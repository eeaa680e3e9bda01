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
    // `site_weights` is proportional to q, for the binary, categorical, Gaussian, label and hidden
    // sites in turn.
    RandomScan(ThreadPool& pool, const RBM& rbm, float temperature,
               const std::vector<double>& site_weights, Index updates_per_step)
        : FlipSampler(pool, rbm, temperature),
          groups_(rbm.groups),
          label_(rbm.label()),
          binary_(groups_.binary(rbm.inputs())),
          visible_sites_(rbm.visible_sites()),
          sites_(site_weights),
          updates_per_step_(updates_per_step) {}

private:
    void seed(Key key, Index chains) override {
        streams_ = ChainStreams<ScalarStream>(chains);
        streams_.seed(key, {0, chains});
    }

    void advance_block(FlipEngine& engine, Chains& chains, Range block, Index steps) override {
        const auto keep = [](Index /*chain*/, Index /*word*/, const auto& /*fields*/) {};
        // Sums of floats drift, so theirs start anew at each step.
        const Index stretch = groups_.gaussians.count > 0 ? 1 : steps;
        for (Index done = 0; done < steps; done += stretch) {
            engine.hidden_fields.follow_real(chains.real);
            engine.hidden_fields.follow(chains.visible, keep);
            engine.visible_fields.follow(chains.hidden, keep);
            for (Index chain = block.first; chain < block.first + block.count; ++chain) {
                ScalarStream stream = streams_[chain];
                for (Index update = 0; update < stretch * updates_per_step_; ++update) {
                    update_site(engine, chains, chain, stream);
                }
                streams_[chain] = stream;
            }
        }
    }

    void update_site(FlipEngine& engine, Chains& chains, Index chain, ScalarStream& stream) const {
        const Index site = sites_.draw(stream);
        const bool visible = site < visible_sites_;
        if (visible && site >= binary_) {
            const Index gaussian = site - binary_ - static_cast<Index>(groups_.sites.size());
            if (gaussian >= 0 && gaussian < groups_.gaussians.count) {
                update_gaussian(engine, chains, chain, gaussian, stream);
            } else {
                const Range units = gaussian < 0 ? groups_.sites[site - binary_] : label_[0];
                update_categorical(engine, chains, chain, units, stream);
            }
            return;
        }
        const Index unit = visible ? site : site - visible_sites_;
        BitRows& layer = visible ? chains.visible : chains.hidden;
        const LocalFields& own = visible ? engine.visible_fields : engine.hidden_fields;
        LocalFields& other = visible ? engine.hidden_fields : engine.visible_fields;

        const bool on = draw_unit(own.field(chain, unit), chains.beta[chain], stream);
        if (on == layer.test(chain, unit)) return;
        layer.flip(chain, unit);
        other.follow_flip(chain, unit);
    }

    void update_gaussian(FlipEngine& engine, Chains& chains, Index chain, Index number,
                         ScalarStream& stream) const {
        const float precision = groups_.precisions[number];
        const float field = engine.visible_fields.field(chain, groups_.gaussians.first + number);
        const float value = field / precision + static_cast<float>(stream.normal_pair()[0]) /
                                                    std::sqrt(chains.beta[chain] * precision);
        engine.hidden_fields.follow_change(chain, number, value - chains.real(chain, number));
        chains.real(chain, number) = value;
    }

    static void update_categorical(FlipEngine& engine, Chains& chains, Index chain, Range site,
                                   ScalarStream& stream) {
        const float* row = engine.visible_fields.row(chain, site);
        const Index on = draw_site(
            site, [&](Index unit) { return chains.beta[chain] * simd::load(row + unit); },
            static_cast<float>(stream.uniform()), engine.visible_fields.scratch());
        for (Index unit = site.first; unit < site.first + site.count; ++unit) {
            if (chains.visible.test(chain, unit) == (unit == on)) continue;
            chains.visible.flip(chain, unit);
            engine.hidden_fields.follow_flip(chain, unit);
        }
    }

    UnitGroups groups_;
    Sites label_;
    Index binary_;
    Index visible_sites_;
    AliasTable sites_;
    Index updates_per_step_;
    ChainStreams<ScalarStream> streams_;
};

}  // namespace rbm
