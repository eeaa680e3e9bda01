// Threads that share out numbered tasks.
//
// The caller works too and waits only for tasks that were taken, so a thread that has lost its core
// holds up one task at most. Worker w prefers tasks w, w + size(), ..., so that from one call to
// the next a task finds its memory in the same core's cache. Idle threads yield and soon sleep,
// which leaves the core to the other programs of a pipeline. A pool belongs to one run and nothing
// is global, so fork is safe.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "compute/index.hpp"
#include "compute/simd/processor.hpp"

namespace rbm {

class ThreadPool {
public:
    explicit ThreadPool(Index threads) : queues_(std::max<Index>(threads, 1)) {
        try {
            for (Index worker = 1; worker < threads; ++worker) {
                threads_.emplace_back([this, worker] { serve(worker); });
            }
        } catch (...) {
            stop();
            throw;
        }
    }

    ~ThreadPool() { stop(); }
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    [[nodiscard]] Index size() const { return static_cast<Index>(queues_.size()); }

    // Calls run(task, worker) for each task, and returns when all are done. `worker` picks scratch
    // memory; a result must never depend on it. `run` must not throw.
    template <class Run>
    void for_each(Index tasks, const Run& run) {
        job_ = {tasks, &run, [](const void* closure, Index task, Index worker) {
                    (*static_cast<const Run*>(closure))(task, worker);
                }};
        for (Index worker = 0; worker < size(); ++worker) queues_[worker].next = worker;
        unfinished_ = tasks;
        unclaimed_ = tasks;
        if (tasks > 1) posted_.notify();
        work(0);
        finished_.wait([this] { return unfinished_ == 0; });
    }

    // One value from make() for each worker.
    template <class Make>
    [[nodiscard]] auto per_worker(Make make) const {
        std::vector<decltype(make())> values;
        values.reserve(size());
        for (Index worker = 0; worker < size(); ++worker) values.push_back(make());
        return values;
    }

private:
    // A condition on atomic variables that threads can wait for.
    class Event {
    public:
        template <class Ready>
        void wait(Ready ready) {
            if (ready()) return;
            const auto deadline = std::chrono::steady_clock::now() + kPatience;
            do {
                std::this_thread::yield();
                if (ready()) return;
            } while (std::chrono::steady_clock::now() < deadline);
            std::unique_lock lock(mutex_);
            ++sleepers_;
            wake_.wait(lock, ready);
            --sleepers_;
        }

        void notify() {
            if (sleepers_ == 0) return;
            // Taking the lock waits for a sleeper that is between its last look and its sleep.
            mutex_.lock();
            mutex_.unlock();
            wake_.notify_all();
        }

    private:
        // Covers the gaps within an update: waking a sleeping core costs more than most of them.
        static constexpr std::chrono::milliseconds kPatience{1};
        std::mutex mutex_;
        std::condition_variable wake_;
        std::atomic<int> sleepers_{0};
    };

    struct Job {
        Index tasks;
        const void* closure;
        void (*call)(const void* closure, Index task, Index worker);
    };

    struct alignas(64) Queue {
        std::atomic<Index> next{0};
    };

    // From the worker's own queue, else from another's. Its claim means that one has a task left.
    Index next_task(Index worker) {
        for (Index owner = worker;; owner = (owner + 1) % size()) {
            const Index task = queues_[owner].next.fetch_add(size());
            if (task < job_.tasks) return task;
        }
    }

    void work(Index worker) {
        [[maybe_unused]] const simd::FlushSubnormals flush;
        for (Index left = unclaimed_; left > 0;) {
            if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
            // The job cannot change while a claimed task is unfinished.
            job_.call(job_.closure, next_task(worker), worker);
            if (--unfinished_ == 0) finished_.notify();
            left = unclaimed_;
        }
    }

    void serve(Index worker) {
        while (!stopping_) {
            posted_.wait([this] { return unclaimed_ > 0 || stopping_; });
            work(worker);
        }
    }

    void stop() {
        stopping_ = true;
        posted_.notify();
        for (auto& thread : threads_) thread.join();
    }

    Job job_{};
    std::vector<Queue> queues_;
    std::atomic<Index> unclaimed_{0};
    std::atomic<Index> unfinished_{0};
    std::atomic<bool> stopping_{false};
    Event posted_;
    Event finished_;
    std::vector<std::thread> threads_;
};

}  // namespace rbm
