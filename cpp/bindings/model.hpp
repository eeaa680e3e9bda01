#pragma once

#include "bindings/arrays.hpp"
#include "model/directed_layer.hpp"
#include "model/rounded_rbm.hpp"

namespace rbm::bindings {

inline Network to_network(std::vector<std::pair<Matrix, RowVector>> arrays) {
    require(!arrays.empty(), "a network needs a layer");
    std::vector<DirectedLayer> layers;
    for (auto& [weights, bias] : arrays) {
        require(weights.size() > 0 && weights.cols() == bias.size() &&
                    (layers.empty() || layers.back().bias.size() == weights.rows()),
                "a layer does not fit the one below it");
        layers.push_back({std::move(weights), std::move(bias)});
    }
    return {std::move(layers)};
}

inline void bind_model(py::module_& module) {
    py::register_local_exception<WeightsTooLarge>(module, "WeightsTooLarge", PyExc_OverflowError);

    py::class_<Stack>(module, "Stack", py::module_local())
        .def(py::init(&to_stack), "machines"_a)
        .def(
            "energy",
            [](const Stack& stack, const Matrix& visible, const Matrix& hidden, Index threads) {
                const RBM& top = stack.top();
                require(visible.cols() == top.visible_units() &&
                            hidden.cols() == top.hidden_units() && visible.rows() == hidden.rows(),
                        "the states do not fit the top machine");
                ThreadPool pool(threads);
                return top.energy(pool, visible, hidden);
            },
            "visible"_a, "hidden"_a, "threads"_a, WithoutGil())
        .def(
            "free_energy",
            [](const Stack& stack, const ConstMatrixView& rows, Index threads) {
                require_rows(rows, stack.inputs());
                ThreadPool pool(threads);
                return stack.free_energy(pool, rows);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "hidden_free_energy",
            [](const Stack& stack, const ConstMatrixView& rows, Index threads) {
                require_rows(rows, stack[0].hidden_units());
                ThreadPool pool(threads);
                return stack.downward(0).hidden_free_energy(pool, rows);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "down",
            [](const Stack& stack, Matrix rows, Index threads) {
                require_rows(rows, stack.top().hidden_units());
                ThreadPool pool(threads);
                return stack.pass_down(pool, std::move(rows), stack.depth(), kKeepProbabilities);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "up",
            [](const Stack& stack, Matrix rows, Index threads) {
                require_rows(rows, stack.inputs());
                ThreadPool pool(threads);
                return stack.pass_up(pool, std::move(rows), stack.depth(), kKeepProbabilities);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "classify",
            [](const Stack& stack, Matrix rows, Index threads) -> Matrix {
                require_rows(rows, stack.inputs());
                ThreadPool pool(threads);
                return stack.pass_to_top(pool, std::move(rows), kKeepProbabilities)
                    .rightCols(stack.top().classes);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "up_and_down",
            [](const Stack& stack, Matrix rows, Index threads) {
                require_rows(rows, stack.inputs());
                ThreadPool pool(threads);
                Matrix top =
                    stack.pass_up(pool, std::move(rows), stack.depth(), kKeepProbabilities);
                return stack.pass_down(pool, std::move(top), stack.depth(), kKeepProbabilities);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "deep_kernels",
            [](const Stack& stack, Index threads) {
                ThreadPool pool(threads);
                return stack.deep_kernels(pool);
            },
            "threads"_a, WithoutGil())
        .def(
            "rounding",
            [](const Stack& stack, float temperature) {
                ThreadPool pool(1);
                const RBM& top = stack.top();
                RoundedRBM rounded(top);
                rounded.round_for_sampling(pool, top, 1 / temperature);
                return std::pair(rounded.up().bits, rounded.up().step);
            },
            "temperature"_a);

    py::class_<Network>(module, "Network", py::module_local())
        .def(py::init(&to_network), "layers"_a)
        .def(
            "classify",
            [](const Network& network, Matrix rows, Index threads) {
                require_rows(rows, network.layers[0].weights.rows());
                ThreadPool pool(threads);
                return network.classify(pool, std::move(rows));
            },
            "rows"_a, "threads"_a, WithoutGil());
}

}  // namespace rbm::bindings
