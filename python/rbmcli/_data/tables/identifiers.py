"""How many of a table's leading columns name its rows."""

import re
from collections.abc import Sequence

import numpy as np

from rbmcli._data.reading import Reading
from rbmcli._data.tables.body import TELLING_RUN, Body
from rbmcli._data.tables.sample import Record
from rbmcli._system.errors import RbmError

_USUAL_NAMES = re.compile(
    r"|unnamed: \d+|index|names?|rownames?|row\.names|(.*[ _.]|sample|subject|row|[if])?id", re.I
)


def count_identifiers(
    rows: Sequence[Record], header: Sequence[str], body: Body, name: str, reading: Reading
) -> int:
    """`header` is empty if there is none."""
    count = 0
    for position in range(body.width - 1):
        column = np.array([row.values[position] for row in rows])
        title = header[position] if header else None
        if not title and not any(row.cells[position] for row in rows):
            continue  # a margin, or missing cells: what follows decides
        is_unfilled = title and _USUAL_NAMES.fullmatch(title) and np.isnan(column).all()
        if np.isinf(column).sum() <= np.isfinite(column).sum() and not is_unfilled:
            if body.width - position in reading.widths or not np.isfinite(column).all():
                break
            if not _are_identifying(column.tolist(), title, position, rows, body, name, reading):
                break
        count = position + 1
    return count


def _are_identifying(
    numbers: list[float],
    title: str | None,
    position: int,
    rows: Sequence[Record],
    body: Body,
    name: str,
    reading: Reading,
) -> bool:
    distinct = len(set(numbers)) == len(numbers)
    foreign = int(body.foreign(np.array(numbers)).sum())
    if title is not None and _USUAL_NAMES.fullmatch(title):
        # A column of bits may be called has_id.
        return distinct or foreign > 0 or len(set(numbers)) > 2
    if not all(number.is_integer() for number in numbers):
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
        raise RbmError(
            f"{name}, column {position + 1}: its rising numbers may name the rows or be data. Give "
            f"--id-columns {position + 1} or --id-columns {position}."
        )
    return False
