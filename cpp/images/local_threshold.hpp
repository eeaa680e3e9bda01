// Binarisation against the mean m and the standard deviation s of the window around each pixel.
//
//     Niblack:  on where x > m + k s
//     Sauvola:  on where x > m (1 + k (s / R - 1)), with R half of white
#pragma once

#include <cmath>

#include "images/window_sums.hpp"

namespace rbm {

constexpr std::int64_t kWhite = 65535;
// With this side, a window's sum of squares still fits in 63 bits twice over.
constexpr Index kLargestWindow = 32767;

enum class LocalRule : std::uint8_t { kNiblack, kSauvola };

class LocalThreshold {
public:
    LocalThreshold(Index height, Index width, LocalRule rule, Index window, double k)
        : sums_(height, width, window), rule_(rule), count_(window * window), k_(k) {}

    void apply(const std::uint16_t* image, std::uint8_t* states) {
        sums_.for_each(image, [&](Index pixel, const Moments& window) {
            states[pixel] = static_cast<std::uint8_t>(is_on(image[pixel], window));
        });
    }

private:
    [[nodiscard]] bool is_on(std::int64_t x, const Moments& window) const {
        // Moments about the pixel itself are exact, and give a variance that cannot go negative.
        const std::int64_t above = window.sum - count_ * x;
        const std::int64_t squares = window.squares - x * window.sum - x * above;
        const auto n = static_cast<double>(count_);
        const auto n_excess = static_cast<double>(above);  // n (m - x)
        const double n_s = std::sqrt(n * static_cast<double>(squares) - n_excess * n_excess);
        if (rule_ == LocalRule::kSauvola) {
            const double relative = n_s / (n * kWhite / 2);
            return n_excess + static_cast<double>(window.sum) * k_ * (relative - 1) < 0;
        }
        // In a flat window Niblack's threshold is the pixel itself, which would blacken a white
        // page. Such a pixel takes the nearer of black and white.
        return squares == 0 ? 2 * x > kWhite : n_excess + k_ * n_s < 0;
    }

    WindowSums sums_;
    LocalRule rule_;
    std::int64_t count_;
    double k_;
};

}  // namespace rbm
