"""The two values that stand for off and on in the user's files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import States

Coding = tuple[float, float]

ZERO_ONE: Coding = (0, 1)
USUAL = (ZERO_ONE, (-1, 1))


def coding_of(values: set[float]) -> Coding | None:
    """The coding of data with exactly these values, if it has one."""
    usual = next((pair for pair in USUAL if values <= set(pair)), None)
    if usual is not None or len(values) != 2:
        return usual
    off, on = (int(value) if value.is_integer() else value for value in sorted(values))
    return off, on


class Decoder:
    """Reads one source, block after block, by the first of some pairs that holds all its values."""

    def __init__(self, *pairs: Coding) -> None:
        self._pairs = list(pairs)

    def decode(self, values: NDArray[Any]) -> States | None:
        """None if no pair holds them. A missing cell is off."""
        for pair in self._pairs:
            off, on = values == pair[0], values == pair[1]
            if (off | on).all() or not _outside(values, pair).any():
                # Another pair may take over later only if it reads these rows in the same way.
                for state, seen in enumerate((off.any(), on.any())):
                    self._pairs = [p for p in self._pairs if not seen or p[state] == pair[state]]
                states: States = on.view(np.uint8)
                return states
        return None

    def nearest(self, values: NDArray[Any]) -> tuple[Coding, NDArray[np.bool_]]:
        """The pair that holds most of the values, and the cells that it does not."""
        pair = min(self._pairs, key=lambda pair: int(_outside(values, pair).sum()))
        return pair, _outside(values, pair)


def _outside(values: NDArray[Any], coding: Coding) -> NDArray[np.bool_]:
    neither: NDArray[np.bool_] = (values != coding[0]) & (values != coding[1]) & ~np.isnan(values)
    return neither


def encode(states: States, coding: Coding) -> NDArray[Any]:
    """The user's values, as bytes where those hold both."""
    for dtype in (np.uint8, np.int8, np.int64):
        limits = np.iinfo(dtype)
        if all(isinstance(value, int) and limits.min <= value <= limits.max for value in coding):
            return np.array(coding, dtype)[states]
    return np.array(coding, np.float64)[states]
