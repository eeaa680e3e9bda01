// A deep belief network: machines in which each one's hidden layer is the next one's visible layer.
// The top one may have a label besides, which the rows that go in and come out lack.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "model/label_posterior.hpp"

namespace rbm {

class Stack {
public:
    // Where fine-tuning has untied them, `generative` has the way down below the top machine.
    explicit Stack(std::vector<RBM> machines, std::vector<RBM> generative = {})
        : machines_(std::move(machines)), generative_(std::move(generative)) {}

    [[nodiscard]] Index depth() const { return static_cast<Index>(machines_.size()); }
    RBM& operator[](Index layer) { return machines_[layer]; }
    const RBM& operator[](Index layer) const { return machines_[layer]; }
    [[nodiscard]] const RBM& top() const { return machines_.back(); }
    [[nodiscard]] Index inputs() const { return machines_[0].inputs(); }

    [[nodiscard]] bool is_untied(Index layer) const {
        return layer < static_cast<Index>(generative_.size());
    }

    [[nodiscard]] const RBM& downward(Index layer) const {
        return is_untied(layer) ? generative_[layer] : machines_[layer];
    }

    // The most units that any layer has.
    [[nodiscard]] Index widest() const {
        Index units = 0;
        for (const RBM& rbm : machines_) {
            units = std::max({units, rbm.visible_units(), rbm.hidden_units()});
        }
        return units;
    }

    // The hidden probabilities of one machine given its inputs. A label is summed out.
    [[nodiscard]] Matrix above(ThreadPool& pool, const ConstMatrixView& rows, Index layer) const {
        const RBM& rbm = machines_[layer];
        Matrix hidden(rows.rows(), rbm.hidden_units());
        if (rbm.classes == 0) {
            rbm.map_into_hidden(pool, rows, hidden);
            return hidden;
        }
        LabelPosterior posterior(pool, rbm, rows.rows());
        posterior.infer(rows);
        posterior.mix(hidden);
        return hidden;
    }

    // The means of one machine's inputs given its hidden layer.
    [[nodiscard]] Matrix below(ThreadPool& pool, const ConstMatrixView& rows, Index layer) const {
        Matrix visible(rows.rows(), machines_[layer].inputs());
        downward(layer).sample_visible(pool, visible, rows, kKeepProbabilities);
        return visible;
    }

    // Carries rows up through the first `layers` machines. With a key, each layer is drawn.
    [[nodiscard]] Matrix pass_up(ThreadPool& pool, Matrix rows, Index layers,
                                 std::optional<Key> draws) const {
        for (Index layer = 0; layer < layers; ++layer) {
            rows = above(pool, rows, layer);
            if (draws) draw_states(rows, *draws / layer);
        }
        return rows;
    }

    // Carries rows down through the first `layers` machines, to the visible means. With a
    // key, the layers on the way are drawn.
    [[nodiscard]] Matrix pass_down(ThreadPool& pool, Matrix rows, Index layers,
                                   std::optional<Key> draws) const {
        for (Index layer = layers - 1; layer >= 0; --layer) {
            rows = below(pool, rows, layer);
            if (draws && layer > 0) draw_states(rows, *draws / layer);
        }
        return rows;
    }

    // The top machine's whole visible layer: the rows carried up to it, and then the probability of
    // each class given those. With a key, all of that is drawn.
    [[nodiscard]] Matrix pass_to_top(ThreadPool& pool, Matrix rows,
                                     std::optional<Key> draws) const {
        rows = pass_up(pool, std::move(rows), depth() - 1, draws);
        if (top().classes == 0) return rows;
        LabelPosterior posterior(pool, top(), rows.rows());
        posterior.infer(rows);
        Matrix whole(rows.rows(), top().visible_units());
        whole << rows, posterior.shares();
        if (draws) draw_sites(whole, top().label(), *draws);
        return whole;
    }

    // Of each row under the first machine, with any label summed out.
    [[nodiscard]] RowVector free_energy(ThreadPool& pool, const ConstMatrixView& rows) const {
        const RBM& rbm = machines_[0];
        if (rbm.classes == 0) return rbm.free_energy(pool, rows);
        LabelPosterior posterior(pool, rbm, rows.rows());
        posterior.infer(rows);
        RowVector energies(rows.rows());
        for (Index row = 0; row < rows.rows(); ++row) {
            energies[row] =
                static_cast<float>(rbm.visible_energy(rows, row) - posterior.log_sum(row));
        }
        return energies;
    }

    // W0, W0 W1, ... up the stack. Column j of a product shows what unit j at
    // that depth prefers, in the linear approximation that leaves out the sigmoids.
    [[nodiscard]] std::vector<Matrix> deep_kernels(ThreadPool& pool) const {
        const auto of_inputs = [](const RBM& rbm) { return rbm.weights.topRows(rbm.inputs()); };
        std::vector<Matrix> kernels{of_inputs(machines_[0])};
        for (Index layer = 1; layer < depth(); ++layer) {
            kernels.push_back(product(pool, kernels.back(), of_inputs(machines_[layer])));
        }
        return kernels;
    }

private:
    std::vector<RBM> machines_;
    std::vector<RBM> generative_;
};

}  // namespace rbm
