// What one cell of a table says.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>

#include "text/powers_of_ten.hpp"

namespace rbm {

enum class Spelling : std::uint8_t {
    kText,
    kMissing,
    kNumber,
    kDecimalComma,   // 0,5
    kDoubtfulComma,  // 1,234: a decimal comma, or one between thousands
    kDoubtfulPoint,  // 1.234: a decimal point, or one between thousands
    kFalseTrue,
    kNoYes,
    kFT,
    kNY,
};

struct Cell {
    Spelling spelling;
    double value = std::numeric_limits<double>::quiet_NaN();
};

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Removes `prefix` from the text, if that starts with it.
inline bool take(std::string_view& text, std::string_view prefix) {
    if (text.substr(0, prefix.size()) != prefix) return false;
    text.remove_prefix(prefix.size());
    return true;
}

inline std::string_view take_digits(std::string_view& text) {
    std::size_t count = 0;
    while (count < text.size() && is_digit(text[count])) ++count;
    const std::string_view digits = text.substr(0, count);
    text.remove_prefix(count);
    return digits;
}

// Removes a sign, which may be the minus of Unicode. Returns whether it was negative.
inline bool take_sign(std::string_view& text) {
    return !take(text, "+") && (take(text, "-") || take(text, "\xE2\x88\x92"));
}

// The double nearest to whole.fraction times 10^exponent.
inline double decimal_value(std::string_view whole, std::string_view fraction, Index exponent) {
    fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
    exponent -= static_cast<Index>(fraction.size());
    if (whole.size() + fraction.size() > 15 || std::abs(exponent) > kLargestExactPower) {
        // With no decimal point, no locale can change it.
        const std::string plain =
            std::string(whole).append(fraction) + "e" + std::to_string(exponent);
        return std::strtod(plain.c_str(), nullptr);
    }
    // Both factors are exact, so the one operation rounds correctly (Clinger 1990).
    std::int64_t digits = 0;
    for (const char c : whole) digits = 10 * digits + (c - '0');
    for (const char c : fraction) digits = 10 * digits + (c - '0');
    return times_power_of_ten(static_cast<double>(digits), exponent);
}

inline Cell read_number(std::string_view text) {
    const bool negative = take_sign(text);
    const std::string_view whole = take_digits(text);
    const bool comma = take(text, ",");
    const std::string_view fraction = comma || take(text, ".") ? take_digits(text) : "";
    if (fraction.empty() && (whole.empty() || comma)) return {Spelling::kText};
    const bool doubtful = text.empty() && fraction.size() == 3 && !whole.empty() &&
                          whole.size() <= 3 && whole[0] != '0';
    Index exponent = 0;
    if (take(text, "e") || take(text, "E")) {
        const bool small = take_sign(text);
        const std::string_view digits = take_digits(text);
        if (digits.empty() || digits.size() > 4) return {Spelling::kText};
        for (const char c : digits) exponent = 10 * exponent + (small ? '0' - c : c - '0');
    }
    if (!text.empty()) return {Spelling::kText};
    const double size = decimal_value(whole, fraction, exponent);
    if (!std::isfinite(size)) return {Spelling::kText};
    const Spelling with_comma = doubtful ? Spelling::kDoubtfulComma : Spelling::kDecimalComma;
    const Spelling with_point = doubtful ? Spelling::kDoubtfulPoint : Spelling::kNumber;
    return {comma ? with_comma : with_point, negative ? 0 - size : size};
}

inline Cell read_word(std::string_view text) {
    struct Entry {
        std::string_view word;
        Cell cell;
    };
    static constexpr std::array<Entry, 15> kWords{{
        {"false", {Spelling::kFalseTrue, 0}},
        {"true", {Spelling::kFalseTrue, 1}},
        {"no", {Spelling::kNoYes, 0}},
        {"yes", {Spelling::kNoYes, 1}},
        {"f", {Spelling::kFT, 0}},
        {"t", {Spelling::kFT, 1}},
        {"n", {Spelling::kNY, 0}},
        {"y", {Spelling::kNY, 1}},
        {"", {Spelling::kMissing}},
        {"?", {Spelling::kMissing}},
        {"na", {Spelling::kMissing}},
        {"nan", {Spelling::kMissing}},
        {"n/a", {Spelling::kMissing}},
        {"#n/a", {Spelling::kMissing}},
        {"<na>", {Spelling::kMissing}},
    }};
    const auto same_letter = [](char lower, char any) {
        return lower == (any >= 'A' && any <= 'Z' ? any - 'A' + 'a' : any);
    };
    for (const auto& [word, cell] : kWords) {
        if (std::equal(word.begin(), word.end(), text.begin(), text.end(), same_letter))
            return cell;
    }
    return {Spelling::kText};
}

// Where text may be a value. As a number, a code such as 007 would lose its zeros.
inline bool names_category(std::string_view text, Spelling spelling) {
    return spelling == Spelling::kText || spelling >= Spelling::kFalseTrue ||
           (text.size() > 1 && text[0] == '0' && std::all_of(text.begin(), text.end(), is_digit));
}

[[gnu::always_inline]] inline Cell read_cell(std::string_view text) {
    if (text.size() == 1 && is_digit(text[0])) {
        return {Spelling::kNumber, static_cast<double>(text[0] - '0')};
    }
    const bool numeric = !text.empty() && (is_digit(text.back()) || text.back() == '.');
    return numeric ? read_number(text) : read_word(text);
}

}  // namespace rbm
