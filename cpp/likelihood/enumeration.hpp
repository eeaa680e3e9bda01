// The exact partition function: a sum over every state of the layer that has fewer, with the other
// layer summed out.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "model/rbm.hpp"

namespace rbm {

class Enumeration {
public:
    // Of the layer that has fewer.
    static double states(const RBM& rbm) {
        return std::min(visible_states(rbm), std::exp2(rbm.hidden_units()));
    }

    Enumeration(const RBM& rbm, Index threads) : pool_(threads) {
        if (visible_states(rbm) <= std::exp2(rbm.hidden_units())) {
            count_visible(rbm);
        } else {
            count_hidden(rbm);
        }
        Index states_per_part = 1;
        for (const Range digit : digits_) {
            if (states_per_part < kStatesPerPart) {
                states_per_part *= digit.count + 1;
                ++free_digits_;
            } else {
                parts_ *= digit.count + 1;
            }
        }
        fields_ = pool_.per_worker([&] { return Matrix(free_digits_ + 1, weights_.cols()); });
    }

    // A part is the states that share all but their first digits.
    [[nodiscard]] Index parts() const { return parts_; }

    // The logarithm of each of these parts' sums.
    Eigen::VectorXd log_sums(Range parts) {
        Eigen::VectorXd logs(parts.count);
        pool_.for_each(parts.count, [&](Index task, Index worker) {
            Matrix& fields = fields_[worker];
            fields.row(free_digits_) = first_fields_;
            double own = first_bias_;
            Index rest = parts.first + task;
            for (auto digit = digits_.begin() + free_digits_; digit < digits_.end(); ++digit) {
                const Index value = rest % (digit->count + 1);
                rest /= digit->count + 1;
                if (value == 0) continue;
                fields.row(free_digits_) += weights_.row(digit->first + value - 1);
                own += biases_[digit->first + value - 1];
            }
            LogSum sum;
            visit(fields, free_digits_, own, sum);
            logs[task] = sum.largest + std::log(sum.scaled);
        });
        return logs;
    }

private:
    static constexpr Index kStatesPerPart = 1024;

    // A sum of exponentials, as exp(largest) * scaled.
    struct LogSum {
        double largest = std::numeric_limits<double>::lowest();
        double scaled = 0;

        void add(double term) {
            if (term > largest) scaled *= std::exp(std::exchange(largest, term) - term);
            scaled += std::exp(term - largest);
        }
    };

    static double visible_states(const RBM& rbm) {
        const UnitGroups groups = rbm.visible_groups();
        if (groups.gaussians.count > 0) return std::numeric_limits<double>::infinity();
        double states = std::exp2(groups.binary(rbm.visible_units()));
        for (const Range site : groups.sites) states *= static_cast<double>(site.count);
        return states;
    }

    void count_hidden(const RBM& rbm) {
        weights_ = rbm.weights.transpose();
        biases_ = rbm.hidden_bias;
        first_fields_ = rbm.visible_bias;
        others_ = rbm.visible_groups();
        first_bias_ = log_volume(others_.precisions);
        for (Index unit = 0; unit < rbm.hidden_units(); ++unit) digits_.push_back({unit, 1});
    }

    // A site's first unit is on in the first state, and its others are changes from that.
    void count_visible(const RBM& rbm) {
        weights_ = rbm.weights;
        biases_ = rbm.visible_bias;
        first_fields_ = rbm.hidden_bias;
        const UnitGroups groups = rbm.visible_groups();
        for (Index unit = 0; unit < groups.binary(rbm.visible_units()); ++unit) {
            digits_.push_back({unit, 1});
        }
        for (const Range site : groups.sites) {
            first_fields_ += rbm.weights.row(site.first);
            first_bias_ += rbm.visible_bias[site.first];
            weights_.middleRows(site.first, site.count).rowwise() -= rbm.weights.row(site.first);
            biases_.segment(site.first, site.count).array() -= rbm.visible_bias[site.first];
            digits_.push_back({site.first + 1, site.count - 1});
        }
    }

    // Adds the state whose fields are in row `row`, and all that differ from it only in some digits
    // below `row`, which are 0 in it. Each takes one addition of weights, and no error builds up.
    // NOLINTNEXTLINE(misc-no-recursion)
    void visit(Matrix& fields, Index row, double own, LogSum& sum) const {
        sum.add(own + others_.log_sum(&fields(row, 0), fields.cols()));
        for (Index digit = 0; digit < row; ++digit) {
            const Range units = digits_[digit];
            for (Index unit = units.first; unit < units.first + units.count; ++unit) {
                fields.row(digit) = fields.row(row) + weights_.row(unit);
                visit(fields, digit, own + biases_[unit], sum);
            }
        }
    }

    ThreadPool pool_;
    // A digit is 0, or else adds the weights and the bias of one of its units.
    std::vector<Range> digits_;
    Matrix weights_;
    RowVector biases_;
    RowVector first_fields_;  // where all are 0
    double first_bias_ = 0;
    UnitGroups others_;  // of the layer that is summed out
    Index free_digits_ = 0;
    Index parts_ = 1;
    std::vector<Matrix> fields_;  // one for each worker
};

}  // namespace rbm
