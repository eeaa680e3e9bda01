// Weights that carry one layer to another in one direction only, as fine-tuning makes them.
#pragma once

#include <utility>
#include <vector>

#include "model/unit_groups.hpp"

namespace rbm {

struct DirectedLayer {
    Matrix weights;  // (from, to)
    RowVector bias;

    // The means of the units that it leads to, for each row.
    void carry(ThreadPool& pool, const ConstMatrixView& from, const MatrixView& to,
               const UnitGroups& kinds = {}) const {
        kinds.means(pool, from, {weights, bias, false}, to, 1);
    }

    // The same where the layer is one categorical site.
    void carry_to_classes(ThreadPool& pool, const ConstMatrixView& from, MatrixView to) const {
        for_each_field_tile(pool, from, {weights, bias, false}, to, [](const MatrixView&) {});
        for (Index row = 0; row < to.rows(); ++row) softmax(&to(row, 0), to.cols());
    }
};

// A feed-forward network with a softmax on top.
struct Network {
    std::vector<DirectedLayer> layers;

    // The probability of each class, for each row.
    [[nodiscard]] Matrix classify(ThreadPool& pool, Matrix rows) const {
        for (const DirectedLayer& layer : layers) {
            Matrix above(rows.rows(), layer.bias.size());
            if (&layer == &layers.back()) {
                layer.carry_to_classes(pool, rows, above);
            } else {
                layer.carry(pool, rows, above);
            }
            rows = std::move(above);
        }
        return rows;
    }
};

}  // namespace rbm
