// The dense engine's hot kernel: a batch times the weights, or times their transpose.
//
// Eigen's product copies both factors into a layout of its own, which for a batch of about a
// hundred rows costs a quarter of the time. This one reads the batch where it lies and copies only
// the weights, a first-level cache's worth at a time, fetching the next lot while it multiplies.
#pragma once

#include <algorithm>

#include "compute/dense.hpp"
#include "compute/simd/simd.hpp"
#include "compute/simd/transpose.hpp"

namespace rbm {

// Some columns of the weights, or of their transpose.
struct WeightColumns {
    const Matrix& weights;
    bool transposed;
    Range columns;
};

class LayerProduct {
public:
    // out += batch * factor, for an `out` of at most kTileRows by kTileColumns.
    static void add(MatrixView out, const ConstMatrixView& batch, const WeightColumns& factor) {
        LayerProduct product;
        std::memset(product.sums_, 0, round_up(out.rows(), kRows) * sizeof product.sums_[0]);
        for (Index slab = 0; slab < ceil_div(batch.cols(), kDepth); ++slab) {
            const Range depth = fixed_share(batch.cols(), kDepth, slab);
            product.copy_slab(factor, depth);
            product.multiply_slab(batch, factor, depth,
                                  fixed_share(batch.cols(), kDepth, slab + 1));
        }
        out += Eigen::Map<Matrix>(product.sums_[0], out.rows(), kTileColumns).leftCols(out.cols());
    }

private:
    static constexpr Index kDepth = 128;
    // The block of sums that is held in registers: 24 of AVX-512's 32, and 12 of the others' 16.
    static constexpr Index kRows = 6;
    static constexpr Index kVectors = simd::kBytes == 64 ? 4 : 2;

    void copy_slab(const WeightColumns& factor, Range depth) {
        const auto& [weights, transposed, columns] = factor;
        if (columns.count < kTileColumns) std::memset(slab_, 0, sizeof slab_);
        if (!transposed) {
            for (Index k = 0; k < depth.count; ++k) {
                const float* row = &weights.coeffRef(depth.first + k, columns.first);
                simd::for_each_vector(columns.count, [&](Index j, Index lanes) {
                    simd::store(&slab_[k][j], simd::load_first(row + j, lanes));
                });
            }
            return;
        }
        constexpr Index kSide = simd::kBlockSide<float>;
        const float* corner = &weights.coeffRef(columns.first, depth.first);
        for (Index j = 0; j < columns.count; j += kSide) {
            const Index whole = j + kSide <= columns.count ? depth.count / kSide * kSide : 0;
            for (Index k = 0; k < whole; k += kSide) {
                simd::transpose_block(corner + j * weights.cols() + k, weights.cols(), &slab_[k][j],
                                      kTileColumns);
            }
            for (Index k = whole; k < depth.count; ++k) {
                for (Index i = j; i < std::min(j + kSide, columns.count); ++i) {
                    slab_[k][i] = corner[i * weights.cols() + k];
                }
            }
        }
    }

    void multiply_slab(const ConstMatrixView& batch, const WeightColumns& factor, Range depth,
                       Range next) {
        const Index blocks = ceil_div(batch.rows(), kRows);
        for (Index block = 0; block < blocks; ++block) {
            prefetch(factor, next, blocks, block);
            // Past the end of the batch, its last row stands in; those sums are not used.
            const float* rows[kRows];
            for (Index i = 0; i < kRows; ++i) {
                rows[i] =
                    &batch.coeffRef(std::min(block * kRows + i, batch.rows() - 1), depth.first);
            }
            for (Index j = 0; j < factor.columns.count; j += kVectors * simd::kLanes) {
                if (factor.columns.count - j > kVectors / 2 * simd::kLanes) {
                    multiply_block<kVectors>(rows, depth.count, block * kRows, j);
                } else {
                    multiply_block<kVectors / 2>(rows, depth.count, block * kRows, j);
                }
            }
        }
    }

    template <Index Vectors>
    void multiply_block(const float* const* rows, Index depth, Index first_row,
                        Index first_column) {
        simd::Floats sums[kRows * Vectors];
        const auto place = [&](Index n) {
            return &sums_[first_row + n / Vectors][first_column + n % Vectors * simd::kLanes];
        };
#pragma GCC unroll 24
        for (Index n = 0; n < kRows * Vectors; ++n) sums[n] = simd::load(place(n));
        for (Index k = 0; k < depth; ++k) {
#pragma GCC unroll 24
            for (Index n = 0; n < kRows * Vectors; ++n) {
                sums[n] += rows[n / Vectors][k] *
                           simd::load(&slab_[k][first_column + n % Vectors * simd::kLanes]);
            }
        }
#pragma GCC unroll 24
        for (Index n = 0; n < kRows * Vectors; ++n) simd::store(place(n), sums[n]);
    }

    // Fetches one of `parts` parts of a slab.
    [[gnu::always_inline]] static void prefetch(const WeightColumns& factor, Range depth,
                                                Index parts, Index part) {
        if (depth.count <= 0) return;
        const Range rows = factor.transposed ? factor.columns : depth;
        const Range along = factor.transposed ? depth : factor.columns;
        const Range share = even_share(rows.count, parts, part);
        for (Index i = share.first; i < share.first + share.count; ++i) {
            const float* row = &factor.weights.coeffRef(rows.first + i, along.first);
            for (Index j = 0; j < along.count; j += 16) __builtin_prefetch(row + j, 0, 2);
            __builtin_prefetch(row + along.count - 1, 0, 2);
        }
    }

    alignas(64) float slab_[kDepth][kTileColumns];
    alignas(64) float sums_[round_up(kTileRows, kRows)][kTileColumns];
};

// What gives one layer its local fields: weights, perhaps transposed, and a bias.
struct FieldSource {
    const Matrix& weights;
    const RowVector& bias;
    bool transposed;
};

// Fills `layer` with local fields, and calls use(tile) on each tile while it is in the cache. Units
// past the last column of `given` count as off.
template <class Use>
void for_each_field_tile(ThreadPool& pool, const ConstMatrixView& given, const FieldSource& source,
                         const MatrixView& layer, const Use& use) {
    for_each_tile(pool, layer, [&](MatrixView fields, Range rows, Range units) {
        fields.rowwise() = source.bias.segment(units.first, units.count);
        LayerProduct::add(fields, given.middleRows(rows.first, rows.count),
                          {source.weights, source.transposed, units});
        use(fields);
    });
}

}  // namespace rbm
