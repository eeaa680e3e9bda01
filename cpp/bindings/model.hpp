#pragma once

#include "bindings/arrays.hpp"
#include "model/rounded_rbm.hpp"

namespace rbm::bindings {

inline void bind_model(py::module_& module) {
    py::register_local_exception<WeightsTooLarge>(module, "WeightsTooLarge", PyExc_OverflowError);

    py::class_<Stack>(module, "Stack", py::module_local())
        .def(py::init(&to_stack), "machines"_a)
        .def(
            "energy",
            [](const Stack& stack, const Matrix& visible, const Matrix& hidden, Index threads) {
                const RBM& top = stack[stack.depth() - 1];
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
                require_rows(rows, stack[0].visible_units());
                ThreadPool pool(threads);
                return stack[0].free_energy(pool, rows);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "up",
            [](const Stack& stack, Matrix rows, Index threads) {
                require_rows(rows, stack[0].visible_units());
                ThreadPool pool(threads);
                return stack.pass_up(pool, std::move(rows), stack.depth(), kKeepProbabilities);
            },
            "rows"_a, "threads"_a, WithoutGil())
        .def(
            "up_and_down",
            [](const Stack& stack, Matrix rows, Index threads) {
                require_rows(rows, stack[0].visible_units());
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
                const RBM& top = stack[stack.depth() - 1];
                RoundedRBM rounded(top.visible_units(), top.hidden_units());
                rounded.round_for_sampling(pool, top, 1 / temperature);
                return std::pair(rounded.up().bits, rounded.up().step);
            },
            "temperature"_a);
}

}  // namespace rbm::bindings
