"""How many of a table's leading columns name its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.reading import Reading
from rbmcli._data.tables.body import TELLING_RUN, Body
from rbmcli._data.tables.sample import Record
from rbmcli._system.errors import RbmError

USUAL_NAMES = re.compile(
    r"|unnamed: \d+|index|names?|rownames?|row\.names|(.*[ _.]|sample|subject|row|[if])?id", re.I
)
PLINK = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]


def count_identifiers(
    rows: Sequence[Record],
    header: Sequence[str],
    label: int | None,
    body: Body,
    name: str,
    reading: Reading,
) -> int:
    """`header` is empty if there is none."""
    if list(header[: len(PLINK)]) == PLINK:
        return len(PLINK)
    count = 0
    for position in range(body.width - 1 - (label == body.width - 1)):
        if position == label:
            continue
        later = reading  # whose widths count every column from here on
        if label is not None and label > position:
            later = replace(reading, widths=tuple(width + 1 for width in reading.widths))
        cells = {row.cells[position].lower() for row in rows}
        column = np.array([row.values[position] for row in rows])
        title = header[position] if header else None
        if not title and cells == {b""}:
            continue  # a margin, or missing cells: what follows decides
        if cells in ({b"y", b"n"}, {b"t", b"f"}):
            break
        if not title and _are_bits(cells):
            raise _doubt(
                name, position, "runs of 0 and 1", " Bits are read only as a row's last cell."
            )
        is_text = np.isinf(column).sum() > np.isfinite(column).sum()
        if not is_text and (
            body.width - position in later.widths
            or not _are_identifying(column, title, position, rows, body, name, later)
        ):
            break
        count = position + 1
    return count


def _are_bits(cells: set[bytes]) -> bool:
    """Not serial numbers such as 1000 and 1001."""
    lengths = set(map(len, cells))
    telling = min(lengths) >= 7 or (min(lengths) >= 4 and any(cell[:1] == b"0" for cell in cells))
    return len(lengths) == 1 and telling and not b"".join(cells).strip(b"01")


def _doubt(name: str, position: int, what: str, more: str = "") -> RbmError:
    return RbmError(
        f"{name}, column {position + 1}: its {what} may name the rows or be data. Give "
        f"--id-columns {position + 1} or --id-columns {position}.{more}"
    )


def _are_identifying(
    column: NDArray[np.float64],
    title: str | None,
    position: int,
    rows: Sequence[Record],
    body: Body,
    name: str,
    reading: Reading,
) -> bool:
    numbers: list[float] = column[np.isfinite(column)].tolist()
    distinct = len(set(numbers)) == len(numbers)
    foreign = int(body.foreign(column).sum())
    if title is not None and USUAL_NAMES.fullmatch(title):
        # A column of bits may be called has_id.
        return not title or distinct or foreign > 0 or len(set(numbers)) > 2
    if len(numbers) < len(column) or (column % 1).any():
        return False

    known = reading.columns
    one_too_many = body.width - position - 1 in reading.widths and bool(rows[0].cells[-1])
    if known is not None and known.count == body.width:
        return position in known.identifiers
    steps = set(np.diff(numbers).tolist())
    if steps <= {1} and numbers[0] in (0, 1):
        return one_too_many or len(numbers) >= 3
    if not reading.any_number:
        return len(numbers) > 1 and 2 * foreign > len(numbers)
    if one_too_many and distinct and len(numbers) >= TELLING_RUN:
        return True
    if len(numbers) >= TELLING_RUN and min(steps) > 0:
        raise _doubt(name, position, "rising numbers")
    return False
