// NumPy arrays in and out of the core.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <tuple>
#include <utility>
#include <vector>

#include "model/stack.hpp"

namespace rbm::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

// Take these with noconvert(), so that a wrong type is an error and never a silent copy.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

// Weights, visible bias and hidden bias.
using MachineArrays = std::tuple<Matrix, RowVector, RowVector>;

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

inline RBM to_machine(MachineArrays arrays) {
    auto& [weights, visible_bias, hidden_bias] = arrays;
    require(weights.size() > 0 && weights.rows() == visible_bias.size() &&
                weights.cols() == hidden_bias.size(),
            "the biases do not fit the weights");
    return {std::move(weights), std::move(visible_bias), std::move(hidden_bias)};
}

inline Stack to_stack(std::vector<MachineArrays> arrays) {
    require(!arrays.empty(), "a stack needs a machine");
    std::vector<RBM> machines;
    for (MachineArrays& machine : arrays) {
        require(machines.empty() || machines.back().hidden_units() == std::get<0>(machine).rows(),
                "a machine does not fit the one below it");
        machines.push_back(to_machine(std::move(machine)));
    }
    return Stack(std::move(machines));
}

}  // namespace rbm::bindings
