// A restricted Boltzmann machine: its parameters, its energy, and its two conditional
// distributions on whole batches. This is the dense engine.
#pragma once

#include <cmath>
#include <optional>

#include "compute/layer_product.hpp"
#include "model/binary_units.hpp"
#include "model/categorical_units.hpp"

namespace rbm {

// In place of a key for the draws: keep the probabilities (the article's do_sample = false).
constexpr std::optional<Key> kKeepProbabilities = std::nullopt;

struct RBM {
    Matrix weights;  // (visible, hidden)
    RowVector visible_bias;
    RowVector hidden_bias;
    Index classes = 0;  // the last visible units are a label with so many, if any

    static RBM zeros(Index visible, Index hidden, Index classes = 0) {
        return {Matrix::Zero(visible, hidden), RowVector::Zero(visible), RowVector::Zero(hidden),
                classes};
    }

    [[nodiscard]] Index visible_units() const { return weights.rows(); }
    [[nodiscard]] Index hidden_units() const { return weights.cols(); }

    // The visible units that are not the label.
    [[nodiscard]] Index inputs() const { return visible_units() - classes; }

    // The categorical ones among the visible units.
    [[nodiscard]] Sites sites() const {
        return classes == 0 ? Sites() : Sites{{inputs(), classes}};
    }

    // The visible biases with which each unit is on at its rate, if there are no weights.
    [[nodiscard]] RowVector fields_for(const RowVector& rates) const {
        RowVector fields(rates.size());
        for (Index unit = 0; unit < rates.size(); ++unit) {
            const double rate = rates[unit];
            fields[unit] = static_cast<float>(std::log(unit < inputs() ? rate / (1 - rate) : rate));
        }
        return fields;
    }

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
        hidden_fields(pool, visible, fields);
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

    // v W + b for each row.
    void hidden_fields(ThreadPool& pool, const ConstMatrixView& visible,
                       const MatrixView& fields) const {
        for_each_field_tile(pool, visible, upward(), fields, [](const MatrixView&) {});
    }

    // P(h = 1 | v) = sigmoid((v W + b) / temperature) for each row, or states drawn from it.
    // `hidden` is the caller's buffer, sized once; it holds the local fields on the way.
    void sample_hidden(ThreadPool& pool, const ConstMatrixView& visible, const MatrixView& hidden,
                       std::optional<Key> draws, float temperature = 1) const {
        sample_binary(pool, visible, upward(), hidden, draws, temperature);
    }

    // The same downwards: P(v = 1 | h) = sigmoid((h W' + a) / temperature), and for the label a
    // softmax. `visible` may leave out the label.
    void sample_visible(ThreadPool& pool, MatrixView visible, const ConstMatrixView& hidden,
                        std::optional<Key> draws, float temperature = 1) const {
        sample_binary(pool, hidden, {weights, visible_bias, true}, visible.leftCols(inputs()),
                      draws, temperature);
        if (visible.cols() == inputs()) return;
        const Matrix of_label = weights.bottomRows(classes);
        const RowVector bias = visible_bias.tail(classes);
        for_each_field_tile(pool, hidden, {of_label, bias, true}, visible.rightCols(classes),
                            [&](MatrixView fields) { fields /= temperature; });
        for (Index row = 0; row < visible.rows(); ++row) softmax(&visible(row, inputs()), classes);
        if (draws) draw_sites(visible, sites(), *draws);
    }

    // The rows as the machine above sees them.
    void map_into_hidden(ThreadPool& pool, const ConstMatrixView& visible,
                         const MatrixView& hidden) const {
        sample_hidden(pool, visible, hidden, kKeepProbabilities);
    }

private:
    [[nodiscard]] FieldSource upward() const { return {weights, hidden_bias, false}; }

    static void sample_binary(ThreadPool& pool, const ConstMatrixView& given,
                              const FieldSource& source, const MatrixView& layer,
                              std::optional<Key> draws, float temperature) {
        for_each_field_tile(pool, given, source, layer, [&](const MatrixView& fields) {
            fields_to_probabilities(fields, 1 / temperature);
        });
        if (draws) draw_states(layer, *draws);
    }
};

}  // namespace rbm
