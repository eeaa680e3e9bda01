"""Units that are not all binary as the user's own values: in CSV, in FASTA and in arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.labels.classes import as_field
from rbmcli._data.request import ALPHABETS
from rbmcli._data.variable_coding import Cells
from rbmcli._data.variables import Variables
from rbmcli._system.text import printable


def as_csv(cells: Cells, variables: Variables) -> bytes:
    fields = cells.astype(object)
    for values, columns in variables.alike.items():
        names = np.array([as_field(str(value)) for value in values], object)
        fields[:, columns] = names[cells[:, columns].astype(np.intp)]
    line = b",".join(b"%r" if c.kind == "gaussian" else b"%b" for c in variables.columns) + b"\n"
    return b"".join(line % tuple(row) for row in fields.tolist())


def means_as_csv(means: NDArray[np.float64], variables: Variables) -> bytes:
    is_real = variables.units_by_column >= variables.groups.real.start
    line = b",".join(b"%r" if real else b"%.7g" for real in is_real) + b"\n"
    return b"".join(line % tuple(row) for row in means.tolist())


def as_fasta(cells: Cells, names: Sequence[str], alphabet: str) -> bytes:
    letters = np.frombuffer(ALPHABETS[alphabet].encode(), np.uint8)[cells.astype(np.intp)]
    return b"".join(
        b">%b\n%b\n" % (printable(name).encode(), row.tobytes())
        for name, row in zip(names, letters, strict=True)
    )


def as_numbers(cells: Cells, variables: Variables) -> NDArray[Any]:
    """A word stands as its place among its column's categories."""
    numbers = cells.copy()
    are_whole = not variables.groups.gaussians
    for values, columns in variables.alike.items():
        own = [at if isinstance(value, str) else value for at, value in enumerate(values)]
        are_whole &= all(isinstance(value, int) and abs(value) < 2**63 for value in own)
        numbers[:, columns] = np.array(own, float)[cells[:, columns].astype(np.intp)]
    return numbers.astype(np.int64) if are_whole else numbers


def as_values(cells: Cells, variables: Variables) -> NDArray[Any]:
    """An array of objects, if there are words."""
    if not variables.words:
        return as_numbers(cells, variables)
    own = cells.astype(object)
    for values, columns in variables.alike.items():
        own[:, columns] = np.array(values, object)[cells[:, columns].astype(np.intp)]
    return own
