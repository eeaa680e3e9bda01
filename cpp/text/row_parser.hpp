// Reads the rows of a table whose layout is known. The first lines settle that, in Python.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "text/records.hpp"

namespace rbm {

constexpr double kWordUnit = 0x1p960;

struct TableLayout {
    Dialect dialect;
    Index cells;  // in each row; any after those must be empty
    std::vector<Index> values;
    std::vector<Index> identifiers;
    std::vector<Spelling> spellings;  // that values may have
    std::vector<std::string> header;  // skipped where it comes again, as in joined files
    bool hash_starts_names;           // a line such as `#7,0,1` is a row
    bool takes_words;                 // any value that is no number is a category's name
};

enum class Fault : std::uint8_t { kRagged, kStray, kRowOrComment };

struct BadRow {
    Fault fault;
    Index line;
    Index cell;  // the one at fault, or how many a ragged row has
    std::string text;
};

struct ParsedRows {
    std::vector<double> values;
    std::vector<Index> lines;
    std::vector<std::string> identifiers;  // row after row
    // Each different word. In `values`, the n-th from 1 is -n * kWordUnit, far below any number.
    std::vector<std::string> words;
    Index comments = 0;
    Index blanks = 0;
    Index headers = 0;
    std::optional<BadRow> bad_row;  // reading stopped there
    Index bytes_read = 0;
    Index next_line = 0;
};

class RowParser {
public:
    explicit RowParser(TableLayout layout) : layout_(std::move(layout)) {
        for (const Spelling spelling : layout_.spellings) allowed_ |= bit(spelling);
    }

    [[nodiscard]] Index width() const { return static_cast<Index>(layout_.values.size()); }

    [[nodiscard]] ParsedRows parse(std::string_view text, Index first_line, bool last) const {
        ParsedRows rows;
        rows.values.reserve(text.size() / 2);
        Records records(text, layout_.dialect, first_line, last);
        Lexicon lexicon;
        while (!rows.bad_row && records.next()) add(records, rows, lexicon);
        rows.bytes_read = records.offset();
        rows.next_line = records.line();
        return rows;
    }

private:
    using Lexicon = std::unordered_map<std::string_view, double>;

    static unsigned bit(Spelling spelling) { return 1U << static_cast<unsigned>(spelling); }

    void add(const Records& record, ParsedRows& rows, Lexicon& lexicon) const {
        const auto& cells = record.cells();
        const auto fail = [&](Fault fault, Index cell, std::string_view text) {
            rows.bad_row = BadRow{fault, record.line(), cell, std::string(text)};
        };
        if (record.is_comment() && !may_be_row(record)) {
            ++rows.comments;
        } else if (record.is_comment() && !layout_.hash_starts_names) {
            fail(Fault::kRowOrComment, 0, cells[0]);
        } else if (repeats_header(record)) {
            ++rows.headers;
        } else if (record.is_blank() && (cells.size() < 2 || !fits(record))) {
            ++rows.blanks;
        } else if (!fits(record)) {
            fail(Fault::kRagged, static_cast<Index>(cells.size()), "");
        } else {
            const std::size_t first = rows.values.size();
            rows.values.resize(first + layout_.values.size());
            double* value = &rows.values[first];
            for (const Index position : layout_.values) {
                const Cell cell = read_cell(cells[position]);
                if (layout_.takes_words && names_category(cells[position], cell.spelling)) {
                    const auto [entry, is_new] = lexicon.try_emplace(
                        cells[position], -kWordUnit * static_cast<double>(lexicon.size() + 1));
                    if (is_new) rows.words.push_back(record.unquoted(cells[position]));
                    *value++ = entry->second;
                    continue;
                }
                if ((allowed_ & bit(cell.spelling)) == 0) {
                    fail(Fault::kStray, position, cells[position]);
                    rows.values.resize(first);
                    return;
                }
                *value++ = cell.value;
            }
            rows.lines.push_back(record.line());
            for (const Index position : layout_.identifiers) {
                rows.identifiers.push_back(record.unquoted(cells[position]));
            }
        }
    }

    [[nodiscard]] bool fits(const Records& record) const {
        const auto& cells = record.cells();
        return static_cast<Index>(cells.size()) >= layout_.cells &&
               std::all_of(cells.begin() + layout_.cells, cells.end(),
                           [](auto cell) { return cell.empty(); });
    }

    // Whether a comment could be a row whose name starts with #.
    [[nodiscard]] bool may_be_row(const Records& record) const {
        if (layout_.identifiers.empty() || !fits(record)) return false;
        const std::string_view name = record.cells()[0];
        return name.size() > 1 && name[0] == '#' && name[1] != ' ' &&
               read_cell(record.cells()[layout_.values.back()]).spelling != Spelling::kText;
    }

    [[nodiscard]] bool repeats_header(const Records& record) const {
        const auto& header = layout_.header;
        return !header.empty() && std::equal(header.begin(), header.end(), record.cells().begin(),
                                             record.cells().end());
    }

    TableLayout layout_;
    unsigned allowed_ = 0;
};

}  // namespace rbm
