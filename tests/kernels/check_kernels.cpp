// Checks each tuned kernel against a plain reference at awkward sizes, and runs every method and
// sampler on several threads. It needs no Python, so it runs under emulators and sanitizers.
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <stdexcept>

#include "compute/nearest_rows.hpp"
#include "images/local_threshold.hpp"
#include "likelihood/annealing.hpp"
#include "likelihood/enumeration.hpp"
#include "sampling/held_chains.hpp"
#include "sampling/stack_sampler.hpp"
#include "text/row_parser.hpp"
#include "text/row_printer.hpp"
#include "training/stacked_rbm.hpp"

namespace {

using namespace rbm;
using Doubles = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Size {
    Index visible, hidden, rows;
};
constexpr Size kSizes[] = {{1, 1, 1},     {7, 9, 3},      {64, 64, 6},
                           {63, 65, 129}, {257, 255, 13}, {530, 33, 140}};

int passed = 0;
int failed = 0;
std::mt19937_64 generator(1);

void expect(bool holds, const char* what, Size size) {
    ++(holds ? passed : failed);
    if (!holds)
        std::printf("FAILED: %s at %td x %td, %td rows\n", what, size.visible, size.hidden,
                    size.rows);
}

Matrix uniform(Index rows, Index columns, float low, float high) {
    std::uniform_real_distribution<float> draw(low, high);
    return Matrix::NullaryExpr(rows, columns, [&] { return draw(generator); });
}

BitRows random_states(Index rows, Index width, float density) {
    BitRows states(rows, width);
    states.pack((uniform(rows, width, 0, 1).array() < density).cast<float>().matrix());
    return states;
}

RBM random_machine(Size size, float scale) {
    return {uniform(size.visible, size.hidden, -scale, scale), uniform(1, size.visible, -1, 1),
            uniform(1, size.hidden, -1, 1)};
}

Doubles plain_product(const Matrix& left, const Matrix& right) {
    Doubles out = Doubles::Zero(left.rows(), right.cols());
    for (Index i = 0; i < left.rows(); ++i) {
        for (Index k = 0; k < left.cols(); ++k) {
            for (Index j = 0; j < right.cols(); ++j) out(i, j) += double{left(i, k)} * right(k, j);
        }
    }
    return out;
}

Doubles plain_fields(const Matrix& given, const Matrix& weights, const RowVector& bias) {
    return plain_product(given, weights).rowwise() + bias.cast<double>();
}

Doubles plain_sigmoid(const Doubles& fields) {
    return fields.unaryExpr([](double x) { return 1 / (1 + std::exp(-x)); });
}

bool near(const Matrix& found, const Doubles& expected, double tolerance) {
    return ((found.cast<double>() - expected).array().abs() <= tolerance).all();
}

void check_dense_engine(ThreadPool& pool, Size size) {
    const RBM rbm = random_machine(size, 0.3F);
    Matrix visible = uniform(size.rows, size.visible, 0, 1);
    Matrix hidden(size.rows, size.hidden);
    expect(near(product(pool, visible, rbm.weights), plain_product(visible, rbm.weights), 1e-4),
           "Eigen's product", size);
    rbm.sample_hidden(pool, visible, hidden, kKeepProbabilities, 2);
    expect(
        near(hidden, plain_sigmoid(plain_fields(visible, rbm.weights, rbm.hidden_bias) / 2), 1e-5),
        "the dense pass up", size);
    rbm.sample_visible(pool, visible, hidden, kKeepProbabilities);
    expect(
        near(visible,
             plain_sigmoid(plain_fields(hidden, rbm.weights.transpose(), rbm.visible_bias)), 1e-5),
        "the dense pass down", size);
}

// The fields must follow any change of states, to within the float error of the last step.
void check_local_fields(const Couplings& couplings, const Matrix& weights, const RowVector& bias,
                        Size size) {
    const Matrix rounded = (weights.array() * (1 / couplings.step)).rint() * couplings.step;
    LocalFields fields(couplings.sources, couplings.targets, size.rows);
    fields.attach(couplings, {0, size.rows});
    Matrix found(size.rows, round_up(couplings.targets, kWordBits));
    BitRows states;
    for (const float density : {0.5F, 1.0F, 0.0F, 0.05F}) {
        states = random_states(size.rows, couplings.sources, density);
        fields.follow(states, [&](Index chain, Index word, const auto& field) {
            for (Index i = 0; i < kWordBits; i += simd::kLanes)
                simd::store(&found(chain, word * kWordBits + i), field(i));
        });
        expect(near(found.leftCols(couplings.targets),
                    plain_fields(states.as_matrix(), rounded, bias), 2e-5),
               "local fields", size);
    }
    states.flip(0, couplings.sources - 1);
    fields.follow_flip(0, couplings.sources - 1);
    const double last = plain_fields(states.as_matrix(), rounded, bias)(0, couplings.targets - 1);
    expect(std::abs(fields.field(0, couplings.targets - 1) - last) < 2e-5, "a single flip", size);
}

void check_flip_engine(ThreadPool& pool, Size size) {
    const RBM rbm = random_machine(size, 0.3F);
    RoundedRBM rounded(rbm);
    for (const auto& [beta, bits] : {std::pair(1.0F, 16), std::pair(1e9F, 32)}) {
        rounded.round_for_sampling(pool, rbm, beta);
        expect(rounded.up().bits == bits, "the choice of integers", size);
        check_local_fields(rounded.up(), rbm.weights, rbm.hidden_bias, size);
        check_local_fields(rounded.down(), rbm.weights.transpose(), rbm.visible_bias, size);
    }
}

// By Hoeffding's inequality a correct rate is outside the bound less than once in 10^9 times.
void check_draws() {
    constexpr int kDraws = 100000;
    const Matrix fields = uniform(1, kWordBits, -4, 4);
    VectorStream stream{Key(generator())};
    BitRows states(kDraws, kWordBits);
    for (int i = 0; i < kDraws; ++i) {
        states[i][0] =
            draw_word([&](Index unit) { return simd::load(fields.data() + unit); }, 0.5F, stream);
    }
    const double bound = std::sqrt(std::log(2e9 * kWordBits) / (2 * kDraws));
    expect(
        near(states.as_matrix().colwise().mean(), plain_sigmoid(fields.cast<double>() / 2), bound),
        "draws", {kWordBits, 1, kDraws});
}

void check_gradient(Size size) {
    const Matrix data = random_states(size.rows, size.visible, 0.5F).as_matrix();
    const Recipe recipe{Method::kPcd, 2, size.rows, size.rows + 3, 1, {{size.hidden, 1, 0, 0}}};
    std::vector<std::uint8_t> packed(size.rows * ceil_div(size.visible, 8));
    for (Index i = 0; i < data.size(); ++i) {
        const Index unit = i % size.visible;
        packed[i / size.visible * ceil_div(size.visible, 8) + unit / 8] |= static_cast<int>(data(i))
                                                                           << (unit % 8);
    }
    StackedRBM run({size.rows, size.visible, packed.data(), nullptr, false}, recipe, {}, 3);
    run.unsupervised_train(1);
    TrainingState& state = run.state();
    const auto correlation = [&](const Matrix& v) -> Doubles {
        const Matrix p =
            plain_sigmoid(plain_fields(v, state.machine().weights, state.machine().hidden_bias))
                .cast<float>();
        return plain_product((v.rowwise() - state.visible_offsets).transpose(), p.array() - 0.5F) /
               v.rows();
    };
    const Doubles expected = correlation(data) - correlation(state.chains.visible.as_matrix());
    // The mean square is now a thousandth of the gradient's.
    expect(near((1000 * state.mean_squares.weights).cwiseSqrt(), expected.cwiseAbs(), 2e-4),
           "the gradient", size);
}

// Trains a stack and samples it with each sampler.
Matrix whole_run(const Matrix& levels, bool redraw, Method method, Index threads, Size size) {
    const Recipe recipe{method,    2, size.rows / 2 + 1,
                        size.rows, 1, {{size.hidden, 3, 0.01F, 0.01F}, {5, 3, 0.01F, 0}}};
    StackedRBM run({size.rows, size.visible, nullptr, levels.data(), redraw}, recipe, {}, threads);
    while (!run.finished()) run.unsupervised_train(2);
    Matrix sum = Matrix::Zero(size.rows, size.visible);
    for (const auto kind : {SamplerKind::kGibbs, SamplerKind::kRandomScan, SamplerKind::kMeanField,
                            SamplerKind::kTempering}) {
        StackSampler sampler(
            run.state().stack,
            {kind, 0.8F, std::vector<double>(size.hidden + 5, 1), 20, run.state().base_rates[1]}, 1,
            threads);
        sampler.start(levels, 0);
        sampler.advance(2);
        sum += sampler.probabilities(0) + sampler.states(0);
        sum.col(0) += sampler.trace(1).energies.transpose();
    }
    HeldChains chains(run.state().stack, 1, threads);
    std::vector<Index> numbers(size.rows);
    std::iota(numbers.begin(), numbers.end(), 0);
    chains.start(levels, (levels.array() < 0.3F).cast<float>(), numbers);
    chains.advance(2, true);
    sum += chains.means() + chains.states();
    ThreadPool pool(threads);
    sum.col(0) += run.state().stack[0].free_energy(pool, levels).transpose();
    Annealing annealing(run.state().stack[0], run.state().base_rates[0], 0.5F, size.rows, threads);
    annealing.start(levels, 0, Key(1));
    annealing.advance({0.5F, 1});
    sum.col(0) += (annealing.log_weights() + annealing.unrounding()).cast<float>();
    const RBM& top = run.state().stack[1];
    Enumeration enumeration(top, threads);
    sum(0, 0) += static_cast<float>(enumeration.log_sums({0, 1})[0]);
    const BitRows& states = annealing.chains().visible;
    sum(0, 0) += static_cast<float>(NearestRows(states, threads).distances(states)[0][1]);
    return sum;
}

// Trains a stack on rows of which a third have no label, fine-tunes it, and runs chains on it.
Matrix labelled_run(const Matrix& levels, Tuning tuning, Method method, Index threads, Size size) {
    constexpr Index kClasses = 67;
    std::vector<Label> labels(size.rows);
    for (Index row = 0; row < size.rows; ++row) {
        labels[row] = row % 3 == 2 ? kNoLabel : static_cast<Label>(row % kClasses);
    }
    Recipe recipe{method, 2, size.rows / 2 + 1, size.rows, 1, {{size.hidden, 2, 0.01F, 0}}};
    recipe.machines.push_back({size.visible, 2, 0.01F, 0});
    recipe.transposed = true;
    recipe.classes = kClasses;
    recipe.label_weight = 3;
    recipe.tuning = tuning;
    recipe.tuning_stage = {0, 3, 0.01F, 0};
    recipe.dropout = {0.2F, 0.3F, 0.5F};
    StackedRBM run({size.rows, size.visible, nullptr, levels.data(), true, nullptr, labels.data()},
                   recipe, {}, threads);
    while (!run.finished()) run.unsupervised_train(2);
    const TrainingState& state = run.state();
    Matrix sum = Matrix::Zero(size.rows, size.visible);
    for (const auto* layers : {&state.recognition, &state.generative, &state.classifier}) {
        for (const TunedLayer& layer : *layers) sum(0, 0) += layer.weights.sum();
    }
    for (const auto kind : {SamplerKind::kGibbs, SamplerKind::kRandomScan, SamplerKind::kMeanField,
                            SamplerKind::kTempering}) {
        const std::vector<double> sites(size.hidden + 1 + size.visible, 1);
        StackSampler sampler(state.stack, {kind, 0.8F, sites, 20, state.base_rates[1]}, 1, threads);
        sampler.start(levels, 0);
        sampler.advance(2);
        sum += sampler.states(0);
    }
    HeldChains chains(state.stack, 1, threads);
    std::vector<Index> numbers(size.rows);
    std::iota(numbers.begin(), numbers.end(), 0);
    chains.start(levels, (levels.array() < 0.3F).cast<float>(), numbers);
    chains.advance(2, true);
    return sum + chains.means();
}

// The same for weighted rows with gaps, of every kind of unit and a label.
Matrix mixed_run(Tuning tuning, Method method, Index threads, Size size) {
    const Index first = size.visible;
    const Index width = first + 70 + size.hidden;
    const UnitGroups groups{
        {{first, 3}, {first + 3, 67}}, {first + 70, size.hidden}, RowVector::Ones(size.hidden)};
    Matrix levels = Matrix::Constant(size.rows, width, 0.3F);
    groups.draw(levels, Key(1));
    Matrix gapped = levels;
    gapped.row(0).tail(67 + size.hidden).setConstant(std::numeric_limits<float>::quiet_NaN());
    const std::vector<Label> labels(size.rows, 1);
    const std::vector<float> weights(size.rows, 0.5F);
    Recipe recipe{method, 2, size.rows / 2 + 1, size.rows, 1, {{5, 2, 0.01F, 0}}};
    if (tuning == Tuning::kUpDown) recipe.machines.push_back({3, 2, 0.01F, 0});
    recipe.classes = 2;
    recipe.tuning = tuning;
    recipe.tuning_stage = {0, 2, 0.01F, 0};
    recipe.dropout = {0.2F, 0.3F};
    StackedRBM run({size.rows, width, nullptr, gapped.data(), false, nullptr, labels.data(),
                    weights.data(), true, groups},
                   recipe, {}, threads);
    while (!run.finished()) run.unsupervised_train(2);
    const RBM& rbm = run.state().stack[0];
    const RowVector& rates = run.state().base_rates[0];
    Matrix sum = Matrix::Zero(size.rows, width);
    for (const auto kind :
         {SamplerKind::kGibbs, SamplerKind::kRandomScan, SamplerKind::kTempering}) {
        const std::vector<double> sites(rbm.visible_sites() + 5, 1);
        StackSampler sampler(Stack({rbm}), {kind, 0.8F, sites, 200, rates}, 1, threads);
        sampler.start(levels, 0);
        sampler.advance(2);
        sum += sampler.states(0) + sampler.probabilities(0);
    }
    sum(0, 0) += static_cast<float>(Enumeration(rbm, threads).log_sums({0, 1})[0]);
    expect(sum.allFinite(), "a mixed machine", size);
    return sum;
}

// An update that is given up, while other threads are in the middle of it, leaves no trace.
void check_interruption(Size size) {
    const Matrix levels = uniform(size.rows, size.visible, 0, 1);
    for (const Method method : {Method::kPcd, Method::kTempering, Method::kMeanField}) {
        const Recipe recipe{method, 3, size.rows, size.rows, 1, {{size.hidden, 2, 0.01F, 0}}};
        const Dataset data{size.rows, size.visible, nullptr, levels.data(), true};
        Team team;
        team.check = [first = true]() mutable {
            if (std::exchange(first, false)) throw std::runtime_error("stop");
        };
        StackedRBM calm(data, recipe, {}, 1);
        StackedRBM disturbed(data, recipe, {}, 3, team);
        calm.unsupervised_train(2);
        try {
            disturbed.unsupervised_train(2);
        } catch (const std::runtime_error&) {
            disturbed.unsupervised_train(2);
        }
        expect(calm.state().machine().weights == disturbed.state().machine().weights,
               "an interrupted update", size);
    }
}

void check_threads(Size size) {
    const Matrix levels = uniform(size.rows, size.visible, 0, 1);
    for (const Method method :
         {Method::kPcd, Method::kCd, Method::kTempering, Method::kMeanField}) {
        for (const bool redraw : {false, true}) {
            expect(whole_run(levels, redraw, method, 1, size) ==
                       whole_run(levels, redraw, method, 5, size),
                   "the same bytes on five threads", size);
        }
    }
    for (const auto& [tuning, method] :
         {std::pair(Tuning::kUpDown, Method::kCd), std::pair(Tuning::kBackprop, Method::kPcd)}) {
        expect(labelled_run(levels, tuning, method, 1, size) ==
                   labelled_run(levels, tuning, method, 5, size),
               "fine-tuning on five threads", size);
    }
    for (const auto& [tuning, method] : {std::pair(Tuning::kUpDown, Method::kCd),
                                         std::pair(Tuning::kBackprop, Method::kTempering)}) {
        expect(mixed_run(tuning, method, 1, size) == mixed_run(tuning, method, 5, size),
               "mixed units on five threads", size);
    }
}

// The first block is made far slower than the others, which drives the sizes to their extremes.
void check_blocks(Size size) {
    ChainBlocks blocks(size.rows, 3);
    std::vector<Index> sizes(blocks.count());
    bool partitioned = true;
    for (int round = 0; round < 8; ++round) {
        Index next = 0;
        for (Index number = 0; number < blocks.count(); ++number) {
            blocks.run(number, size.rows, [&](Range block) {
                partitioned &= block.first == next && block.count <= blocks.capacity();
                next += sizes[number] = block.count;
                if (number == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
            });
        }
        partitioned &= next == size.rows;
        blocks.resize();
    }
    expect(partitioned, "blocks that hold each chain once", size);
    if (size.rows > 100) expect(sizes[0] < size.rows / 3, "fewer chains for a slow block", size);
}

// With k = 0, Niblack's rule compares a pixel with its window's mean, so a chessboard stays as it
// is.
void check_local_threshold(Size size) {
    std::vector<std::uint16_t> board(size.visible * size.hidden);
    std::vector<std::uint8_t> expected(board.size());
    for (Index i = 0; i < size.visible * size.hidden; ++i) {
        expected[i] = (i / size.hidden + i % size.hidden) % 2;
        board[i] = expected[i] * kWhite;
    }
    for (const Index window : {Index{3}, kLargestWindow}) {
        std::vector<std::uint8_t> found(board.size());
        LocalThreshold(size.visible, size.hidden, LocalRule::kNiblack, window, 0)
            .apply(board.data(), found.data());
        expect(found == expected, "Niblack on a chessboard", size);
    }
}

void check_printing_and_parsing(Size size) {
    const Matrix numbers = uniform(size.rows, size.visible, -9, 9).array().pow(19);
    std::vector<Index> columns(size.visible);
    std::iota(columns.begin(), columns.end(), 0);
    const RowParser parser({{',', false, 1000},
                            size.visible,
                            columns,
                            {},
                            {Spelling::kNumber, Spelling::kDoubtfulPoint},
                            {},
                            false});
    const ParsedRows rows =
        parser.parse(print_numbers(numbers.data(), size.rows, size.visible), 1, true);
    const auto close = [](double read, float x) {
        return std::abs(read - x) <= 5.1e-7 * std::abs(x);
    };
    expect(std::equal(rows.values.begin(), rows.values.end(), numbers.data(),
                      numbers.data() + numbers.size(), close),
           "numbers printed and parsed", size);
}

// Each text has memory of its exact size, so that a sanitizer sees any step past either end.
void check_parsing_noise() {
    constexpr std::string_view kLetters = "0011\"\",,;  \t\n\n\r#%/.e-+?yN\x1A\xC2\xA0\xEF\xBB\xBF";
    bool sound = true;
    for (int round = 0; round < 200'000; ++round) {
        std::vector<char> text(generator() % 24);
        for (char& letter : text) letter = kLetters[generator() % kLetters.size()];
        const Dialect dialect{",; \t"[round % 4], round % 5 == 0, 4};
        const RowParser parser(
            {dialect, 2, {1}, {0}, {Spelling::kMissing, Spelling::kNumber}, {"y", "N"}, false});
        const ParsedRows rows = parser.parse({text.data(), text.size()}, 1, round % 3 == 0);
        sound &= rows.values.size() == rows.lines.size() &&
                 rows.identifiers.size() == rows.lines.size() &&
                 rows.bytes_read <= static_cast<Index>(text.size());
    }
    expect(sound, "parsing noise", {});
}

}  // namespace

// Given the name of an instruction set, it only says whether this processor runs that.
int main(int count, char** arguments) {
    constexpr int kSkipped = 77;
    const auto sets = simd::instruction_sets();
    if (count > 1) return std::count(sets.begin(), sets.end(), arguments[1]) > 0 ? 0 : kSkipped;
    fix_cache_sizes();
    ThreadPool pool(3);
    check_draws();
    check_parsing_noise();
    for (const Size size : kSizes) {
        check_dense_engine(pool, size);
        check_flip_engine(pool, size);
        check_gradient(size);
        check_threads(size);
        check_interruption(size);
        check_blocks(size);
        check_local_threshold(size);
        check_printing_and_parsing(size);
    }
    std::printf("%d passed, %d failed\n", passed, failed);
    return failed == 0 ? 0 : 1;
}
