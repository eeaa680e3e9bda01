// How a categorical site answers its local fields. It is a run of units of which exactly one is on,
// with the probabilities softmax(fields / temperature). Both engines come here for it.
#pragma once

#include <algorithm>
#include <vector>

#include "compute/bit_rows.hpp"
#include "compute/random.hpp"
#include "compute/sigmoid.hpp"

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

// The unit of one site that a uniform number picks.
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
