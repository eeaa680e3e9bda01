#pragma once

#include "bindings/arrays.hpp"
#include "compute/nearest_rows.hpp"

namespace rbm::bindings {

inline BitRows to_bit_rows(const Array<std::uint8_t>& packed) {
    require(packed.ndim() == 2 && packed.size() > 0, "there are no rows");
    BitRows bits(packed.shape(0), 8 * packed.shape(1));
    for (Index row = 0; row < bits.rows(); ++row) {
        std::memcpy(bits[row], packed.data(row), packed.shape(1));
    }
    return bits;
}

inline void bind_nearest(py::module_& module) {
    py::class_<NearestRows>(module, "NearestRows", py::module_local())
        .def(py::init([](const Array<std::uint8_t>& packed, Index threads) {
                 return std::make_unique<NearestRows>(to_bit_rows(packed), threads);
             }),
             "packed"_a.noconvert(), "threads"_a)
        .def(
            "distances",
            [](NearestRows& search, const Array<std::uint8_t>& packed) {
                const BitRows queries = to_bit_rows(packed);
                require(queries.width() == search.width(), "the rows differ in width");
                const py::gil_scoped_release released;
                return search.distances(queries);
            },
            "packed"_a.noconvert());
}

}  // namespace rbm::bindings
