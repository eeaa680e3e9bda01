// NumPy arrays in and out of the core.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "model/stack.hpp"

namespace rbm::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

// Take these with noconvert(), so that a wrong type is an error and never a silent copy.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

// Weights, visible bias and hidden bias. Then, if there are more: the number of classes, None or
// the weights of the way down, the size of each categorical site, and the Gaussian units'
// precisions.
using PlainArrays = std::tuple<Matrix, RowVector, RowVector>;
using AllArrays = std::tuple<Matrix, RowVector, RowVector, Index, std::optional<Matrix>,
                             std::vector<Index>, RowVector>;
using MachineArrays = std::variant<AllArrays, PlainArrays>;

// The core trusts its arguments, so sizes are checked here.
inline void require(bool condition, const char* message) {
    if (!condition) throw py::value_error(message);
}

inline void require_rows(const ConstMatrixView& rows, Index width) {
    require(rows.cols() == width, "the rows do not fit the machine");
}

// As in Share.
using ShareNumbers = std::tuple<Index, Index, Index>;
constexpr ShareNumbers kAlone{0, 1, 1};

inline Share to_share(ShareNumbers numbers) {
    const auto [first, end, parts] = numbers;
    require(0 <= first && first < end && end <= parts, "there is no such share");
    return {first, end, parts};
}

inline AllArrays in_full(MachineArrays arrays) {
    if (auto* plain = std::get_if<PlainArrays>(&arrays)) {
        return std::tuple_cat(std::move(*plain), std::tuple(Index{0}, std::nullopt,
                                                            std::vector<Index>(), RowVector()));
    }
    return std::get<AllArrays>(std::move(arrays));
}

// Binary units, then the sites, then the Gaussian units make up the width.
inline UnitGroups to_groups(Index width, const std::vector<Index>& categories,
                            RowVector precisions) {
    UnitGroups groups{Sites(categories.size()),
                      {width - precisions.size(), precisions.size()},
                      std::move(precisions)};
    Index first = groups.gaussians.first;
    for (auto site = categories.size(); site-- > 0;) {
        require(categories[site] > 0, "a site has no category");
        first -= categories[site];
        groups.sites[site] = {first, categories[site]};
    }
    require(first >= 0 && (groups.precisions.array() > 0).all(), "the kinds do not fit the units");
    return groups;
}

inline RBM to_machine(MachineArrays arrays) {
    auto [weights, visible_bias, hidden_bias, classes, downward, categories, precisions] =
        in_full(std::move(arrays));
    require(weights.size() > 0 && weights.rows() == visible_bias.size() &&
                weights.cols() == hidden_bias.size(),
            "the biases do not fit the weights");
    require(0 <= classes && classes < weights.rows(), "the label does not fit the weights");
    require(!downward, "this machine cannot be untied");
    UnitGroups groups = to_groups(weights.rows() - classes, categories, std::move(precisions));
    return {std::move(weights), std::move(visible_bias), std::move(hidden_bias), classes,
            std::move(groups)};
}

inline Stack to_stack(std::vector<MachineArrays> arrays) {
    require(!arrays.empty(), "a stack needs a machine");
    std::vector<RBM> machines;
    std::vector<RBM> generative;
    for (MachineArrays& machine : arrays) {
        AllArrays all = in_full(std::move(machine));
        std::optional<Matrix> downward = std::exchange(std::get<4>(all), std::nullopt);
        RBM rbm = to_machine(std::move(all));
        require(machines.empty() || (machines.back().hidden_units() == rbm.inputs() &&
                                     machines.back().classes == 0 && rbm.groups.all_binary()),
                "a machine does not fit the one below it");
        if (downward) {
            require(generative.size() == machines.size(), "only the lowest machines can be untied");
            generative.push_back(
                to_machine(PlainArrays(*std::move(downward), rbm.visible_bias, rbm.hidden_bias)));
            generative.back().groups = rbm.groups;
        }
        machines.push_back(std::move(rbm));
    }
    return Stack(std::move(machines), std::move(generative));
}

}  // namespace rbm::bindings
