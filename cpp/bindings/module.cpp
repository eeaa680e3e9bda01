// The one translation unit. It is compiled once for each instruction set, as RBM_MODULE.
#include "bindings/images.hpp"
#include "bindings/likelihood.hpp"
#include "bindings/model.hpp"
#include "bindings/nearest.hpp"
#include "bindings/random.hpp"
#include "bindings/sampling.hpp"
#include "bindings/text.hpp"
#include "bindings/training.hpp"

PYBIND11_MODULE(RBM_MODULE, module) {
    rbm::fix_cache_sizes();
    module.def("instruction_sets", &rbm::simd::instruction_sets);
    rbm::bindings::bind_images(module);
    rbm::bindings::bind_likelihood(module);
    rbm::bindings::bind_model(module);
    rbm::bindings::bind_nearest(module);
    rbm::bindings::bind_printing(module);
    rbm::bindings::bind_reading(module);
    rbm::bindings::bind_random(module);
    rbm::bindings::bind_sampling(module);
    rbm::bindings::bind_training(module);
}
