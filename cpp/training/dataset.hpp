// The training rows, which the caller owns, and the shuffled batches that are drawn from them.
#pragma once

#include <numeric>
#include <vector>

#include "training/batch.hpp"

namespace rbm {

// Narrow, since an epoch's order is all the memory that a mapped data set takes.
using RowNumber = std::uint32_t;

struct Dataset {
    Index rows;
    Index width;
    const std::uint8_t* packed;  // eight units a byte, lowest bit first, each row in whole bytes
    const float* levels;         // in place of `packed`: values in [0, 1]
    bool redraw;                 // levels are probabilities, drawn from afresh at each visit
    const RowNumber* chosen = nullptr;  // where the rows are, if they are not all that is stored
};

// Fills `order` with a random permutation.
inline void draw_order(std::vector<RowNumber>& order, Key key) {
    ScalarStream stream(key);
    std::iota(order.begin(), order.end(), 0);
    for (auto i = static_cast<Index>(order.size()) - 1; i > 0; --i) {
        std::swap(order[i], order[stream.below(i + 1)]);
    }
}

// The batches of an epoch differ by at most one row, so no update rests on a few left-over rows.
class Shuffler {
public:
    Shuffler(const Dataset& data, Index batch_size, Key key)
        : data_(data), batches_(ceil_div(data.rows, batch_size)), key_(key), order_(data.rows) {}

    [[nodiscard]] Index batches_per_epoch() const { return batches_; }
    [[nodiscard]] Index largest_batch() const { return ceil_div(data_.rows, batches_); }

    // Batch number `update`, counted across epochs. It depends on nothing else but the keys.
    void gather(Index update, Key draws, Batch& batch) {
        if (update / batches_ != epoch_) {
            epoch_ = update / batches_;
            draw_order(order_, key_ / epoch_);
        }
        const Range share = even_share(data_.rows, batches_, update % batches_);
        batch.size = share.count;
        batch.binary = data_.packed != nullptr;
        const Index bytes = ceil_div(data_.width, 8);
        const Index last = batch.bits.words() - 1;
        for (Index i = 0; i < share.count; ++i) {
            const RowNumber number = order_[share.first + i];
            const Index row = data_.chosen == nullptr ? number : data_.chosen[number];
            if (batch.binary) {
                std::memcpy(batch.bits[i], data_.packed + row * bytes, bytes);
                batch.bits[i][last] &= valid_bits(data_.width, last);
            } else {
                std::copy_n(data_.levels + row * data_.width, data_.width, &batch.buffer(i, 0));
            }
        }
        if (!batch.binary && data_.redraw) batch.draw(draws);
    }

private:
    Dataset data_;
    Index batches_;
    Key key_;
    Index epoch_ = -1;
    std::vector<RowNumber> order_;
};

}  // namespace rbm
