// A restricted Boltzmann machine: its parameters, its energy, and its two conditional
// distributions on whole batches. This is the dense engine.
#pragma once

#include <optional>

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
        Matrix fields(hidden.rows(), hidden.cols());
        local_fields(pool, visible, weights, hidden_bias, fields, [](const MatrixView&) {});
        return -(fields.cwiseProduct(hidden).rowwise().sum() +
                 visible.lazyProduct(visible_bias.transpose()))
                    .transpose();
    }

    // P(h = 1 | v) = sigmoid((v W + b) / temperature) for each row, or states drawn from it.
    // `hidden` is the caller's buffer, sized once; it holds the local fields on the way.
    void sample_hidden(ThreadPool& pool, const ConstMatrixView& visible, const MatrixView& hidden,
                       std::optional<Key> draws, float temperature = 1) const {
        sample_layer(pool, visible, weights, hidden_bias, hidden, draws, temperature);
    }

    // The same downwards: P(v = 1 | h) = sigmoid((h W' + a) / temperature).
    void sample_visible(ThreadPool& pool, const MatrixView& visible, const ConstMatrixView& hidden,
                        std::optional<Key> draws, float temperature = 1) const {
        sample_layer(pool, hidden, weights.transpose(), visible_bias, visible, draws, temperature);
    }

    // The rows as the machine above sees them.
    void map_into_hidden(ThreadPool& pool, const ConstMatrixView& visible,
                         const MatrixView& hidden) const {
        sample_hidden(pool, visible, hidden, kKeepProbabilities);
    }

private:
    // fields = given * couplings + bias, and then(tile) for each tile while it is in the cache.
    template <class Couplings, class Then>
    static void local_fields(ThreadPool& pool, const ConstMatrixView& given,
                             const Couplings& couplings, const RowVector& bias,
                             const MatrixView& fields, const Then& then) {
        for_each_tile(pool, fields, [&](MatrixView tile, Range rows, Range units) {
            tile.rowwise() = bias.segment(units.first, units.count);
            add_product(tile, 1, given.middleRows(rows.first, rows.count),
                        couplings.middleCols(units.first, units.count));
            then(tile);
        });
    }

    template <class Couplings>
    static void sample_layer(ThreadPool& pool, const ConstMatrixView& given,
                             const Couplings& couplings, const RowVector& bias,
                             const MatrixView& layer, std::optional<Key> draws, float temperature) {
        local_fields(pool, given, couplings, bias, layer, [&](const MatrixView& tile) {
            fields_to_probabilities(tile, 1 / temperature);
        });
        if (draws) draw_states(layer, *draws);
    }
};

}  // namespace rbm
