// A restricted Boltzmann machine: its parameters, its energy, and its two conditional
// distributions on whole batches. This is the dense engine.
#pragma once

#include <cmath>
#include <optional>

#include "model/unit_groups.hpp"

namespace rbm {

// In place of a key for the draws: keep the probabilities (the article's do_sample = false).
constexpr std::optional<Key> kKeepProbabilities = std::nullopt;

struct RBM {
    Matrix weights;  // (visible, hidden)
    RowVector visible_bias;
    RowVector hidden_bias;
    Index classes = 0;    // the last visible units are a label with so many, if any
    UnitGroups groups{};  // of the others

    static RBM zeros(Index visible, Index hidden, Index classes = 0) {
        return {Matrix::Zero(visible, hidden), RowVector::Zero(visible), RowVector::Zero(hidden),
                classes};
    }

    [[nodiscard]] Index visible_units() const { return weights.rows(); }
    [[nodiscard]] Index hidden_units() const { return weights.cols(); }

    // The visible units that are not the label.
    [[nodiscard]] Index inputs() const { return visible_units() - classes; }

    [[nodiscard]] Sites label() const { return Sites(classes == 0 ? 0 : 1, {inputs(), classes}); }

    // A categorical site or a label counts once.
    [[nodiscard]] Index visible_sites() const {
        return groups.binary(inputs()) + static_cast<Index>(groups.sites.size()) +
               groups.gaussians.count + (classes == 0 ? 0 : 1);
    }

    // Of the whole visible layer, with the label as its last site.
    [[nodiscard]] UnitGroups visible_groups() const {
        UnitGroups all = groups;
        if (classes > 0) all.sites.push_back(label()[0]);
        return all;
    }

    // The visible biases with which each unit has its rate as its mean, if there are no weights.
    // The rate of a Gaussian unit is always 0.
    [[nodiscard]] RowVector fields_for(const RowVector& rates) const {
        RowVector fields(rates.size());
        const Index binary = groups.binary(inputs());
        for (Index unit = 0; unit < rates.size(); ++unit) {
            const double rate = rates[unit];
            fields[unit] = static_cast<float>(std::log(unit < binary ? rate / (1 - rate) : rate));
        }
        fields.segment(groups.gaussians.first, groups.gaussians.count).setZero();
        return fields;
    }

    // The machine with its energy divided by a temperature.
    [[nodiscard]] RBM at(float temperature) const {
        RBM rbm{weights / temperature, visible_bias / temperature, hidden_bias / temperature,
                classes, groups};
        rbm.groups.precisions /= temperature;
        return rbm;
    }

    // E(v, h) = U(v) - v W h' - b.h for each pair of rows, where U is visible_energy.
    [[nodiscard]] RowVector energy(ThreadPool& pool, const ConstMatrixView& visible,
                                   const ConstMatrixView& hidden) const {
        Matrix fields = product(pool, visible, weights);
        fields.rowwise() += hidden_bias;
        RowVector energies = -fields.cwiseProduct(hidden).rowwise().sum().transpose();
        for (Index row = 0; row < visible.rows(); ++row) {
            energies[row] = static_cast<float>(energies[row] + visible_energy(visible, row));
        }
        return energies;
    }

    // U(v) = -a.v, plus precision * v^2 / 2 for each Gaussian unit. The row may lack the label.
    [[nodiscard]] double visible_energy(const ConstMatrixView& visible, Index row) const {
        const auto biases = visible_bias.head(visible.cols()).cast<double>();
        return groups.own_energy(visible.row(row).data()) -
               visible.row(row).cast<double>().dot(biases);
    }

    // F(v) = U(v) - sum_j log(1 + exp((v W + b)_j)) for each row, so that P(v) = exp(-F(v)) / Z.
    [[nodiscard]] RowVector free_energy(ThreadPool& pool, const ConstMatrixView& visible) const {
        Matrix fields(visible.rows(), hidden_units());
        hidden_fields(pool, visible, fields);
        return of_each_row(pool, visible.rows(), [&](Index row) {
            return visible_energy(visible, row) - summed_out(&fields(row, 0), hidden_units());
        });
    }

    // The same of hidden states, with the visible layer summed out.
    [[nodiscard]] RowVector hidden_free_energy(ThreadPool& pool,
                                               const ConstMatrixView& hidden) const {
        Matrix fields(hidden.rows(), visible_units());
        for_each_field_tile(pool, hidden, downward(), fields, [](const MatrixView&) {});
        const UnitGroups all = visible_groups();
        const double volume = log_volume(all.precisions);
        return of_each_row(pool, hidden.rows(), [&](Index row) {
            return -volume - hidden.row(row).cast<double>().dot(hidden_bias.cast<double>()) -
                   all.log_sum(&fields(row, 0), visible_units());
        });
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
        sample(pool, visible, upward(), {}, hidden, draws, temperature);
    }

    // The same downwards, where a unit of any kind has its mean. `visible` may leave out the label.
    void sample_visible(ThreadPool& pool, const MatrixView& visible, const ConstMatrixView& hidden,
                        std::optional<Key> draws, float temperature = 1) const {
        if (visible.cols() == inputs()) {
            sample(pool, hidden, downward(), groups, visible, draws, temperature);
        } else {
            sample(pool, hidden, downward(), visible_groups(), visible, draws, temperature);
        }
    }

    // The rows as the machine above sees them.
    void map_into_hidden(ThreadPool& pool, const ConstMatrixView& visible,
                         const MatrixView& hidden) const {
        sample_hidden(pool, visible, hidden, kKeepProbabilities);
    }

private:
    [[nodiscard]] FieldSource upward() const { return {weights, hidden_bias, false}; }
    [[nodiscard]] FieldSource downward() const { return {weights, visible_bias, true}; }

    static void sample(ThreadPool& pool, const ConstMatrixView& given, const FieldSource& source,
                       const UnitGroups& kinds, const MatrixView& layer, std::optional<Key> draws,
                       float temperature) {
        kinds.means(pool, given, source, layer, 1 / temperature);
        if (draws) kinds.draw(layer, *draws, temperature);
    }

    template <class Value>
    static RowVector of_each_row(ThreadPool& pool, Index count, const Value& value) {
        RowVector values(count);
        pool.for_each(ceil_div(count, kTileRows), [&](Index tile, Index /*worker*/) {
            const Range rows = fixed_share(count, kTileRows, tile);
            for (Index row = rows.first; row < rows.first + rows.count; ++row) {
                values[row] = static_cast<float>(value(row));
            }
        });
        return values;
    }
};

}  // namespace rbm
