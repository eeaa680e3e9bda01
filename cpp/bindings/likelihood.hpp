#pragma once

#include "bindings/arrays.hpp"
#include "likelihood/annealing.hpp"
#include "likelihood/enumeration.hpp"

namespace rbm::bindings {

inline void bind_likelihood(py::module_& module) {
    py::class_<Enumeration>(module, "Enumeration", py::module_local())
        .def(py::init([](MachineArrays machine, Index threads) {
                 const RBM rbm = to_machine(std::move(machine));
                 require(Enumeration::states(rbm) < 0x1p62, "there are too many states to number");
                 return std::make_unique<Enumeration>(rbm, threads);
             }),
             "machine"_a, "threads"_a)
        .def_property_readonly("parts", &Enumeration::parts)
        .def(
            "log_sums",
            [](Enumeration& enumeration, Index first, Index count) {
                return enumeration.log_sums({first, count});
            },
            "first"_a, "count"_a, WithoutGil());

    py::class_<Annealing>(module, "Annealing", py::module_local())
        .def(py::init([](MachineArrays machine, const RowVector& base_rates, float bend,
                         Index chains, Index threads, ShareNumbers share) {
                 RBM rbm = to_machine(std::move(machine));
                 require(base_rates.size() == rbm.visible_units() && chains > 0,
                         "the rates do not fit the machine");
                 return std::make_unique<Annealing>(std::move(rbm), base_rates, bend, chains,
                                                    threads, to_share(share));
             }),
             "machine"_a, "base_rates"_a, "bend"_a, "chains"_a, "threads"_a, "share"_a = kAlone)
        .def(
            "start",
            [](Annealing& annealing, const Matrix& rows, float beta, std::uint64_t seed,
               Index number) {
                require_rows(rows, annealing.chains().visible.width());
                require(rows.rows() == annealing.chains().count(), "each chain needs a row");
                annealing.start(rows, beta, Key(seed) / Purpose::kAnnealing / number);
            },
            "rows"_a, "beta"_a, "seed"_a, "number"_a, WithoutGil())
        .def("advance", &Annealing::advance, "betas"_a, WithoutGil())
        .def("log_weights", &Annealing::log_weights, py::return_value_policy::copy)
        .def("unrounding", &Annealing::unrounding, WithoutGil());
}

}  // namespace rbm::bindings
