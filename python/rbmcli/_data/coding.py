"""The two values that stand for off and on in the user's files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import States

Coding = tuple[float, float]

ZERO_ONE: Coding = (0, 1)
_USUAL = (ZERO_ONE, (-1, 1))


def coding_of(values: set[float]) -> Coding | None:
    """The coding of data with exactly these values, if it has one."""
    usual = next((pair for pair in _USUAL if values <= set(pair)), None)
    if usual is not None or len(values) != 2:
        return usual
    off, on = (int(value) if value.is_integer() else value for value in sorted(values))
    return off, on


def fitting_coding(values: NDArray[Any], own: Coding) -> Coding | None:
    """The model's own pair if all the values are in it, else a usual pair that holds them all."""
    return next((pair for pair in (own, *_USUAL) if not outside(values, pair).any()), None)


def outside(values: NDArray[Any], coding: Coding) -> NDArray[np.bool_]:
    neither: NDArray[np.bool_] = (values != coding[0]) & (values != coding[1])
    return neither


def decode(values: NDArray[Any], coding: Coding) -> States:
    states: States = (values == coding[1]).view(np.uint8)
    return states


def encode(states: States, coding: Coding) -> NDArray[Any]:
    """The user's values, as bytes where those hold both."""
    for dtype in (np.uint8, np.int8, np.int64):
        limits = np.iinfo(dtype)
        if all(isinstance(value, int) and limits.min <= value <= limits.max for value in coding):
            return np.array(coding, dtype)[states]
    return np.array(coding, np.float64)[states]
