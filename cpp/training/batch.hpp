// One mini-batch, as bits for the flip engine or as values in [0, 1] for the dense one.
#pragma once

#include "compute/bit_rows.hpp"
#include "compute/random.hpp"

namespace rbm {

struct Batch {
    Batch(Index capacity, Index width) : bits(capacity, width), buffer(capacity, width) {}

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
    bool binary = true;  // whether `bits` or values() holds the rows
    BitRows bits;
    Matrix buffer;
};

}  // namespace rbm
