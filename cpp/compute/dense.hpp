// Eigen matrices, and the one function through which Eigen multiplies them.
//
// Products are cut into tiles that depend on the sizes alone. Eigen then packs each tile on the
// stack, and the order of every sum is the same whatever the threads and the processor's caches.
#pragma once

#include <Eigen/Core>

#include "compute/index.hpp"
#include "compute/thread_pool.hpp"

namespace rbm {

// A batch has one pattern a row. In memory that is the article's one pattern a column.
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowVector = Eigen::Matrix<float, 1, Eigen::Dynamic>;
using MatrixView = Eigen::Ref<Matrix>;
using ConstMatrixView = Eigen::Ref<const Matrix>;

constexpr Index kTileRows = 128;
constexpr Index kTileColumns = 64;
constexpr Index kTileDepth = 248;
static_assert(kTileRows * kTileDepth * sizeof(float) < EIGEN_STACK_ALLOCATION_LIMIT);

// Call once, before any product. Eigen cuts products by these sizes; they leave a tile whole.
inline void fix_cache_sizes() { Eigen::setCpuCacheSizes(1 << 18, 1 << 21, 1 << 23); }

// out += scale * left * right, on the calling thread.
template <class Left, class Right>
void add_product(MatrixView out, float scale, const Left& left, const Right& right) {
    const Index layers = ceil_div(left.cols(), kTileDepth);
    for (Index i = 0; i < ceil_div(out.rows(), kTileRows); ++i) {
        const Range rows = fixed_share(out.rows(), kTileRows, i);
        for (Index j = 0; j < ceil_div(out.cols(), kTileColumns); ++j) {
            const Range columns = fixed_share(out.cols(), kTileColumns, j);
            for (Index k = 0; k < layers; ++k) {
                const Range depth = even_share(left.cols(), layers, k);
                out.block(rows.first, columns.first, rows.count, columns.count).noalias() +=
                    scale * left.block(rows.first, depth.first, rows.count, depth.count) *
                    right.block(depth.first, columns.first, depth.count, columns.count);
            }
        }
    }
}

// Shares out the tiles of a matrix: calls visit(tile, rows, columns) once for each.
template <class Visit>
void for_each_tile(ThreadPool& pool, MatrixView matrix, const Visit& visit) {
    const Index across = ceil_div(matrix.cols(), kTileColumns);
    pool.for_each(ceil_div(matrix.rows(), kTileRows) * across, [&](Index task, Index /*worker*/) {
        const Range rows = fixed_share(matrix.rows(), kTileRows, task / across);
        const Range columns = fixed_share(matrix.cols(), kTileColumns, task % across);
        visit(MatrixView(matrix.block(rows.first, columns.first, rows.count, columns.count)), rows,
              columns);
    });
}

// left * right, on all the threads.
inline Matrix product(ThreadPool& pool, const ConstMatrixView& left, const ConstMatrixView& right) {
    Matrix out = Matrix::Zero(left.rows(), right.cols());
    for_each_tile(pool, out, [&](const MatrixView& tile, Range rows, Range columns) {
        add_product(tile, 1, left.middleRows(rows.first, rows.count),
                    right.middleCols(columns.first, columns.count));
    });
    return out;
}

}  // namespace rbm
