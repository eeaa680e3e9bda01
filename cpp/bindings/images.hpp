#pragma once

#include "bindings/arrays.hpp"
#include "images/local_threshold.hpp"

namespace rbm::bindings {

inline void bind_images(py::module_& module) {
    py::enum_<LocalRule>(module, "LocalRule", py::module_local())
        .value("NIBLACK", LocalRule::kNiblack)
        .value("SAUVOLA", LocalRule::kSauvola);

    module.def(
        "local_threshold",
        [](const Array<std::uint16_t>& images, LocalRule rule, Index window, double k) {
            require(images.ndim() == 3 && images.size() > 0, "expected (images, height, width)");
            require(window > 0 && window % 2 == 1 && window <= kLargestWindow, "bad window");
            Array<std::uint8_t> states({images.shape(0), images.shape(1), images.shape(2)});
            LocalThreshold threshold(images.shape(1), images.shape(2), rule, window, k);
            for (Index i = 0; i < images.shape(0); ++i)
                threshold.apply(images.data(i), states.mutable_data(i));
            return states;
        },
        "images"_a.noconvert(), "rule"_a, "window"_a, "k"_a);
}

}  // namespace rbm::bindings
