#pragma once

#include "bindings/arrays.hpp"
#include "compute/nearest_rows.hpp"
#include "compute/similar_rows.hpp"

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

    py::class_<SimilarRows>(module, "SimilarRows", py::module_local())
        .def(py::init([](const Array<std::uint8_t>& codes, Index least, Index threads) {
                 require(codes.ndim() == 2 && codes.size() > 0 && least <= codes.shape(1),
                         "no rows can be so similar");
                 return std::make_unique<SimilarRows>(codes.data(), codes.shape(0), codes.shape(1),
                                                      least, threads);
             }),
             "codes"_a.noconvert(), "least"_a, "threads"_a)
        .def(
            "counts",
            [](SimilarRows& search, Index first, Index count) {
                require(first >= 0 && count >= 0 && first + count <= search.rows(),
                        "there is no such row");
                return search.counts({first, count});
            },
            "first"_a, "count"_a, WithoutGil())
        .def(
            "similar_to",
            [](SimilarRows& search, const std::vector<Index>& rows) {
                for (const Index row : rows) {
                    require(0 <= row && row < search.rows(), "there is no such row");
                }
                return search.similar_to(rows);
            },
            "rows"_a, WithoutGil());
}

}  // namespace rbm::bindings
