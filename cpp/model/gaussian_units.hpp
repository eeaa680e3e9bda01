// How a Gaussian unit answers its local field f. It adds precision * v^2 / 2 to the energy, so it
// is normal with the mean f / precision and the variance temperature / precision.
#pragma once

#include <cmath>

#include "compute/dense.hpp"
#include "compute/normal.hpp"
#include "compute/random.hpp"

namespace rbm {

inline simd::Floats draw_gaussians(simd::Floats means, simd::Floats variances,
                                   VectorStream& stream) {
    return means + simd::sqrt(variances) * normal_quantile(stream.uniform());
}

// What integrating units out adds to a log-probability, where their fields are 0.
inline double log_volume(const RowVector& precisions) {
    constexpr double kTwoPi = 6.283185307179586;
    double total = 0;
    for (const float precision : precisions) total += std::log(kTwoPi / precision) / 2;
    return total;
}

// What their fields add to that.
inline double integrated_out(const float* fields, const RowVector& precisions) {
    const auto own = RowVector::Map(fields, precisions.size()).array();
    return (own.square() / precisions.array()).cast<double>().sum() / 2;
}

}  // namespace rbm
