// Times the shipped kernels on one core, each in turn with a bare loop that measures the limit
// that binds it. Sizes are those of the faces' first machine. Prints a table.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "training/gibbs_rule.hpp"

namespace {

using namespace rbm;

constexpr Index kVisible = 4096;
constexpr Index kHidden = 529;
constexpr Index kRows = 125;

// Stops the compiler from dropping the work on this memory, or moving it out of a loop.
void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

template <class Work>
double seconds(const Work& work) {
    const auto started = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

// Each callable does its work and returns the amount. The fastest of many tries is the least
// disturbed.
template <class Kernel, class Limit>
void report(const char* name, const Kernel& kernel, const char* bound, const Limit& limit,
            const char* unit) {
    double rates[2] = {};
    for (int attempt = 0; attempt < 200; ++attempt) {
        double amount = 0;
        const double first = seconds([&] { amount = kernel(); });
        rates[0] = std::max(rates[0], amount / first / 1e9);
        const double second = seconds([&] { amount = limit(); });
        rates[1] = std::max(rates[1], amount / second / 1e9);
    }
    std::printf("| %s | %.0f %s | %s | %.0f %s | **%.0f%%** |\n", name, rates[0], unit, bound,
                rates[1], unit, 100 * rates[0] / rates[1]);
}

// Over 4 KiB and with no arithmetic: on Zen 4 a longer stretch, or sums, fall short of the peak.
double first_level_loads() {
    static simd::Ints memory[4096 / simd::kBytes];
    for (int pass = 0; pass < 40000; ++pass) {
#pragma GCC unroll 32
        for (const volatile simd::Ints& vector : memory) {
            [[maybe_unused]] const simd::Ints loaded = vector;
        }
    }
    return 40000.0 * sizeof memory;
}

double multiply_adds() {
    static simd::Floats memory[14];
    keep(memory);
    simd::Floats sums[12];
    for (int j = 0; j < 12; ++j) sums[j] = memory[j];
    for (int pass = 0; pass < 500000; ++pass) {
#pragma GCC unroll 12
        for (auto& sum : sums) sum = sum * memory[12] + memory[13];
    }
    for (int j = 0; j < 12; ++j) memory[j] = sums[j];
    return 500000.0 * 12 * 2 * simd::kLanes;
}

void row_sums(ThreadPool& pool, const RBM& rbm, const char* name, double flips) {
    RoundedRBM rounded(rbm);
    rounded.round(pool, rbm);
    BitRows added(kRows, kVisible);
    BitRows subtracted(kRows, kVisible);
    ScalarStream stream(Key(1));
    double rows = 0;
    for (Index i = 0; i < kRows * kVisible; ++i) {
        if (stream.uniform() >= flips) continue;
        (stream.below(2) == 0 ? added : subtracted).flip(i / kVisible, i % kVisible);
        ++rows;
    }
    RowSums sums(kRows, kVisible);
    const Buffer fields(kRows * kPanelBytes);
    std::memset(fields.as<char>(), 0, kRows * kPanelBytes);
    const auto weights = rounded.up().weights<std::int16_t>();
    const auto kernel = [&] {
        sums.choose(kRows, kVisible, [&](Index sum, Index word) {
            return ChosenRows{added[sum][word], subtracted[sum][word]};
        });
        for (Index panel = 0; panel < weights.panels(); ++panel) {
            sums.accumulate(weights, panel, fields.as<std::int16_t>(), kWordBits);
        }
        return rows * kHidden * 2;
    };
    report(name, kernel, "Loads from the first-level cache", first_level_loads, "GB/s");
}

void dense_product(ThreadPool& pool, const RBM& rbm) {
    const Matrix visible = Matrix::Random(kRows, kVisible);
    Matrix hidden(kRows, kHidden);
    const auto kernel = [&] {
        rbm.map_into_hidden(pool, visible, hidden);
        return 2.0 * kRows * kVisible * kHidden;
    };
    report("A dense half-sweep", kernel, "Multiply-adds", multiply_adds, "GFLOP/s");
}

void rounding(ThreadPool& pool, const RBM& rbm) {
    RoundedRBM rounded(rbm);
    Matrix copy = rbm.weights;
    const double bytes = 8.0 * kVisible * kHidden;
    const auto kernel = [&] {
        rounded.round(pool, rbm);
        return bytes;
    };
    const auto limit = [&] {
        copy = rbm.weights;
        keep(copy.data());
        return bytes;
    };
    report("Rounding the weights", kernel, "Copying as many bytes", limit, "GB/s");
}

}  // namespace

int main() {
    fix_cache_sizes();
    ThreadPool pool(1);
    RBM rbm = RBM::zeros(kVisible, kHidden);
    draw_initial_weights(pool, rbm.weights, 0.05, Key(0));
    std::printf("| Kernel | Rate | Limit | Its rate | Share |\n|---|---|---|---|---|\n");
    row_sums(pool, rbm, "Sums of rows, 8% flipping", 0.08);
    row_sums(pool, rbm, "Sums of rows, 25% flipping", 0.25);
    row_sums(pool, rbm, "Sums of rows, 50% flipping", 0.5);
    dense_product(pool, rbm);
    rounding(pool, rbm);
}
