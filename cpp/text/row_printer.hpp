// Rows as lines of CSV. The C library would take several times as long as computing them did.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

#include "text/powers_of_ten.hpp"

namespace rbm {

// Writes x as printf's %.7g does, and returns the end. It may use kNumberRoom bytes.
constexpr Index kNumberRoom = 24;
inline char* print_number(float x, char* out) {
    constexpr Index kDigits = 7;
    if (!std::isnormal(x)) {
        if (x != 0) return out + std::snprintf(out, kNumberRoom, "%.7g", x);
        *out = '0';
        return out + 1;
    }
    if (x < 0) *out++ = '-';

    // The binary exponent gives the decimal one or the one below: 1233 / 4096 is log10(2).
    std::uint32_t bits = 0;
    std::memcpy(&bits, &x, sizeof bits);
    Index exponent = (static_cast<Index>(bits >> 23 & 0xFF) - 127) * 1233 >> 12;
    const auto rounded = [&] {
        return static_cast<std::uint32_t>(
            std::lrint(times_power_of_ten(std::abs(x), kDigits - 1 - exponent)));
    };
    std::uint32_t whole = rounded();
    while (whole >= 10'000'000) {
        ++exponent;
        whole = rounded();
    }

    std::array<char, 2 * kDigits + 2> digits{};
    Index used = 0;
    for (Index i = kDigits - 1; i >= 0; --i, whole /= 10) {
        digits[i] = static_cast<char>('0' + whole % 10);
        used = used == 0 && digits[i] != '0' ? i + 1 : used;
    }

    const bool scientific = exponent < -4 || exponent >= kDigits;
    const Index point = scientific ? 1 : exponent + 1;  // the digits before it
    if (point <= 0) {
        std::memcpy(out, "0.0000", 7);
        std::memcpy(out + 2 - point, digits.data(), 8);
        return out + 2 - point + used;
    }
    std::memcpy(out, digits.data(), 8);
    out[point] = '.';
    std::memcpy(out + point + 1, digits.data() + point, 8);
    out += used > point ? used + 1 : point;
    if (!scientific) return out;
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    *out++ = static_cast<char>('0' + std::abs(exponent) / 10);
    *out++ = static_cast<char>('0' + std::abs(exponent) % 10);
    return out;
}

// print(value, out) writes a cell within `room` bytes and returns its end.
template <class T, class Print>
std::string print_rows(const T* values, Index rows, Index width, Index room, const Print& print) {
    std::string text;
    std::string line(width * (room + 1), ' ');
    for (Index row = 0; row < rows; ++row) {
        char* out = line.data();
        for (Index column = 0; column < width; ++column) {
            out = print(*values++, out);
            *out++ = column + 1 < width ? ',' : '\n';
        }
        if (row == 0) text.reserve(rows * (out - line.data()) * 5 / 4);
        text.append(line.data(), out);
    }
    return text;
}

inline std::string print_numbers(const float* values, Index rows, Index width) {
    return print_rows(values, rows, width, kNumberRoom,
                      [](float x, char* out) { return print_number(x, out); });
}

// Each state is written as one of two words, which are shorter than kWordRoom.
constexpr Index kWordRoom = 32;
inline std::string print_states(const std::uint8_t* states, Index rows, Index width,
                                const std::array<std::string, 2>& words) {
    std::array<std::array<char, kWordRoom>, 2> padded{};
    for (const int state : {0, 1}) words[state].copy(padded[state].data(), kWordRoom);
    const std::array<std::size_t, 2> sizes{words[0].size(), words[1].size()};
    return print_rows(states, rows, width, kWordRoom, [=](std::uint8_t state, char* out) {
        std::memcpy(out, padded[state & 1].data(), kWordRoom);
        return out + sizes[state & 1];
    });
}

}  // namespace rbm
