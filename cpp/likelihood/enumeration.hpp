// The exact partition function: a sum over every visible state, with the hidden units summed out.
// Mirror a machine whose hidden layer is the smaller.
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
    Enumeration(RBM rbm, Index threads)
        : pool_(threads),
          rbm_(std::move(rbm)),
          free_units_(std::min(rbm_.visible_units(), kUnitsPerPart)),
          fields_(pool_.per_worker([&] { return Matrix(free_units_ + 1, rbm_.hidden_units()); })) {}

    // A part is the states that share all but their first units.
    [[nodiscard]] Index parts() const { return Index{1} << (rbm_.visible_units() - free_units_); }

    // The logarithm of each of these parts' sums.
    Eigen::VectorXd log_sums(Range parts) {
        Eigen::VectorXd logs(parts.count);
        pool_.for_each(parts.count, [&](Index task, Index worker) {
            Matrix& fields = fields_[worker];
            fields.row(free_units_) = rbm_.hidden_bias;
            double own = 0;
            for (Index unit = free_units_; unit < rbm_.visible_units(); ++unit) {
                if ((((parts.first + task) >> (unit - free_units_)) & 1) == 0) continue;
                fields.row(free_units_) += rbm_.weights.row(unit);
                own += rbm_.visible_bias[unit];
            }
            LogSum sum;
            visit(fields, free_units_, own, sum);
            logs[task] = sum.largest + std::log(sum.scaled);
        });
        return logs;
    }

private:
    static constexpr Index kUnitsPerPart = 10;

    // A sum of exponentials, as exp(largest) * scaled.
    struct LogSum {
        double largest = std::numeric_limits<double>::lowest();
        double scaled = 0;

        void add(double term) {
            if (term > largest) scaled *= std::exp(std::exchange(largest, term) - term);
            scaled += std::exp(term - largest);
        }
    };

    // Adds the state whose hidden fields are in row `row`, and all that differ from it only in
    // having some units below `row` on. Each takes one addition of weights, and no error builds up.
    // NOLINTNEXTLINE(misc-no-recursion)
    void visit(Matrix& fields, Index row, double own, LogSum& sum) const {
        sum.add(own + summed_out(&fields(row, 0), rbm_.hidden_units()));
        for (Index unit = 0; unit < row; ++unit) {
            fields.row(unit) = fields.row(row) + rbm_.weights.row(unit);
            visit(fields, unit, own + rbm_.visible_bias[unit], sum);
        }
    }

    ThreadPool pool_;
    RBM rbm_;
    Index free_units_;
    std::vector<Matrix> fields_;  // one for each worker
};

}  // namespace rbm
