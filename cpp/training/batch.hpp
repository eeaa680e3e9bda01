// One mini-batch, as bits for the flip engine or as values for the dense one.
#pragma once

#include <vector>

#include "compute/bit_rows.hpp"
#include "compute/random.hpp"

namespace rbm {

// The number of a row's class.
using Label = std::int32_t;
constexpr Label kNoLabel = -1;

struct Batch {
    // The units of a label stay off; `labels` holds it.
    Batch(Index capacity, Index width)
        : bits(capacity, width), buffer(Matrix::Zero(capacity, width)), labels(capacity) {}

    // Makes it stand for the same rows as another.
    void follow(const Batch& other) {
        size = other.size;
        modelled = other.modelled;
        first_taught = other.first_taught;
        labels = other.labels;
    }

    MatrixView values() { return buffer.topRows(size); }

    // Makes values() hold the rows.
    void unpack() {
        if (binary) bits.unpack(values());
        binary = false;
    }

    // Sets `bits` to states drawn from the values, which stay as they are.
    void draw_bits(Key key) {
        for (Index row = 0; row < size; ++row) {
            VectorStream stream(key / row);
            bits.set_row(row, &buffer(row, 0),
                         [&](simd::Floats p) { return simd::less(stream.uniform(), p); });
        }
    }

    // Replaces the values by states drawn from them.
    void draw(Key key) {
        draw_bits(key);
        binary = true;
    }

    Index size = 0;
    Index modelled = 0;      // the first rows, which are a fair sample of the data
    Index first_taught = 0;  // from here on, rows are a fair sample of those with a label
    bool binary = true;      // whether `bits` or values() holds the rows
    BitRows bits;
    Matrix buffer;
    std::vector<Label> labels;
};

}  // namespace rbm
