// The training rows, which the caller owns, and the shuffled batches that are drawn from them.
#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "training/gap_filling.hpp"

namespace rbm {

// Narrow, since an epoch's order is all the memory that a mapped data set takes.
using RowNumber = std::uint32_t;

struct Dataset {
    Index rows;
    Index width;
    const std::uint8_t* packed;  // eight units a byte, lowest bit first, each row in whole bytes
    const float* levels;  // in place of `packed`: values in [0, 1], or those of Gaussian units
    bool redraw;          // levels are probabilities, drawn from afresh at each visit
    const RowNumber* chosen = nullptr;  // where the rows are, if they are not all that is stored
    const Label* labels = nullptr;      // of each stored row
    const float* weights = nullptr;     // of each stored row, if they differ
    bool has_gaps = false;              // whether some levels are NaN, for missing cells
    UnitGroups groups{};

    [[nodiscard]] Index stored_row(Index number) const {
        return chosen == nullptr ? number : chosen[number];
    }
};

// The rows of a data set that have a label.
class LabelledRows {
public:
    explicit LabelledRows(const Dataset& data) : data_(data) {
        for (Index number = 0; number < data.rows; ++number) {
            const Index row = data.stored_row(number);
            if (data.labels[row] != kNoLabel) chosen_.push_back(static_cast<RowNumber>(row));
        }
    }

    [[nodiscard]] Dataset rows() const {
        Dataset own = data_;
        own.rows = static_cast<Index>(chosen_.size());
        own.chosen = chosen_.data();
        return own;
    }

private:
    Dataset data_;
    std::vector<RowNumber> chosen_;
};

inline void shuffle(std::vector<RowNumber>& order, Key key) {
    ScalarStream stream(key);
    for (auto i = static_cast<Index>(order.size()) - 1; i > 0; --i) {
        std::swap(order[i], order[stream.below(i + 1)]);
    }
}

// Fills `order` with a random permutation.
inline void draw_order(std::vector<RowNumber>& order, Key key) {
    std::iota(order.begin(), order.end(), 0);
    shuffle(order, key);
}

// The same for weighted rows, by systematic resampling: each comes as often as its weight asks for,
// rounded up or down at random.
inline void draw_weighted_order(std::vector<RowNumber>& order, const Dataset& data, Key key) {
    const auto weight = [&](Index number) { return data.weights[data.stored_row(number)]; };
    double total = 0;
    for (Index number = 0; number < data.rows; ++number) total += weight(number);
    const double offset = ScalarStream(key / Purpose::kResampling).uniform();
    Index number = 0;
    double passed = weight(0);
    for (Index i = 0; i < data.rows; ++i) {
        const double point =
            (static_cast<double>(i) + offset) * total / static_cast<double>(data.rows);
        while (passed <= point && number + 1 < data.rows) passed += weight(++number);
        order[i] = static_cast<RowNumber>(number);
    }
    shuffle(order, key);
}

// The batches of an epoch differ by at most one row, so no update rests on a few left-over rows.
class Shuffler {
public:
    Shuffler(const Dataset& data, Index batch_size, Key key)
        : data_(data), batches_(ceil_div(data.rows, batch_size)), key_(key), order_(data.rows) {}

    [[nodiscard]] Index batches_per_epoch() const { return batches_; }
    [[nodiscard]] Index largest_batch() const { return ceil_div(data_.rows, batches_); }

    // Adds the rows of batch number `update`, counted across epochs. They depend on nothing else
    // but the key.
    void append(Index update, Batch& batch) {
        if (update / batches_ != epoch_) {
            epoch_ = update / batches_;
            if (data_.weights == nullptr) {
                draw_order(order_, key_ / epoch_);
            } else {
                draw_weighted_order(order_, data_, key_ / epoch_);
            }
        }
        const Range share = even_share(data_.rows, batches_, update % batches_);
        batch.binary = data_.packed != nullptr;
        const Index bytes = ceil_div(data_.width, 8);
        const Index last = words_for(data_.width) - 1;
        for (Index i = 0; i < share.count; ++i) {
            const Index row = data_.stored_row(order_[share.first + i]);
            const Index place = batch.size++;
            if (data_.labels != nullptr) batch.labels[place] = data_.labels[row];
            if (batch.binary) {
                std::memcpy(batch.bits[place], data_.packed + row * bytes, bytes);
                batch.bits[place][last] &= valid_bits(data_.width, last);
            } else {
                std::copy_n(data_.levels + row * data_.width, data_.width, &batch.buffer(place, 0));
            }
        }
    }

private:
    Dataset data_;
    Index batches_;
    Key key_;
    Index epoch_ = -1;
    std::vector<RowNumber> order_;
};

// The batches of one stage of a run.
class Batches {
public:
    // With `teaching`, they are for a machine with a label. Where only some rows have one, each
    // batch then gets a second batch of those, since it might have none of its own.
    // Missing cells are drawn from `first`, as it is at the time.
    Batches(ThreadPool& pool, const Dataset& data, const Recipe& recipe, const RBM& first,
            Index stage, bool teaching)
        : redraw_(data.redraw),
          draws_(Key(recipe.seed) / Purpose::kBatch / stage),
          all_(data, recipe.batch_size, Key(recipe.seed) / Purpose::kShuffle / stage) {
        if (data.has_gaps)
            filling_.emplace(pool, first, recipe, 2 * std::min(recipe.batch_size, data.rows));
        if (!teaching) return;
        const Dataset labelled = labelled_.emplace(data).rows();
        if (labelled.rows == data.rows) {
            labelled_.reset();
            return;
        }
        taught_.emplace(labelled, recipe.batch_size, Key(recipe.seed) / Purpose::kTeaching / stage);
    }

    [[nodiscard]] Index per_epoch() const { return all_.batches_per_epoch(); }

    [[nodiscard]] Index largest_batch() const {
        return all_.largest_batch() + (taught_ ? taught_->largest_batch() : 0);
    }

    // The key of the draws that make one level of a stack for this update. The data's is 0.
    [[nodiscard]] Key draws(Index update, Index level) const { return draws_ / update / level; }

    void gather(Index update, Batch& batch) {
        gather_with_gaps(update, batch);
        if (filling_) filling_->fill(batch, draws(update, 0));
        if (filling_ && redraw_) batch.draw(draws(update, 0));
    }

    void gather_with_gaps(Index update, Batch& batch) {
        batch.size = 0;
        all_.append(update, batch);
        batch.modelled = batch.size;
        batch.first_taught = taught_ ? batch.size : 0;
        if (taught_) taught_->append(update, batch);
        if (!batch.binary && redraw_ && !filling_) batch.draw(draws(update, 0));
    }

private:
    bool redraw_;
    Key draws_;
    Shuffler all_;
    std::optional<LabelledRows> labelled_;
    std::optional<Shuffler> taught_;
    std::optional<GapFilling> filling_;
};

}  // namespace rbm
