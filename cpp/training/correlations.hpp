// The gradient of the log-likelihood: the data's correlations less the chains'.
//
// With offsets mu and lambda (Montavon and Mueller 2012) and p = P(h = 1 | v), it is
//
//     G = < (v - mu)' (p - lambda) >_data - < (v - mu)' (p - lambda) >_chains.
//
// Each row's p is stored with its weight in that difference, q = p / rows or -p / chains. Because v
// is binary, row i of G is then the sum of q over the rows in which unit i is on, less
// mu_i sum(q) + (<v_i>_data - <v_i>_chains) lambda. Only grey levels and Gaussian units need a
// product.
#pragma once

#include <array>

#include "compute/row_sums.hpp"
#include "compute/simd/transpose.hpp"
#include "sampling/chains.hpp"
#include "training/batch.hpp"

namespace rbm {

// The gradient for a band of 64 visible units: one thread's scratch.
struct GradientBand {
    GradientBand(Index hidden, Index most_rows)
        : weights(kWordBits, round_up(hidden, kWordBits)),
          visible_bias(kWordBits),
          squares(kWordBits),
          rows_on(kWordBits, most_rows),
          sums(kWordBits, most_rows) {}

    Matrix weights;
    RowVector visible_bias;
    RowVector squares;  // of a Gaussian unit: the data's mean less the chains'
    BitRows rows_on;    // for each unit, the rows in which it is on
    RowSums sums;
};

// What a batch adds up to for the units of a label, whose states it does not hold.
struct LabelSums {
    Matrix products;    // of each unit with each hidden one
    RowVector visible;  // of each unit
};

class Correlations {
public:
    Correlations(const RBM& rbm, Index most_chains, Index largest_batch)
        : hidden_(rbm.hidden_units()),
          most_rows_(most_chains + largest_batch),
          memory_(Tiles<float>::bytes(most_rows_, hidden_)),
          weighted_(memory_.as<float>(), most_rows_, hidden_),
          data_mean_(round_up(hidden_, kWordBits)),
          difference_(data_mean_.size()),
          data_hidden_(largest_batch, hidden_),
          chain_hidden_(rbm.groups.gaussians.count > 0 ? most_chains : 0, data_mean_.size()) {
        weighted_.write_zero_rows();
    }

    [[nodiscard]] GradientBand make_band() const { return {hidden_, most_rows_}; }

    // Starts an update. The chains' rows are stored first, then the batch's.
    void begin(const Chains& chain_states, Index chains, const Batch& batch) {
        chain_states_ = &chain_states;
        chains_ = chains;
        batch_ = &batch;
    }

    // These two take 64 hidden fields of one row, as LocalFields::follow gives them.
    template <class Fields>
    void record_chain(Index chain, Index word, const Fields& fields) {
        record(chain, word, -1 / static_cast<float>(chains_),
               [&](Index i) { return sigmoid(fields(i)); });
    }

    template <class Fields>
    void record_data(Index row, Index word, const Fields& fields) {
        record(chains_ + row, word, data_weight(), [&](Index i) { return sigmoid(fields(i)); });
    }

    // For a batch with grey levels or labels, fill this with p and then call record_dense_data().
    MatrixView data_hidden() { return data_hidden_.topRows(batch_->size); }

    void record_dense_data(const LabelSums* label = nullptr) {
        label_ = label;
        for (Index row = 0; row < batch_->size; ++row) {
            for (Index word = 0; word < words_for(hidden_); ++word) {
                record(chains_ + row, word, data_weight(), [&](Index i) {
                    const Index unit = std::min(word * kWordBits + i, hidden_);
                    return simd::load_first(data_hidden_.row(row).data() + unit,
                                            std::min(simd::kLanes, hidden_ - unit));
                });
            }
        }
    }

    // Once every row is recorded, sums the hidden means.
    void sum_hidden(ThreadPool& pool) {
        constexpr Index kWidth = Tiles<float>::kPanelWidth;
        using PanelRow = Eigen::Matrix<float, 1, kWidth>;
        pool.for_each(weighted_.panels(), [&](Index panel, Index /*worker*/) {
            const auto sum_of = [&](Index first, Index end) {
                PanelRow sum = PanelRow::Zero();
                for (Index row = first; row < end; ++row) {
                    sum += PanelRow::Map(weighted_.at(row, panel * kWidth));
                }
                return sum;
            };
            const PanelRow data = sum_of(chains_, rows());
            data_mean_.segment<kWidth>(panel * kWidth) = data;
            difference_.segment<kWidth>(panel * kWidth) = data + sum_of(0, chains_);
            for (Index row = 0; row < std::min(chains_, chain_hidden_.rows()); ++row) {
                chain_hidden_.row(row).segment<kWidth>(panel * kWidth) =
                    PanelRow::Map(weighted_.at(row, panel * kWidth));
            }
        });
    }

    [[nodiscard]] auto hidden_data_mean() const { return data_mean_.head(hidden_); }
    [[nodiscard]] const RowVector& hidden_bias_gradient() const { return difference_; }

    // The gradient for visible units 64 * word onwards.
    void gradient(Index word, const RowVector& mu, const RowVector& lambda,
                  GradientBand& band) const {
        const Range units = fixed_share(mu.size(), kWordBits, word);
        transpose_states(word, band.rows_on);
        Word mostly_on = 0;
        const Index inputs = mu.size() - (label_ == nullptr ? 0 : label_->visible.size());
        for (Index i = 0; i < units.count; ++i) {
            const Index unit = units.first + i;
            const Index on_in_chains = count_on(band.rows_on[i], chains_);
            const Index on = count_on(band.rows_on[i], chains_ + batch_->modelled);
            float data_mean = static_cast<float>(on - on_in_chains) * data_weight();
            if (unit >= inputs) {
                data_mean = label_->visible[unit - inputs] * data_weight();
            } else if (!batch_->binary) {
                data_mean = batch_->buffer.col(unit).head(batch_->modelled).mean();
            }
            band.visible_bias[i] =
                data_mean - static_cast<float>(on_in_chains) / static_cast<float>(chains_);
            // For a unit that is mostly on, it is quicker to take the other rows from the total.
            const bool from_total = 2 * on > rows();
            mostly_on |= static_cast<Word>(from_total) << i;
            band.weights.row(i) = (static_cast<float>(from_total) - mu[unit]) * difference_;
            band.weights.row(i).head(hidden_) -= band.visible_bias[i] * lambda;
            if (unit < inputs) continue;
            band.weights.row(i).head(hidden_) +=
                data_weight() * label_->products.row(unit - inputs);
        }
        band.sums.choose(units.count, rows(), [&](Index i, Index part) {
            const Word on = band.rows_on[i][part];
            const bool from_total = ((mostly_on >> i) & 1) != 0;
            return from_total ? ChosenRows{0, ~on & valid_bits(rows(), part)} : ChosenRows{on, 0};
        });
        for (Index panel = 0; panel < ceil_div(hidden_, Tiles<float>::kPanelWidth); ++panel) {
            band.sums.accumulate(weighted_, panel,
                                 &band.weights(0, panel * Tiles<float>::kPanelWidth),
                                 band.weights.cols());
        }
        if (batch_->binary) return;
        add_product(band.weights.topLeftCorner(units.count, hidden_), data_weight(),
                    batch_->buffer.block(0, units.first, batch_->size, units.count).transpose(),
                    data_hidden_.topRows(batch_->size));
        add_real_chains(units, lambda, band);
    }

private:
    // So far the chains' Gaussian units have counted as off.
    void add_real_chains(Range units, const RowVector& lambda, GradientBand& band) const {
        const Range own = overlap(units, chain_states_->gaussians);
        if (own.count == 0) return;
        const auto states = chain_states_->real.block(0, own.first - chain_states_->gaussians.first,
                                                      chains_, own.count);
        const Index first = own.first - units.first;
        add_product(band.weights.block(first, 0, own.count, hidden_), 1, states.transpose(),
                    chain_hidden_.topLeftCorner(chains_, hidden_));
        for (Index i = 0; i < own.count; ++i) {
            const float mean = states.col(i).mean();
            band.visible_bias[first + i] -= mean;
            band.weights.row(first + i).head(hidden_) += mean * lambda;
            band.squares[first + i] =
                batch_->buffer.col(own.first + i).head(batch_->modelled).cwiseAbs2().mean() -
                states.col(i).cwiseAbs2().mean();
        }
    }

    [[nodiscard]] Index rows() const { return chains_ + batch_->size; }
    [[nodiscard]] float data_weight() const { return 1 / static_cast<float>(batch_->modelled); }

    template <class Probabilities>
    void record(Index row, Index word, float weight, const Probabilities& probabilities) {
        for (Index part = 0; part < kWordBits; part += Tiles<float>::kPanelWidth) {
            float* out = weighted_.at(row, word * kWordBits + part);
            for (Index i = 0; i < Tiles<float>::kPanelWidth; i += simd::kLanes) {
                simd::store(out + i, weight * probabilities(part + i));
            }
        }
    }

    // Grey rows count as all off here; a dense product adds their part.
    void transpose_states(Index word, BitRows& rows_on) const {
        const Index binary_rows = batch_->binary ? rows() : chains_;
        for (Index part = 0; part < words_for(rows()); ++part) {
            std::array<Word, kWordBits> block{};
            const Range share = fixed_share(binary_rows, kWordBits, part);
            for (Index i = 0; i < share.count; ++i) {
                const Index row = share.first + i;
                block[i] = row < chains_ ? chain_states_->visible[row][word]
                                         : batch_->bits[row - chains_][word];
            }
            simd::transpose_bits(block);
            for (Index i = 0; i < kWordBits; ++i) rows_on[i][part] = block[i];
        }
    }

    // In how many of the first rows a unit is on.
    static Index count_on(const Word* rows_on, Index rows) {
        Index count = 0;
        for (Index part = 0; part < words_for(rows); ++part) {
            count += __builtin_popcountll(rows_on[part] & valid_bits(rows, part));
        }
        return count;
    }

    Index hidden_;
    Index most_rows_;
    Buffer memory_;
    Tiles<float> weighted_;  // q
    RowVector data_mean_;
    RowVector difference_;  // sum(q)
    Matrix data_hidden_;
    Matrix chain_hidden_;  // the chains' q again, where there are Gaussian units
    const LabelSums* label_ = nullptr;
    const Chains* chain_states_ = nullptr;
    Index chains_ = 0;
    const Batch* batch_ = nullptr;
};

}  // namespace rbm
