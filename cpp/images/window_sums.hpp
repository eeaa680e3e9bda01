// Exact sums over a square window around each pixel, at a cost that does not depend on the window.
// Beyond its border the image is mirrored without repeating the edge, as in scikit-image.
#pragma once

#include <cstdint>
#include <vector>

#include "compute/index.hpp"

namespace rbm {

// Of pixel values and of their squares.
struct Moments {
    std::int64_t sum = 0;
    std::int64_t squares = 0;

    void add(std::int64_t times, const Moments& other) {
        sum += times * other.sum;
        squares += times * other.squares;
    }
};

// A window that slides along one mirrored axis.
class SlidingWindow {
public:
    SlidingWindow(Index length, Index window) : first_counts_(length) {
        const Index period = length > 1 ? 2 * length - 2 : 1;
        const auto mirrored = [&](Index position) {
            const Index phase = (position % period + period) % period;
            return phase < length ? phase : period - phase;
        };
        for (Index phase = 0; phase < period; ++phase) {
            first_counts_[mirrored(phase - window / 2)] +=
                window / period + (phase < window % period ? 1 : 0);
        }
        for (Index centre = 0; centre < length; ++centre) {
            moves_.push_back({mirrored(centre + window / 2 + 1), mirrored(centre - window / 2)});
        }
    }

    // Calls add(position, times) as positions enter and leave, and then at(centre), for each
    // centre.
    template <class Add, class At>
    void slide(const Add& add, const At& at) const {
        const auto length = static_cast<Index>(moves_.size());
        for (Index position = 0; position < length; ++position) {
            if (first_counts_[position] > 0) add(position, first_counts_[position]);
        }
        for (Index centre = 0; centre < length; ++centre) {
            at(centre);
            add(moves_[centre].entering, 1);
            add(moves_[centre].leaving, -1);
        }
    }

private:
    struct Move {
        Index entering;
        Index leaving;
    };
    std::vector<Index> first_counts_;  // how often each position is in the window around 0
    std::vector<Move> moves_;
};

class WindowSums {
public:
    WindowSums(Index height, Index width, Index window)
        : down_(height, window), across_(width, window), columns_(width) {}

    // Calls use(pixel's index, moments of its window) for each pixel of one image.
    template <class Use>
    void for_each(const std::uint16_t* image, const Use& use) {
        const auto width = static_cast<Index>(columns_.size());
        columns_.assign(width, {});
        const auto add_row = [&](Index y, Index times) {
            for (Index x = 0; x < width; ++x) {
                const std::int64_t value = image[y * width + x];
                columns_[x].add(times, {value, value * value});
            }
        };
        down_.slide(add_row, [&](Index y) {
            Moments window;
            across_.slide([&](Index x, Index times) { window.add(times, columns_[x]); },
                          [&](Index x) { use(y * width + x, window); });
        });
    }

private:
    SlidingWindow down_;
    SlidingWindow across_;
    std::vector<Moments> columns_;
};

}  // namespace rbm
