// How a binary unit answers its local field: P(on) = sigmoid(field / temperature).
// Both engines come here for it; nothing else turns a field into a state.
#pragma once

#include <cmath>

#include "compute/bit_rows.hpp"
#include "compute/random.hpp"
#include "compute/sigmoid.hpp"

namespace rbm {

// Replaces local fields by probabilities, at inverse temperature beta.
inline void fields_to_probabilities(MatrixView fields, float beta) {
    for (Index row = 0; row < fields.rows(); ++row) {
        float* values = &fields(row, 0);
        simd::for_each_vector(fields.cols(), [&](Index unit, Index lanes) {
            const simd::Floats field = simd::load_first(values + unit, lanes);
            simd::store_first(values + unit, sigmoid(beta * field), lanes);
        });
    }
}

// The sum of log(1 + exp(field)) over some units: what summing them out adds to a log-probability.
// Each term is max(field, 0) + log(1 + exp(-|field|)), and one logarithm serves many terms.
inline double summed_out(const float* fields, Index units) {
    constexpr Index kRun = 32 * simd::kLanes;  // few enough factors of up to 2 not to overflow
    double total = 0;
    for (Index first = 0; first < units; first += kRun) {
        simd::Floats sum{};
        simd::Floats excess{};  // of each lane's product over 1, so that tiny terms are not lost
        simd::for_each_vector(std::min(kRun, units - first), [&](Index unit, Index lanes) {
            const simd::Floats field = simd::load_first(fields + first + unit, lanes);
            const simd::Floats small = exp_of_minus(simd::abs(field));
            sum += simd::max(field, simd::Floats{});
            excess += (lanes == simd::kLanes ? small : simd::where((1U << lanes) - 1, small)) *
                      (1 + excess);
        });
        double product = 1;
        for (Index lane = 0; lane < simd::kLanes; ++lane) {
            total += sum[lane];
            product *= 1.0 + excess[lane];
        }
        total += std::log(product);
    }
    return total;
}

// Replaces each value x by combine(u, x), where u is uniform. Row r uses key / (first_row + r).
template <class Combine>
void combine_with_uniform(MatrixView matrix, Key key, Index first_row, const Combine& combine) {
    for (Index row = 0; row < matrix.rows(); ++row) {
        VectorStream stream(key / (first_row + row));
        float* values = &matrix(row, 0);
        simd::for_each_vector(matrix.cols(), [&](Index unit, Index lanes) {
            const simd::Floats value = simd::load_first(values + unit, lanes);
            simd::store_first(values + unit, combine(stream.uniform(), value), lanes);
        });
    }
}

// Replaces probabilities by states drawn from them.
inline void draw_states(const MatrixView& probabilities, Key key) {
    combine_with_uniform(probabilities, key, 0, [](simd::Floats uniform, simd::Floats p) {
        return simd::to_floats((uniform < p) & 1);
    });
}

// Draws 64 units at once; fields(i) is the vector of local fields from the i-th on.
template <class Fields>
[[gnu::always_inline]] inline Word draw_word(const Fields& fields, float beta,
                                             VectorStream& stream) {
    VectorStream in_registers = stream;
    Word states = 0;
#pragma GCC unroll 16
    for (Index unit = 0; unit < kWordBits; unit += simd::kLanes) {
        states |= below_sigmoid(in_registers.uniform(), beta * fields(unit)) << unit;
    }
    stream = in_registers;
    return states;
}

// Draws one unit.
inline bool draw_unit(float field, float beta, ScalarStream& stream) {
    return stream.uniform() < sigmoid(simd::broadcast(beta * field))[0];
}

}  // namespace rbm
