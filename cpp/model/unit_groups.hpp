// The kinds of a layer's units. Binary ones come first, and the rest are listed here.
#pragma once

#include <algorithm>

#include "compute/layer_product.hpp"
#include "model/binary_units.hpp"
#include "model/categorical_units.hpp"
#include "model/gaussian_units.hpp"

namespace rbm {

struct UnitGroups {
    Sites sites;
    Range gaussians{};
    RowVector precisions;  // of those

    [[nodiscard]] bool all_binary() const { return sites.empty() && gaussians.count == 0; }

    // How many are binary, in a layer of this width.
    [[nodiscard]] Index binary(Index width) const {
        return std::min(sites.empty() ? width : sites[0].first,
                        gaussians.count == 0 ? width : gaussians.first);
    }

    // Replaces one row's fields by means, apart from those of binary units.
    void fields_to_means(float* fields, float beta) const {
        for (const Range site : sites) {
            RowVector::Map(fields + site.first, site.count) *= beta;
            softmax(fields + site.first, site.count);
        }
        RowVector::Map(fields + gaussians.first, gaussians.count).array() /= precisions.array();
    }

    // Fills `layer` with each unit's mean given a row of the other layer.
    void means(ThreadPool& pool, const ConstMatrixView& given, const FieldSource& source,
               MatrixView layer, float beta) const {
        for_each_field_tile(pool, given, source, layer, [&](const MatrixView& fields) {
            if (all_binary()) fields_to_probabilities(fields, beta);
        });
        if (all_binary()) return;
        pool.for_each(layer.rows(), [&](Index row, Index /*worker*/) {
            fields_to_probabilities(layer.block(row, 0, 1, binary(layer.cols())), beta);
            fields_to_means(&layer(row, 0), beta);
        });
    }

    // Replaces probabilities by states drawn from them. Gaussian units stay as they are.
    void draw_discrete(MatrixView means, Key key) const {
        draw_states(means.leftCols(binary(means.cols())), key);
        draw_sites(means, sites, key);
    }

    // Replaces all the means by states.
    void draw(MatrixView means, Key key, float temperature = 1) const {
        draw_discrete(means, key);
        for (Index row = 0; row < means.rows() && gaussians.count > 0; ++row) {
            VectorStream stream(key / Purpose::kGaussian / row);
            float* values = &means(row, gaussians.first);
            simd::for_each_vector(gaussians.count, [&](Index i, Index lanes) {
                const simd::Floats variances =
                    temperature / simd::load_first(&precisions[i], lanes);
                simd::store_first(
                    values + i,
                    draw_gaussians(simd::load_first(values + i, lanes), variances, stream), lanes);
            });
        }
    }

    // What summing out a whole layer with these fields adds to a log-probability, besides the
    // log_volume of its precisions.
    [[nodiscard]] double log_sum(const float* fields, Index width) const {
        double total = summed_out(fields, binary(width));
        for (const Range site : sites) total += site_summed_out(fields + site.first, site.count);
        return total + integrated_out(fields + gaussians.first, precisions);
    }

    // The part of one state's energy that no field accounts for.
    [[nodiscard]] double own_energy(const float* states) const {
        const auto values = RowVector::Map(states + gaussians.first, gaussians.count);
        return values.cast<double>().cwiseAbs2().dot(precisions.cast<double>()) / 2;
    }
};

}  // namespace rbm
