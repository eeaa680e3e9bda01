// The shape that every way to train one machine has. A rule owns scratch memory, sized when it is
// made, so that an update allocates nothing; all that lasts is in the TrainingState.
#pragma once

#include "training/batch.hpp"
#include "training/state.hpp"

namespace rbm {

class LearningRule {
public:
    LearningRule() = default;
    LearningRule(const LearningRule&) = delete;
    LearningRule& operator=(const LearningRule&) = delete;
    virtual ~LearningRule() = default;

    // Sets the part of the state that belongs to the machine in training to where it starts.
    virtual void initialise(TrainingState& state) = 0;

    // After that, fits the state to a machine that was put there trained, given a batch of its
    // data.
    virtual void take_over(TrainingState& /*state*/, Batch& /*batch*/) {}

    // One step of contrastive divergence on one batch. If the Team throws, the state is left fit to
    // make the same step again.
    virtual void train_cd(TrainingState& state, Batch& batch) = 0;
};

inline void draw_initial_weights(ThreadPool& pool, Matrix& weights, double deviation, Key key) {
    pool.for_each(weights.rows(), [&](Index row, Index /*worker*/) {
        ScalarStream stream(key / row);
        for (Index column = 0; column < weights.cols(); column += 2) {
            const auto [first, second] = stream.normal_pair();
            weights(row, column) = static_cast<float>(deviation * first);
            if (column + 1 == weights.cols()) break;
            weights(row, column + 1) = static_cast<float>(deviation * second);
        }
    });
}

}  // namespace rbm
