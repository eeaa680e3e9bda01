"""Where a table's rows start, and what its columns are."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbmcli._data.choosing import choose_columns
from rbmcli._data.columns import Columns
from rbmcli._data.files.content import Content, NotData
from rbmcli._data.reading import Reading
from rbmcli._data.tables.body import Body
from rbmcli._data.tables.identifiers import count_identifiers
from rbmcli._data.tables.lines import decode
from rbmcli._data.tables.names import read_name
from rbmcli._data.tables.sample import Record, Sample
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted


class Layout(NamedTuple):
    columns: Columns
    first: Record  # of the rows
    header: list[bytes]  # as it stands in the file
    cells: Counter[bytes]  # the values of the sample's rows
    titles: int  # lines before the first row
    comments: int


def find_layout(sample: Sample, content: Content, reading: Reading) -> Layout:
    records = sample.records
    body = Body(_bearing_values(records, content.name, reading), content.name, reading)
    header, start = _header_and_start(sample, body, reading.request.header)
    if start == len(records):
        raise RbmError(f"{content.name}: has a header but no rows.")
    first = records[start]
    rows = [record for record in records[start:] if len(record.cells) == body.width] or body.rows
    comments = [comment for comment in sample.comments if comment.line < first.line]

    cells = header.cells if header else []
    if not header and comments and reading.request.header is not False:
        cells = _commented_header(comments[-1], sample, body.width, reading)
        comments = comments[:-1] if cells else comments
    names = [] if sample.packed else list(map(read_name, cells[: body.width]))
    if header and 0 < len(names) < body.width - 1:
        raise RbmError(
            f"{content.name}, line {header.line}: has {counted(len(names), 'name')}, but the table "
            f"has {body.width:,} columns."
        )
    if names and len(names) < body.width:
        # Programs start a header with a quote or an empty cell, as people do not a title.
        names = _completed(
            names, rows, header is not None and sample.line_of(header)[:1] in (b'"', b" ")
        )
    if names:
        content.remarks.append("a header")

    leading = reading.request.id_columns
    if leading is None:
        leading = count_identifiers(rows, names, body, content.name, reading)
    leading, count = _within_margins(rows, names, leading, body.width, reading)
    columns = choose_columns(count, names[:count], leading, content, reading)
    values = Counter(row.cells[position] for row in rows for position in columns.values)
    titles = start - bool(header and names)
    return Layout(columns, first, header.cells if header else [], values, titles, len(comments))


def _bearing_values(records: Sequence[Record], name: str, reading: Reading) -> list[Record]:
    bearing = [record for record in records if np.isfinite(record.values).any()]
    texts = sum(int(np.isinf(record.values).sum()) for record in records)
    numbers = sum(int(np.isfinite(record.values).sum()) for record in bearing)
    if bearing and not (reading.may_be_stray and texts > numbers):
        return bearing
    if not texts:
        raise NotData(f"{name}: has no rows, or only empty ones.")
    line, cells = records[len(records) // 2][0], records[len(records) // 2].cells
    raise NotData(
        f"{name}: is not an image or an array, and has no row of numbers, true and false, or yes "
        f"and no. Line {line} has {decode(max(cells[-2:], key=len))[:40]!r}."
    )


def _header_and_start(sample: Sample, body: Body, asked: bool | None) -> tuple[Record | None, int]:
    """The header if there is one, and which record is the first row."""
    records = sample.records
    header = None
    for start, record in enumerate(records):
        is_header = asked is not False and body.is_header(record, records[start + 1 :])
        fits = body.width - 1 <= len(record.cells) and not any(record.cells[body.width :])
        if is_header and fits and len(_names(record)) >= min(2, body.value_count):
            if header is None or _is_title(records[header], record, sample.delimiter):
                header = start
        elif body.is_row(record):
            break
    else:
        start = len(records)
    if header is not None:
        return records[header], header + 1
    start = next((n for n in range(start) if body.is_faulty_row(records[n])), start)
    return (records[start], start + 1) if asked else (None, start)


def _names(record: Record) -> set[bytes]:
    return set(record.cells) - {b""}


def _is_title(first: Record, second: Record, delimiter: str) -> bool:
    """Of two lines of text, whether the first is a title. If not, the second is a faulty row."""
    if len(_names(second)) < len(list(filter(None, second.cells))):
        return False
    is_prose = (
        delimiter == " " or len(first.cells) == 1 or any(b" " in cell for cell in first.cells)
    )
    return is_prose or len(_names(first)) < len(_names(second))


def _commented_header(comment: Record, sample: Sample, width: int, reading: Reading) -> list[bytes]:
    """As numpy.savetxt writes one. With spaces, any sentence of the right length would pass."""
    cells, delimiter = comment.cells, sample.delimiter
    first = cells[0].lstrip(b"#% ")
    cells = [first, *cells[1:]] if first or delimiter != " " else cells[1:]
    names = set(map(read_name, cells))
    if not len(names) == len(cells) == width:
        return []
    if reading.columns is not None and reading.columns.header:
        return cells if names >= set(reading.columns.names) else []
    is_prose = delimiter == " " or width == 1 or f"{delimiter} ".encode() in sample.line_of(comment)
    is_row = names <= {"0", "1", "-1"}
    return cells if reading.request.header or not (is_prose or is_row) else []


def _completed(names: list[str], rows: Sequence[Record], is_surely_header: bool) -> list[str]:
    """Names that are one short, with the one that is lacking; or none if they were a title."""
    if not any(row.cells[-1] for row in rows):
        return [*names, ""]
    # R leaves the column of row names out of the header.
    firsts = np.array([row.values[0] for row in rows])
    could_be_values = np.isin(firsts, (0, 1, -1)).all() and not is_surely_header
    are_names = np.isinf(firsts).all() or (len(set(firsts)) == len(rows) and not could_be_values)
    return ["", *names] if are_names else []


def _within_margins(
    rows: Sequence[Record], names: Sequence[str], leading: int, width: int, reading: Reading
) -> tuple[int, int]:
    """Where the values start and end, less unnamed columns at the sides that are always empty.

    Where the rows' width is known, only a surplus goes: the rest are missing cells.
    """

    def is_margin(position: int, first: int, end: int) -> bool:
        known = reading.columns
        surplus = end - first not in reading.widths and (known is None or known.count != end)
        is_named = position < len(names) and names[position]
        return (
            surplus
            and end - first > 1
            and not is_named
            and not any(row.cells[position] for row in rows)
        )

    end = width
    while is_margin(end - 1, leading, end):
        end -= 1
    while reading.request.id_columns is None and is_margin(leading, leading, end):
        leading += 1
    return leading, end
