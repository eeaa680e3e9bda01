"""All the rows of a data set in memory, in the form that the core takes."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Levels, Units, draw_states
from rbmcli._data.block import PIECE_VALUES
from rbmcli._data.converting import Rows


@dataclass(frozen=True)
class RowSet:
    rows: Units  # levels, or states packed eight to a byte, lowest bit first
    width: int

    @classmethod
    def collect(cls, pieces: Iterable[Rows], width: int) -> "RowSet":
        arrays = [_packed(piece.units) for piece in pieces]
        return cls(np.ascontiguousarray(np.concatenate(arrays)), width)

    @classmethod
    def of_states(cls, pieces: Iterable[Units], width: int) -> "RowSet":
        """Levels are drawn from once, in the same way every time."""
        arrays, done = [], 0
        for units in pieces:
            if units.dtype != np.uint8:
                units = draw_states(units.astype(np.float32), seed=0, first_row=done)
            arrays.append(_packed(units))
            done += len(units)
        return cls(np.ascontiguousarray(np.concatenate(arrays)), width)

    def __len__(self) -> int:
        return len(self.rows)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(f"{len(self)}x{self.width}".encode())
        digest.update(self.rows.data)
        return f"sha256:{digest.hexdigest()}"

    def take(self, chosen: slice | NDArray[np.intp]) -> "RowSet":
        return RowSet(self.rows[chosen], self.width)

    def spread(self, most: int) -> "RowSet":
        """Up to this many rows, from all through the set."""
        count = min(most, len(self))
        return self.take(np.arange(count) * len(self) // count)

    def as_states(self) -> "RowSet":
        return self if self.rows.dtype == np.uint8 else self.of_states(self.pieces(), self.width)

    def levels(self) -> Levels:
        rows = self.rows
        if rows.dtype == np.uint8:
            rows = np.unpackbits(rows.view(np.uint8), axis=1, count=self.width, bitorder="little")
        return rows.astype(np.float32)

    def pieces(self) -> Iterator[Levels]:
        """The levels, a few rows at a time."""
        rows = max(1, PIECE_VALUES // self.width)
        for first in range(0, len(self), rows):
            yield self.take(slice(first, first + rows)).levels()


def _packed(units: Units) -> Units:
    if units.dtype != np.uint8:
        return units
    return np.packbits(units.view(np.uint8), axis=1, bitorder="little")
