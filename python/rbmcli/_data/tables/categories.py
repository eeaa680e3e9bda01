"""Which text in a table's first lines names categories, and not columns or rows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.reading import Reading
from rbmcli._data.tables.names import read_name

_RARE = 1 / 10  # a share of the lines that copies of a header, in joined files, stay under


def mark_categories(
    lines: Sequence[tuple[list[bytes], NDArray[np.float64]]], reading: Reading
) -> None:
    """Gives a finite value to each cell that the model knows or that its column repeats. Columns
    are counted from the right, since a header may lack its first name."""
    if not lines:
        return
    first = lines[0][0]
    copies = sum(cells == first for cells, _ in lines)
    skips_copies = len(set(first)) == len(first) > 1 and copies <= _RARE * len(lines)
    counted = [lines[0], *(line for line in lines[1:] if not skips_copies or line[0] != first)]
    counts = Counter(
        (len(cells) - at, cells[at])
        for cells, values in counted
        for at in np.flatnonzero(np.isinf(values)).tolist()
    )
    known = reading.words or frozenset()
    names = set(reading.columns.names if reading.columns else ())
    numbers: dict[bytes, float] = {}
    for cells, values in lines:
        is_header = bool(names) and names <= set(map(read_name, cells))
        for at in np.flatnonzero(np.isinf(values) & (not is_header)).tolist():
            if counts[len(cells) - at, cells[at]] > 1 or read_name(cells[at]) in known:
                # Fractions, which are never taken for row numbers.
                values[at] = numbers.setdefault(cells[at], (len(numbers) + 1) / (len(counts) + 2))
