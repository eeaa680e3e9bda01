#pragma once

#include "bindings/arrays.hpp"
#include "training/dataset.hpp"

namespace rbm::bindings {

inline void bind_random(py::module_& module) {
    py::enum_<Purpose>(module, "Purpose", py::module_local())
        .value("POSITIVE_HIDDEN", Purpose::kPositiveHidden)
        .value("NEGATIVE_VISIBLE", Purpose::kNegativeVisible)
        .value("UPWARD_PASS", Purpose::kUpwardPass)
        .value("DROPOUT", Purpose::kDropout)
        .value("BINARIZE", Purpose::kBinarize);

    module.def(
        "epoch_order",
        [](std::uint64_t seed, Index layer, Index epoch, Index rows) {
            std::vector<RowNumber> order(rows);
            draw_order(order, Key(seed) / Purpose::kShuffle / layer / epoch);
            return order;
        },
        "seed"_a, "layer"_a, "epoch"_a, "rows"_a);

    // The numbers that draw_states compares with, under the key seed / purpose / path...
    module.def(
        "uniform_draws",
        [](std::uint64_t seed, Purpose purpose, const std::vector<Index>& path, Index first_row,
           Index rows, Index width) {
            Key key = Key(seed) / purpose;
            for (const Index part : path) key = key / part;
            Matrix draws = Matrix::Zero(rows, width);
            combine_with_uniform(draws, key, first_row,
                                 [](simd::Floats uniform, simd::Floats) { return uniform; });
            return draws;
        },
        "seed"_a, "purpose"_a, "path"_a, "first_row"_a, "rows"_a, "width"_a, WithoutGil());
}

}  // namespace rbm::bindings
