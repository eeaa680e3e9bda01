// A restricted Boltzmann machine: its parameters, its energy, and its two conditional
// distributions on whole batches. This is the dense engine.
#pragma once

#include <optional>

#include "compute/layer_product.hpp"
#include "model/binary_units.hpp"

namespace rbm {

// In place of a key for the draws: keep the probabilities (the article's do_sample = false).
constexpr std::optional<Key> kKeepProbabilities = std::nullopt;

struct RBM {
    Matrix weights;  // (visible, hidden)
    RowVector visible_bias;
    RowVector hidden_bias;

    static RBM zeros(Index visible, Index hidden) {
        return {Matrix::Zero(visible, hidden), RowVector::Zero(visible), RowVector::Zero(hidden)};
    }

    [[nodiscard]] Index visible_units() const { return weights.rows(); }
    [[nodiscard]] Index hidden_units() const { return weights.cols(); }

    // E(v, h) = -v W h' - a.v - b.h, for each pair of rows.
    [[nodiscard]] RowVector energy(ThreadPool& pool, const ConstMatrixView& visible,
                                   const ConstMatrixView& hidden) const {
        Matrix fields = product(pool, visible, weights);
        fields.rowwise() += hidden_bias;
        return -(fields.cwiseProduct(hidden).rowwise().sum() +
                 visible.lazyProduct(visible_bias.transpose()))
                    .transpose();
    }

    // F(v) = -a.v - sum_j log(1 + exp((v W + b)_j)) for each row, so that P(v) = exp(-F(v)) / Z.
    [[nodiscard]] RowVector free_energy(ThreadPool& pool, const ConstMatrixView& visible) const {
        Matrix fields(visible.rows(), hidden_units());
        for_each_field_tile(pool, visible, /*downward=*/false, fields, [](const MatrixView&) {});
        RowVector energies(visible.rows());
        pool.for_each(ceil_div(visible.rows(), kTileRows), [&](Index tile, Index /*worker*/) {
            const Range rows = fixed_share(visible.rows(), kTileRows, tile);
            for (Index row = rows.first; row < rows.first + rows.count; ++row) {
                const double own = visible.row(row).cast<double>().dot(visible_bias.cast<double>());
                energies[row] =
                    static_cast<float>(-own - summed_out(&fields(row, 0), hidden_units()));
            }
        });
        return energies;
    }

    // P(h = 1 | v) = sigmoid((v W + b) / temperature) for each row, or states drawn from it.
    // `hidden` is the caller's buffer, sized once; it holds the local fields on the way.
    void sample_hidden(ThreadPool& pool, const ConstMatrixView& visible, const MatrixView& hidden,
                       std::optional<Key> draws, float temperature = 1) const {
        sample_layer(pool, visible, /*downward=*/false, hidden, draws, temperature);
    }

    // The same downwards: P(v = 1 | h) = sigmoid((h W' + a) / temperature).
    void sample_visible(ThreadPool& pool, const MatrixView& visible, const ConstMatrixView& hidden,
                        std::optional<Key> draws, float temperature = 1) const {
        sample_layer(pool, hidden, /*downward=*/true, visible, draws, temperature);
    }

    // The rows as the machine above sees them.
    void map_into_hidden(ThreadPool& pool, const ConstMatrixView& visible,
                         const MatrixView& hidden) const {
        sample_hidden(pool, visible, hidden, kKeepProbabilities);
    }

private:
    // Fills `layer` with local fields, and calls use(tile) on each tile while it is in the cache.
    template <class Use>
    void for_each_field_tile(ThreadPool& pool, const ConstMatrixView& given, bool downward,
                             const MatrixView& layer, const Use& use) const {
        const RowVector& bias = downward ? visible_bias : hidden_bias;
        for_each_tile(pool, layer, [&](MatrixView fields, Range rows, Range units) {
            fields.rowwise() = bias.segment(units.first, units.count);
            LayerProduct::add(fields, given.middleRows(rows.first, rows.count),
                              {weights, downward, units});
            use(fields);
        });
    }

    void sample_layer(ThreadPool& pool, const ConstMatrixView& given, bool downward,
                      const MatrixView& layer, std::optional<Key> draws, float temperature) const {
        for_each_field_tile(pool, given, downward, layer, [&](const MatrixView& fields) {
            fields_to_probabilities(fields, 1 / temperature);
        });
        if (draws) draw_states(layer, *draws);
    }
};

}  // namespace rbm
