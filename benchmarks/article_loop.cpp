// The yardstick: the first article's training loop as plain Eigen, with no tuning.
// Usage: article_loop ROWS.bin ROW_COUNT EPOCHS SIZE SIZE [SIZE...]
// ROWS.bin holds one byte, 0 or 1, for each unit. Prints the share of units that one pass up and
// down the first machine gets wrong, so that the result can be compared with rbm's.
#include <Eigen/Core>
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr Index kBatch = 125;
constexpr int kSweeps = 13;
constexpr float kRate = 0.02F;
constexpr float kDecay = 1e-4F;

std::mt19937 generator(std::random_device{}());

void activate(MatrixXf& fields, bool draw) {
    std::uniform_real_distribution<float> uniform;
    fields = (1 + (-fields.array()).exp()).inverse();
    if (draw) fields = fields.unaryExpr([&](float p) { return float(uniform(generator) < p); });
}

// Patterns are columns.
struct Machine {
    Machine(Index visible, Index hidden) : a(VectorXf::Zero(visible)), b(VectorXf::Zero(hidden)) {
        std::normal_distribution<float> normal(0, 0.008F);
        w = MatrixXf::NullaryExpr(visible, hidden, [&] { return normal(generator); });
    }

    void up(const MatrixXf& v, MatrixXf& h, bool draw) const {
        h.noalias() = w.transpose() * v;
        h.colwise() += b;
        activate(h, draw);
    }

    void down(const MatrixXf& h, MatrixXf& v, bool draw) const {
        v.noalias() = w * h;
        v.colwise() += a;
        activate(v, draw);
    }

    void train(const MatrixXf& data, int epochs) {
        std::vector<Index> order(data.cols());
        std::iota(order.begin(), order.end(), 0);
        MatrixXf v_plus(data.rows(), kBatch), h_plus, v_minus, h_minus;
        for (int epoch = 0; epoch < epochs; ++epoch) {
            std::shuffle(order.begin(), order.end(), generator);
            for (Index first = 0; first + kBatch <= data.cols(); first += kBatch) {
                for (Index i = 0; i < kBatch; ++i) v_plus.col(i) = data.col(order[first + i]);
                up(v_plus, h_plus, true);
                down(h_plus, v_minus, false);
                for (int sweep = 0; sweep <= kSweeps; ++sweep) {
                    up(v_minus, h_minus, false);
                    down(h_minus, v_minus, sweep == kSweeps);
                }
                w.noalias() += kRate / kBatch * v_plus * h_plus.transpose();
                w.noalias() -= kRate / kBatch * v_minus * h_minus.transpose();
                w *= 1 - kRate * kDecay;
                a += kRate * (v_plus - v_minus).rowwise().mean();
                b += kRate * (h_plus - h_minus).rowwise().mean();
            }
        }
    }

    MatrixXf w;
    VectorXf a, b;
};

}  // namespace

int main(int argc, char** argv) {
    if (argc < 6) return 2;
    Eigen::Matrix<char, Eigen::Dynamic, Eigen::Dynamic> bytes(std::stol(argv[4]),
                                                              std::stol(argv[2]));
    if (!std::ifstream(argv[1], std::ios::binary).read(bytes.data(), bytes.size())) return 1;

    MatrixXf data = bytes.cast<float>();
    for (int argument = 5; argument < argc; ++argument) {
        Machine machine(data.rows(), std::stol(argv[argument]));
        machine.train(data, std::stoi(argv[3]));
        MatrixXf hidden;
        machine.up(data, hidden, false);
        if (argument == 5) {
            const MatrixXf some = data.leftCols(kBatch * 4);
            MatrixXf again;
            machine.down(hidden.leftCols(some.cols()), again, false);
            std::printf("%f\n", (again.array().round() - some.array()).abs().mean());
        }
        data.swap(hidden);
    }
}
