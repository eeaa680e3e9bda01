// How a categorical site answers its local fields. It is a run of units of which exactly one is on,
// with the probabilities softmax(fields / temperature). Both engines come here for it.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/bit_rows.hpp"
#include "compute/random.hpp"
#include "compute/sigmoid.hpp"
#include "compute/simd/lanes.hpp"

namespace rbm {

// The categorical sites of a layer, in rising order. They come after all its binary units.
using Sites = std::vector<Range>;

// Replaces one site's fields by their softmax.
inline void softmax(float* fields, Index units) {
    const float largest = *std::max_element(fields, fields + units);
    simd::for_each_vector(units, [&](Index unit, Index lanes) {
        const simd::Floats gap = largest - simd::load_first(fields + unit, lanes);
        simd::store_first(fields + unit, exp_of_minus(gap), lanes);
    });
    float total = 0;
    for (Index unit = 0; unit < units; ++unit) total += fields[unit];
    for (Index unit = 0; unit < units; ++unit) fields[unit] /= total;
}

// What summing one site out adds to a log-probability.
inline double site_summed_out(const float* fields, Index units) {
    const float largest = *std::max_element(fields, fields + units);
    simd::Floats sum{};
    simd::for_each_vector(units, [&](Index unit, Index lanes) {
        const simd::Floats gap = largest - simd::load_first(fields + unit, lanes);
        sum += simd::first_of(lanes, exp_of_minus(gap), simd::Floats{});
    });
    return largest + std::log(static_cast<double>(simd::sum(sum)));
}

// Draws a site from its fields: field(unit) is the vector of them from that unit on, whatever
// follows the last. `scratch` has room for the site and a vector more.
template <class Field>
[[gnu::always_inline]] inline Index draw_site(Range site, const Field& field, float uniform,
                                              float* scratch) {
    const simd::Floats never = simd::broadcast(-1e30F);
    simd::Floats top = never;
    for (Index i = 0; i < site.count; i += simd::kLanes) {
        const simd::Floats own = simd::first_of(site.count - i, field(site.first + i), never);
        simd::store(scratch + i, own);
        top = simd::max(top, own);
    }
    top = simd::largest(top);
    float total = 0;
    for (Index i = 0; i < site.count; i += simd::kLanes) {
        const simd::Floats sums =
            total + simd::running_sums(exp_of_minus(top - simd::load(scratch + i)));
        simd::store(scratch + i, sums);
        total = sums[simd::kLanes - 1];
    }
    Index passed = 0;
    for (Index i = 0; i < site.count; i += simd::kLanes) {
        passed += __builtin_popcountll(
            simd::less(simd::load(scratch + i), simd::broadcast(uniform * total)));
    }
    return site.first + std::min(passed, site.count - 1);
}

// The unit of one site that a uniform number picks, given their probabilities.
inline Index pick_unit(const float* probabilities, Index units, double uniform) {
    Index unit = 0;
    for (; unit + 1 < units; ++unit) {
        uniform -= probabilities[unit];
        if (uniform < 0) break;
    }
    return unit;
}

// Replaces the probabilities of each site by a state drawn from them.
inline void draw_sites(MatrixView probabilities, const Sites& sites, Key key) {
    for (Index row = 0; row < probabilities.rows(); ++row) {
        ScalarStream stream(key / Purpose::kCategory / row);
        for (const Range site : sites) {
            float* values = &probabilities(row, site.first);
            const Index unit = pick_unit(values, site.count, stream.uniform());
            std::fill_n(values, site.count, 0.0F);
            values[unit] = 1;
        }
    }
}

}  // namespace rbm
