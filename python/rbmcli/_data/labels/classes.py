"""The names of classes, and their numbers."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.files.paths import natural_order
from rbmcli._data.tables.names import write_name

Numbers = NDArray[np.int32]

NO_LABEL = -1
_MISSING = {"", "?", "na", "nan"}
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]{0,30})?([eE][-+]?[0-9]{1,2})?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def from_cells(cells: Sequence[str]) -> list[str]:
    """A missing cell is no label. Where all the others are whole numbers, 7.0 is 7."""
    spelled = {cell: cell.strip() for cell in set(cells) if cell.strip().lower() not in _MISSING}
    if all(_NUMBER.fullmatch(text) and float(text).is_integer() for text in spelled.values()):
        spelled = {cell: _whole(text) for cell, text in spelled.items()}
    return [spelled.get(cell, "") for cell in cells]


def _whole(text: str) -> str:
    return str(int(float(text))) if "." in text else text


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The classes: by value if all are numbers, else in natural order."""
    names = set(labels) - {""}
    if all(map(_NUMBER.fullmatch, names)):
        return tuple(sorted(names, key=lambda name: (float(name), name)))
    return tuple(sorted(names, key=natural_order))


def numbered(labels: Sequence[str], classes: Sequence[str]) -> Numbers:
    numbers = {name: number for number, name in enumerate(classes)} | {"": NO_LABEL}
    return np.fromiter(map(numbers.__getitem__, labels), np.int32, len(labels))


def as_field(name: str) -> bytes:
    """For CSV. A number such as -1, or a lone dash, is harmless in a spreadsheet."""
    return name.encode() if name == "-" or _NUMBER.fullmatch(name) else write_name(name)


def as_array(classes: Sequence[str]) -> NDArray[np.int64 | np.str_]:
    """Integers where every name is one."""
    if all(map(_INTEGER.fullmatch, classes)):
        return np.array(list(map(int, classes)), np.int64)
    return np.array(classes)
