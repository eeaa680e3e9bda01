// How chains are shared out between threads. Results do not depend on the blocks.
//
// A block goes through the weights together, so it should be large, but its fields and lists must
// share the cache with them. That leaves a thread one block or a few, and cores differ in speed:
// some are efficiency cores, and some have a busy neighbour. So the blocks are timed, and their
// sizes move towards those with which all would end together.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "compute/index.hpp"

namespace rbm {

class ChainBlocks {
public:
    // The blocks cover this rank's share of the chains.
    ChainBlocks(Index most_chains, Index threads, Share share = {})
        : share_(share),
          most_chains_(std::max<Index>(share.of(most_chains).count, 1)),
          blocks_(std::min(most_chains_, threads * ceil_div(most_chains_, threads * kUsualSize))) {
        resize();
    }

    [[nodiscard]] Index count() const { return static_cast<Index>(blocks_.size()); }

    // No block is larger.
    [[nodiscard]] Index capacity() const {
        return std::min(most_chains_, kMostUneven * ceil_div(most_chains_, count()) + 1);
    }

    // Calls work(range) on block `number` of the first `chains` chains, unless that is empty.
    // Different blocks may run at the same time.
    template <class Work>
    void run(Index number, Index chains, const Work& work) {
        Block& block = blocks_[number];
        const Range own = share_.of(chains);
        const auto edge = [&](double part) {
            return own.first + std::lround(part * static_cast<double>(own.count));
        };
        const Index first = number == 0 ? own.first : edge(blocks_[number - 1].end);
        const Index size = edge(block.end) - first;
        if (size == 0) return;
        const auto started = std::chrono::steady_clock::now();
        work(Range{first, size});
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
        const double speed = static_cast<double>(size) / std::max(taken.count(), 1e-9);
        block.speed += (block.speed == 0 ? 1 : kSmoothing) * (speed - block.speed);
    }

    // The new share may be up to twice as long as the first.
    void move_to(Share share) { share_ = share; }
    [[nodiscard]] Index capacity_when_moved() const { return 4 * (capacity() + 1); }

    // Follows the speeds measured so far. Call it between rounds.
    void resize() {
        double fastest = 1;
        for (const Block& block : blocks_) fastest = std::max(fastest, block.speed);
        double total = 0;
        for (Block& block : blocks_) {
            block.end = total += std::max(block.speed, fastest / kMostUneven);
        }
        for (Block& block : blocks_) block.end /= total;
    }

private:
    static constexpr Index kUsualSize = 128;
    static constexpr Index kMostUneven = 2;  // the largest block over the smallest
    static constexpr double kSmoothing = 0.5;

    struct Block {
        double end = 0;    // as a share of the chains
        double speed = 0;  // chains a second
    };

    Share share_;
    Index most_chains_;
    std::vector<Block> blocks_;
};

}  // namespace rbm
