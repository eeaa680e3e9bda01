#pragma once

#include "bindings/arrays.hpp"
#include "text/row_parser.hpp"
#include "text/row_printer.hpp"

namespace rbm::bindings {

template <class T>
bool all_fit(const std::vector<double>& values) {
    bool fit = true;
    for (const double x : values) {
        const bool within =
            x >= std::numeric_limits<T>::min() && x <= std::numeric_limits<T>::max();
        fit &= static_cast<T>(within ? x : 0) == x;
    }
    return fit;
}

template <class T>
py::array as_array(const std::vector<double>& values) {
    Array<T> array(static_cast<Index>(values.size()));
    std::transform(values.begin(), values.end(), array.mutable_data(),
                   [](double x) { return static_cast<T>(x); });
    return array;
}

inline py::list as_bytes(const std::vector<std::string>& texts) {
    py::list list;
    for (const std::string& text : texts) list.append(py::bytes(text));
    return list;
}

// Each record that is not blank, as (line, offset, is a comment, cells).
inline py::list split_records(std::string_view text, Dialect dialect) {
    py::list list;
    for (Records records(text, dialect, 1, true); records.next();) {
        if (records.is_blank()) continue;
        py::list cells;
        for (const auto cell : records.cells()) cells.append(py::bytes(records.unquoted(cell)));
        list.append(py::make_tuple(records.line(), records.offset(), records.is_comment(), cells));
    }
    return list;
}

inline void bind_reading(py::module_& module) {
    py::enum_<Spelling>(module, "Spelling", py::module_local())
        .value("TEXT", Spelling::kText)
        .value("MISSING", Spelling::kMissing)
        .value("NUMBER", Spelling::kNumber)
        .value("DECIMAL_COMMA", Spelling::kDecimalComma)
        .value("DOUBTFUL_COMMA", Spelling::kDoubtfulComma)
        .value("DOUBTFUL_POINT", Spelling::kDoubtfulPoint)
        .value("FALSE_TRUE", Spelling::kFalseTrue)
        .value("NO_YES", Spelling::kNoYes)
        .value("F_T", Spelling::kFT)
        .value("N_Y", Spelling::kNY);
    py::enum_<Fault>(module, "Fault", py::module_local())
        .value("RAGGED", Fault::kRagged)
        .value("STRAY", Fault::kStray)
        .value("ROW_OR_COMMENT", Fault::kRowOrComment);
    py::class_<Dialect>(module, "Dialect", py::module_local())
        .def(py::init<char, bool, Index>(), "delimiter"_a, "packed"_a, "most_cells"_a);

    module.def("split_records", &split_records, "text"_a, "dialect"_a);
    module.def(
        "read_cell",
        [](std::string_view text) {
            const Cell cell = read_cell(text);
            return std::pair(cell.spelling, cell.value);
        },
        "text"_a);
    module.def(
        "names_category",
        [](std::string_view text) { return names_category(text, read_cell(text).spelling); },
        "text"_a);

    py::class_<ParsedRows>(module, "ParsedRows", py::module_local())
        .def("values",
             [](const ParsedRows& rows) {
                 if (all_fit<std::uint8_t>(rows.values)) return as_array<std::uint8_t>(rows.values);
                 if (all_fit<std::int8_t>(rows.values)) return as_array<std::int8_t>(rows.values);
                 return as_array<double>(rows.values);
             })
        .def("lines",
             [](const ParsedRows& rows) {
                 return Array<Index>(static_cast<Index>(rows.lines.size()), rows.lines.data());
             })
        .def("identifiers", [](const ParsedRows& rows) { return as_bytes(rows.identifiers); })
        .def("words", [](const ParsedRows& rows) { return as_bytes(rows.words); })
        .def("bad_row",
             [](const ParsedRows& rows) -> py::object {
                 if (!rows.bad_row) return py::none();
                 const BadRow& bad = *rows.bad_row;
                 return py::make_tuple(bad.fault, bad.line, bad.cell, py::bytes(bad.text));
             })
        .def_readonly("comments", &ParsedRows::comments)
        .def_readonly("blanks", &ParsedRows::blanks)
        .def_readonly("headers", &ParsedRows::headers)
        .def_readonly("bytes_read", &ParsedRows::bytes_read)
        .def_readonly("next_line", &ParsedRows::next_line);

    py::class_<RowParser>(module, "RowParser", py::module_local())
        .def(py::init([](Dialect dialect, Index cells, const std::vector<Index>& values,
                         const std::vector<Index>& identifiers,
                         const std::vector<Spelling>& spellings,
                         const std::vector<std::string>& header, bool hash_starts_names,
                         bool takes_words) {
                 const auto within = [&](Index position) {
                     return 0 <= position && position < cells;
                 };
                 require(!values.empty() && std::all_of(values.begin(), values.end(), within) &&
                             std::all_of(identifiers.begin(), identifiers.end(), within),
                         "a column is not in the table");
                 return RowParser({dialect, cells, values, identifiers, spellings, header,
                                   hash_starts_names, takes_words});
             }),
             "dialect"_a, "cells"_a, "values"_a, "identifiers"_a, "spellings"_a, "header"_a,
             "hash_starts_names"_a, "takes_words"_a = false)
        .def("parse", &RowParser::parse, "text"_a, "first_line"_a, "last"_a);
}

inline void bind_printing(py::module_& module) {
    module.def(
        "print_numbers",
        [](const Array<float>& rows) {
            require(rows.ndim() == 2, "expected (rows, columns)");
            return py::bytes(print_numbers(rows.data(), rows.shape(0), rows.shape(1)));
        },
        "rows"_a.noconvert());
    module.def(
        "print_states",
        [](const Array<std::uint8_t>& rows, const std::array<std::string, 2>& words) {
            require(rows.ndim() == 2, "expected (rows, columns)");
            require(std::max(words[0].size(), words[1].size()) < kWordRoom, "a word is too long");
            return py::bytes(print_states(rows.data(), rows.shape(0), rows.shape(1), words));
        },
        "rows"_a.noconvert(), "words"_a);
}

}  // namespace rbm::bindings
