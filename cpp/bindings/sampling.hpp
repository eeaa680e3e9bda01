#pragma once

#include "bindings/arrays.hpp"
#include "sampling/held_chains.hpp"
#include "sampling/stack_sampler.hpp"

namespace rbm::bindings {

inline void bind_sampling(py::module_& module) {
    py::enum_<SamplerKind>(module, "SamplerKind", py::module_local())
        .value("GIBBS", SamplerKind::kGibbs)
        .value("MEAN_FIELD", SamplerKind::kMeanField)
        .value("RANDOM_SCAN", SamplerKind::kRandomScan)
        .value("TEMPERING", SamplerKind::kTempering);

    py::class_<StackSampler>(module, "StackSampler", py::module_local())
        .def(py::init([](std::vector<MachineArrays> machines, SamplerKind kind, float temperature,
                         std::vector<double> site_weights, Index updates_per_step,
                         std::uint64_t seed, Index threads, RowVector base_rates) {
                 Stack stack = to_stack(std::move(machines));
                 const RBM& top = stack.top();
                 require(kind != SamplerKind::kRandomScan ||
                             static_cast<Index>(site_weights.size()) ==
                                 top.visible_sites() + top.hidden_units(),
                         "each site needs a weight");
                 require(
                     kind != SamplerKind::kTempering || base_rates.size() == top.visible_units(),
                     "each visible unit needs a base rate");
                 const SamplerSettings settings{kind, temperature, std::move(site_weights),
                                                updates_per_step, std::move(base_rates)};
                 return std::make_unique<StackSampler>(std::move(stack), settings, seed, threads);
             }),
             "machines"_a, "kind"_a, "temperature"_a, "site_weights"_a, "updates_per_step"_a,
             "seed"_a, "threads"_a, "base_rates"_a = RowVector())
        .def(
            "start",
            [](StackSampler& sampler, Matrix rows, Index batch, ShareNumbers share) {
                require(rows.rows() > 0 && rows.cols() == sampler.inputs(),
                        "the rows do not fit the stack");
                sampler.start(std::move(rows), batch, to_share(share));
            },
            "rows"_a, "batch"_a, "share"_a = kAlone, WithoutGil())
        .def_property_readonly("replicas",
                               [](const StackSampler& sampler) { return sampler.top().replicas(); })
        .def("advance", &StackSampler::advance, "steps"_a, WithoutGil())
        .def(
            "trace",
            [](StackSampler& sampler, Index steps) {
                Trace trace = sampler.trace(steps);
                return std::tuple(std::move(trace.energies), std::move(trace.sums),
                                  std::move(trace.squares));
            },
            "steps"_a, WithoutGil())
        .def("probabilities", &StackSampler::probabilities, "look"_a = 0, WithoutGil())
        .def("states", &StackSampler::states, "look"_a = 0, WithoutGil())
        .def("top_states", [](const StackSampler& sampler) {
            return std::pair(sampler.top().visible(), sampler.top().hidden());
        });

    py::class_<HeldChains>(module, "HeldChains", py::module_local())
        .def(py::init([](std::vector<MachineArrays> machines, std::uint64_t seed, Index threads) {
                 return std::make_unique<HeldChains>(to_stack(std::move(machines)), seed, threads);
             }),
             "machines"_a, "seed"_a, "threads"_a)
        .def(
            "start",
            [](HeldChains& chains, Matrix levels, const Matrix& held,
               const std::vector<Index>& numbers) {
                require(levels.rows() > 0 && levels.cols() == chains.inputs() &&
                            held.rows() == levels.rows() && held.cols() == levels.cols() &&
                            static_cast<Index>(numbers.size()) == levels.rows(),
                        "the rows do not fit the stack");
                chains.start(std::move(levels), held, numbers);
            },
            "levels"_a, "held"_a, "numbers"_a, WithoutGil())
        .def("advance", &HeldChains::advance, "steps"_a, "counted"_a, WithoutGil())
        .def("states", &HeldChains::states, WithoutGil())
        .def("means", &HeldChains::means, WithoutGil());
}

}  // namespace rbm::bindings
