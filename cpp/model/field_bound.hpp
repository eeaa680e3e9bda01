// The largest sum of weights that any state could put into one unit's local field.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/bit_rows.hpp"

namespace rbm {

// A unit's extremes are the sum of its positive weights and the sum of its negative ones. The
// larger in size is (sum |w| + |sum w|) / 2.
class FieldBound {
public:
    FieldBound(Index visible, Index hidden)
        : sums_(words_for(visible), round_up(hidden, kWordBits)),
          magnitudes_(sums_.rows(), sums_.cols()),
          visible_extremes_(visible) {}

    // Takes in band number `band` of 64 rows. Different bands may be measured at the same time.
    void measure(const Matrix& weights, Index band) {
        float* sums = &sums_(band, 0);
        float* magnitudes = &magnitudes_(band, 0);
        sums_.row(band).setZero();
        magnitudes_.row(band).setZero();
        const Range rows = fixed_share(weights.rows(), kWordBits, band);
        for (Index row = rows.first; row < rows.first + rows.count; ++row) {
            const float* values = weights.row(row).data();
            simd::Floats sum{};
            simd::Floats magnitude{};
            simd::for_each_vector(weights.cols(), [&](Index column, Index lanes) {
                const simd::Floats w = simd::load_first(values + column, lanes);
                sum += w;
                magnitude += simd::abs(w);
                simd::store(sums + column, simd::load(sums + column) + w);
                simd::store(magnitudes + column, simd::load(magnitudes + column) + simd::abs(w));
            });
            visible_extremes_[row] = (simd::sum(magnitude) + std::abs(simd::sum(sum))) / 2;
        }
    }

    // The bound, once after every band is measured. Not finite if some weight is not.
    float finish() {
        for (Index band = 1; band < sums_.rows(); ++band) {
            sums_.row(0) += sums_.row(band);
            magnitudes_.row(0) += magnitudes_.row(band);
        }
        if (!visible_extremes_.allFinite()) return std::numeric_limits<float>::infinity();
        const float hidden = (magnitudes_.row(0) + sums_.row(0).cwiseAbs()).maxCoeff() / 2;
        return std::max(visible_extremes_.maxCoeff(), hidden);
    }

private:
    Matrix sums_;  // down the columns, one row for each band
    Matrix magnitudes_;
    RowVector visible_extremes_;
};

}  // namespace rbm
