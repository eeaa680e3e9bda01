"""Which of a table's first lines are titles, and which is its header."""

from collections.abc import Sequence

import numpy as np

from rbmcli._data.reading import Reading
from rbmcli._data.tables.body import Body
from rbmcli._data.tables.names import read_name
from rbmcli._data.tables.sample import Record, Sample


def header_and_start(sample: Sample, body: Body, asked: bool | None) -> tuple[Record | None, int]:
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


def commented_header(comment: Record, sample: Sample, width: int, reading: Reading) -> list[bytes]:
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


def completed_names(names: list[str], rows: Sequence[Record], is_surely_header: bool) -> list[str]:
    """Names that are one short, with the one that is lacking; or none if they were a title."""
    if not any(row.cells[-1] for row in rows):
        return [*names, ""]
    # R leaves the column of row names out of the header.
    firsts = np.array([row.values[0] for row in rows])
    could_be_values = np.isin(firsts, (0, 1, -1)).all() and not is_surely_header
    are_names = np.isinf(firsts).all() or (len(set(firsts)) == len(rows) and not could_be_values)
    return ["", *names] if are_names else []
