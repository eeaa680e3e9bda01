// Cuts the text of a table into records, and those into cells. A record is a line, unless a cell in
// quotes runs over several.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "text/cell.hpp"

namespace rbm {

struct Dialect {
    char delimiter;    // a space stands for any run of blanks
    bool packed;       // each character of a record's last cell is a cell
    Index most_cells;  // a record is cut off one past this
};

class Records {
public:
    // The text is whole lines, each with its ending. If more may follow, `last` is false.
    Records(std::string_view text, Dialect dialect, Index first_line, bool last)
        : text_(text), dialect_(dialect), last_(last), next_line_(first_line) {}

    // Moves to the next record. Returns false where no whole one is left.
    bool next() {
        start_ = end_;
        line_ = next_line_;
        std::string_view rest = text_.substr(start_);
        if (rest.empty()) return false;
        take(rest, "\xEF\xBB\xBF");  // a byte-order mark, also where files were joined
        comment_ = starts_comment(without_leading_blanks(rest));
        cells_.clear();
        if (!split(rest)) {
            next_line_ = line_;
            return false;
        }
        rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
        if (!take(rest, "\r\n") && !take(rest, "\n")) take(rest, "\r");
        end_ = text_.size() - rest.size();
        ++next_line_;
        if (dialect_.packed && !cells_.empty()) unpack();
        return true;
    }

    // Without their quotes and the blanks around them. A doubled quote is still doubled.
    [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
    [[nodiscard]] bool is_comment() const { return comment_; }
    [[nodiscard]] bool is_blank() const {
        return std::all_of(cells_.begin(), cells_.end(), [](auto cell) { return cell.empty(); });
    }

    // Where the record starts; after the last one, where the text that is left does.
    [[nodiscard]] Index line() const { return line_; }
    [[nodiscard]] Index offset() const { return static_cast<Index>(start_); }

    // The cell as it was meant.
    [[nodiscard]] std::string unquoted(std::string_view cell) const {
        const bool quoted = cell.data() > text_.data() && *(cell.data() - 1) == '"';
        std::string text;
        for (std::size_t i = 0; i < cell.size(); ++i) {
            text += cell[i];
            if (quoted && cell[i] == '"') ++i;
        }
        return text;
    }

private:
    // A quote that is not closed within this many bytes is an ordinary character.
    static constexpr std::size_t kLongestQuote = 1 << 16;
    static constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

    static bool ends_line(char c) { return c == '\n' || c == '\r'; }

    static bool starts_comment(std::string_view line) {
        // A spreadsheet's errors are cells.
        for (const std::string_view error :
             {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
            if (line.substr(0, error.size()) == error) return false;
        }
        return take(line, "#") || take(line, "% ") || take(line, "%%") || take(line, "// ");
    }

    // Control-Z ends the files of some DOS programs.
    [[nodiscard]] bool is_space(char c) const {
        return c == ' ' || c == '\x1A' || (c == '\t' && dialect_.delimiter != '\t');
    }

    [[nodiscard]] bool ends_cell(char c) const {
        return c == dialect_.delimiter || ends_line(c) ||
               (dialect_.delimiter == ' ' && is_space(c));
    }

    [[nodiscard]] std::string_view without_leading_blanks(std::string_view text) const {
        do {
            while (!text.empty() && is_space(text[0])) text.remove_prefix(1);
        } while (take(text, kNoBreakSpace));
        return text;
    }

    [[nodiscard]] std::string_view without_trailing_blanks(std::string_view text) const {
        for (;;) {
            while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
            if (text.size() < 2 || text.substr(text.size() - 2) != kNoBreakSpace) return text;
            text.remove_suffix(2);
        }
    }

    // Takes the record's cells from `rest`. Returns false if that needs more text.
    bool split(std::string_view& rest) {
        while (static_cast<Index>(cells_.size()) <= dialect_.most_cells) {
            take_short_cells(rest);
            rest = without_leading_blanks(rest);
            if (dialect_.delimiter == ' ' && (rest.empty() || ends_line(rest[0]) || remark(rest))) {
                break;
            }
            const Quote quote =
                !comment_ && rest.substr(0, 1) == "\"" ? take_quoted(rest) : Quote::kNone;
            if (quote == Quote::kUnfinished) return false;
            if (quote == Quote::kNone) take_plain(rest);
            if (dialect_.delimiter != ' ' && !take(rest, {&dialect_.delimiter, 1})) break;
        }
        return true;
    }

    // The common case, and the hot loop: a few letters or digits, and then the delimiter.
    void take_short_cells(std::string_view& rest) {
        const char delimiter = dialect_.delimiter;
        const char* const end = rest.data() + rest.size();
        const char* cell = rest.data();
        Index room = dialect_.most_cells - static_cast<Index>(cells_.size());
        for (const char* at = cell; at < end && room > 0; ++at) {
            if (*at == delimiter && at > cell) {
                cells_.emplace_back(cell, at - cell);
                cell = at + 1;
                --room;
            } else if (static_cast<signed char>(*at) <= '#' || *at == delimiter) {
                break;
            }
        }
        rest.remove_prefix(cell - rest.data());
    }

    // Whether the text starts a comment at the end of a row, as in `0,1 # doubtful`.
    [[nodiscard]] bool remark(std::string_view text) const {
        if (cells_.empty() || text.size() < 2 || text[0] != '#' || is_digit(text[1])) return false;
        const std::string_view before = text_.substr(0, text.data() - text_.data());
        const std::string_view row = without_trailing_blanks(before);
        return row.size() < before.size() && !row.empty() && is_digit(row.back()) &&
               starts_comment(text);
    }

    void take_plain(std::string_view& rest) {
        std::size_t size = 0;
        while (size < rest.size() && !ends_cell(rest[size]) && !remark(rest.substr(size))) ++size;
        cells_.push_back(without_trailing_blanks(rest.substr(0, size)));
        rest.remove_prefix(size);
    }

    enum class Quote : std::uint8_t { kNone, kTaken, kUnfinished };

    Quote take_quoted(std::string_view& rest) {
        const std::string_view near = rest.substr(0, kLongestQuote);
        std::size_t close = near.find('"', 1);
        while (close != std::string_view::npos && rest.substr(close + 1, 1) == "\"") {
            close = near.find('"', close + 2);
        }
        if (close == std::string_view::npos) {
            return last_ || rest.size() >= kLongestQuote ? Quote::kNone : Quote::kUnfinished;
        }
        std::string_view after = rest.substr(close + 1);
        if (dialect_.delimiter != ' ') after = without_leading_blanks(after);
        if (!after.empty() && !ends_cell(after[0])) return Quote::kNone;
        for (std::size_t i = 1; i < close; ++i) {
            if (rest[i] == '\n' || (rest[i] == '\r' && rest[i + 1] != '\n')) ++next_line_;
        }
        cells_.push_back(rest.substr(1, close - 1));
        rest = after;
        return Quote::kTaken;
    }

    void unpack() {
        const std::string_view bits = cells_.back().substr(0, dialect_.most_cells + 1);
        cells_.pop_back();
        for (const char& bit : bits) cells_.emplace_back(&bit, 1);
    }

    std::string_view text_;
    Dialect dialect_;
    bool last_;
    std::size_t start_ = 0;
    std::size_t end_ = 0;
    Index line_ = 0;
    Index next_line_;
    bool comment_ = false;
    std::vector<std::string_view> cells_;
};

}  // namespace rbm
