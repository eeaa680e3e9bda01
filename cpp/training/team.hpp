// What a training run needs of the process around it: the other ranks, and word that it must stop.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <utility>

#include "compute/index.hpp"

namespace rbm {

struct Team {
    Index ranks = 1;

    // This rank's share of the next update's chains: never over twice an even one.
    std::function<Share()> new_share;

    // Given `count` rows of `bytes` each, of which this rank has made its share, fills in the rest.
    // Every rank must have the same checksum. May throw.
    std::function<void(void* rows, Index count, Index bytes, std::uint32_t checksum)> exchange;

    // Throws if the run is to stop. It is called from the thread that called the core.
    std::function<void()> check;
};

// Lets every thread give up a long update soon after Team::check throws.
class Interruption {
public:
    explicit Interruption(const Team& team) : team_(team) {}

    bool pending(Index worker) {
        if (worker == 0 && team_.check && !pending_ && Clock::now() > next_check_) {
            try {
                team_.check();
            } catch (...) {
                cause_ = std::current_exception();
                pending_ = true;
            }
            next_check_ = Clock::now() + kInterval;
        }
        return pending_;
    }

    // Call it once the threads are done.
    void throw_if_pending() {
        if (pending_.exchange(false)) std::rethrow_exception(std::exchange(cause_, nullptr));
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds kInterval{50};

    const Team& team_;
    Clock::time_point next_check_;
    std::atomic<bool> pending_{false};
    std::exception_ptr cause_;
};

}  // namespace rbm
