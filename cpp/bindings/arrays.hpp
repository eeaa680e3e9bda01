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

// Weights, visible bias and hidden bias; then, if there are more, the number of classes and either
// None or the weights of the way down.
using PlainArrays = std::tuple<Matrix, RowVector, RowVector>;
using AllArrays = std::tuple<Matrix, RowVector, RowVector, Index, std::optional<Matrix>>;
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
        return std::tuple_cat(std::move(*plain), std::tuple(Index{0}, std::nullopt));
    }
    return std::get<AllArrays>(std::move(arrays));
}

inline RBM to_machine(MachineArrays arrays) {
    auto [weights, visible_bias, hidden_bias, classes, downward] = in_full(std::move(arrays));
    require(weights.size() > 0 && weights.rows() == visible_bias.size() &&
                weights.cols() == hidden_bias.size(),
            "the biases do not fit the weights");
    require(0 <= classes && classes < weights.rows(), "the label does not fit the weights");
    require(!downward, "this machine cannot be untied");
    return {std::move(weights), std::move(visible_bias), std::move(hidden_bias), classes};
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
                                     machines.back().classes == 0),
                "a machine does not fit the one below it");
        if (downward) {
            require(generative.size() == machines.size(), "only the lowest machines can be untied");
            generative.push_back(
                to_machine(PlainArrays(*std::move(downward), rbm.visible_bias, rbm.hidden_bias)));
        }
        machines.push_back(std::move(rbm));
    }
    return Stack(std::move(machines), std::move(generative));
}

}  // namespace rbm::bindings
