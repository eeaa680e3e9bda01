// A deep belief network: machines in which each one's hidden layer is the next one's visible layer.
#pragma once

#include <utility>
#include <vector>

#include "model/rbm.hpp"

namespace rbm {

class Stack {
public:
    explicit Stack(std::vector<RBM> machines) : machines_(std::move(machines)) {}

    [[nodiscard]] Index depth() const { return static_cast<Index>(machines_.size()); }
    RBM& operator[](Index layer) { return machines_[layer]; }
    const RBM& operator[](Index layer) const { return machines_[layer]; }

    // Carries rows up through the first `layers` machines. With a key, each layer is drawn.
    [[nodiscard]] Matrix pass_up(ThreadPool& pool, Matrix rows, Index layers,
                                 std::optional<Key> draws) const {
        for (Index layer = 0; layer < layers; ++layer) {
            Matrix above(rows.rows(), machines_[layer].hidden_units());
            machines_[layer].sample_hidden(pool, rows, above, key_of(draws, layer));
            rows = std::move(above);
        }
        return rows;
    }

    // Carries rows down through the first `layers` machines, to the visible probabilities. With a
    // key, the layers on the way are drawn.
    [[nodiscard]] Matrix pass_down(ThreadPool& pool, Matrix rows, Index layers,
                                   std::optional<Key> draws) const {
        for (Index layer = layers - 1; layer >= 0; --layer) {
            Matrix below(rows.rows(), machines_[layer].visible_units());
            machines_[layer].sample_visible(pool, below, rows,
                                            layer > 0 ? key_of(draws, layer) : kKeepProbabilities);
            rows = std::move(below);
        }
        return rows;
    }

    // W0, W0 W1, ... up the stack. Column j of a product shows what unit j at
    // that depth prefers, in the linear approximation that leaves out the sigmoids.
    [[nodiscard]] std::vector<Matrix> deep_kernels(ThreadPool& pool) const {
        std::vector<Matrix> kernels{machines_[0].weights};
        for (Index layer = 1; layer < depth(); ++layer) {
            kernels.push_back(product(pool, kernels.back(), machines_[layer].weights));
        }
        return kernels;
    }

private:
    static std::optional<Key> key_of(std::optional<Key> draws, Index layer) {
        return draws ? std::optional(*draws / layer) : kKeepProbabilities;
    }

    std::vector<RBM> machines_;
};

}  // namespace rbm
