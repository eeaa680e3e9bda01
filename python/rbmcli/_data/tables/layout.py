"""Where a table's rows start, and what its columns are."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbmcli._data.choosing import choose_columns, label_position
from rbmcli._data.columns import Columns
from rbmcli._data.files.content import Content, NotData
from rbmcli._data.reading import Reading
from rbmcli._data.tables.body import Body
from rbmcli._data.tables.header import commented_header, completed_names, header_and_start
from rbmcli._data.tables.identifiers import count_identifiers
from rbmcli._data.tables.lines import decode
from rbmcli._data.tables.names import read_name
from rbmcli._data.tables.sample import Record, Sample
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted


class TableLayout(NamedTuple):
    columns: Columns
    first: Record  # of the rows
    header: list[bytes]  # as it stands in the file
    cells: Counter[bytes]  # the values of the sample's rows
    titles: int  # lines before the first row
    comments: int


def find_layout(sample: Sample, content: Content, reading: Reading) -> TableLayout:
    records = sample.records
    body = Body(_bearing_values(records, content.name, reading), content.name, reading)
    header, start = header_and_start(sample, body, reading.request.header)
    if start == len(records):
        raise RbmError(f"{content.name}: has a header but no rows.")
    first = records[start]
    rows = [record for record in records[start:] if len(record.cells) == body.width] or body.rows
    comments = [comment for comment in sample.comments if comment.line < first.line]

    cells = header.cells if header else []
    if not header and comments and reading.request.header is not False:
        cells = commented_header(comments[-1], sample, body.width, reading)
        comments = comments[:-1] if cells else comments
    names = [] if sample.packed else list(map(read_name, cells[: body.width]))
    if header and 0 < len(names) < body.width - 1:
        raise RbmError(
            f"{content.name}, line {header.line}: has {counted(len(names), 'name')}, but the table "
            f"has {body.width:,} columns."
        )
    if names and len(names) < body.width:
        # Programs start a header with a quote or an empty cell, as people do not a title.
        names = completed_names(
            names, rows, header is not None and sample.line_of(header)[:1] in (b'"', b" ")
        )
    if names:
        content.remarks.append("a header")

    leading = reading.request.id_columns
    if leading is None:
        label = label_position(body.width, names, content.name, reading)
        leading = count_identifiers(rows, names, label, body, content.name, reading)
    leading, count = _within_margins(rows, names, leading, body.width, reading)
    columns = choose_columns(count, names[:count], leading, content, reading)
    values = Counter(row.cells[position] for row in rows for position in columns.values)
    titles = start - bool(header and names)
    return TableLayout(
        columns, first, header.cells if header else [], values, titles, len(comments)
    )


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
        f"and no. Line {line} has {decode(max(cells[-2:], key=len))[:40]!r}. For categories, "
        "train with --units categorical."
    )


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
