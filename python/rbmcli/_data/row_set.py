"""All the rows of a data set, in memory or mapped from a file, in the form that the core takes."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Levels, States, Units, draw_states
from rbmcli._data.block import PIECE_VALUES
from rbmcli._data.converting import Rows
from rbmcli._data.labels.classes import NO_LABEL, Numbers
from rbmcli._parameters.groups import UnitGroups


class Fingerprint:
    """Of rows as they are stored, taken a piece at a time."""

    def __init__(self, rows: int, width: int) -> None:
        self._digest = hashlib.sha256(f"{rows}x{width}".encode())
        self.add = self._digest.update

    def __str__(self) -> str:
        return f"sha256:{self._digest.hexdigest()}"


@dataclass(frozen=True)
class RowSet:
    stored: Units  # levels with NaN for a missing cell, or states eight to a byte, lowest bit first
    groups: UnitGroups
    chosen: NDArray[np.uint32] | None = None  # the stored rows that are in the set, if not all
    labels: Numbers | None = None  # of the stored rows
    weights: Levels | None = None  # of the stored rows, if they differ

    @classmethod
    def collect(cls, pieces: Iterable[Rows], groups: UnitGroups) -> "RowSet":
        return cls._joined(
            (
                piece.units
                if piece.missing is None
                else np.where(piece.missing, np.float32("nan"), piece.units)
                for piece in pieces
            ),
            groups,
        )

    @classmethod
    def of_states(cls, pieces: Iterable[Units], groups: UnitGroups) -> "RowSet":
        """Levels are drawn from once, in the same way every time."""

        def states() -> Iterator[Units]:
            done = 0
            for units in pieces:
                is_drawn = units.dtype == np.uint8 or groups.gaussians
                yield units if is_drawn else draw_states(units.astype(np.float32), 0, done)
                done += len(units)

        return cls._joined(states(), groups)

    @classmethod
    def _joined(cls, pieces: Iterable[Units], groups: UnitGroups) -> "RowSet":
        arrays = list(map(packed_units, pieces))
        if len({array.dtype for array in arrays}) > 1:  # states among levels
            arrays = [cls(array, groups).levels() for array in arrays]
        return cls(np.ascontiguousarray(np.concatenate(arrays)), groups)

    @property
    def width(self) -> int:
        return self.groups.width

    def __len__(self) -> int:
        return len(self.stored if self.chosen is None else self.chosen)

    @cached_property
    def fingerprint(self) -> str:
        fingerprint = Fingerprint(len(self), self.width)
        for part in self._parts():
            fingerprint.add(part.stored.data)
        return str(fingerprint)

    def take(self, rows: slice | NDArray[np.intp]) -> "RowSet":
        """These rows, which are then all that is stored."""
        stored = rows if self.chosen is None else self.chosen[rows]
        labels = None if self.labels is None else self.labels[stored]
        weights = None if self.weights is None else self.weights[stored]
        return RowSet(self.stored[stored], self.groups, None, labels, weights)

    def where(self, wanted: NDArray[np.bool_]) -> "RowSet":
        """Some of the rows, with no copy of them."""
        numbers = np.arange(len(self), dtype=np.uint32) if self.chosen is None else self.chosen
        return replace(self, chosen=numbers[wanted])

    def own_labels(self) -> Numbers:
        if self.labels is None:
            return np.full(len(self), NO_LABEL, np.int32)
        return self.labels if self.chosen is None else self.labels[self.chosen]

    def labelled(self) -> "RowSet":
        return self.where(self.own_labels() != NO_LABEL)

    def spread(self, most: int) -> "RowSet":
        """Up to this many rows, from all through the set, each as often as its weight says."""
        count = min(most, len(self))
        if self.weights is None or not count:
            return self.take(np.arange(count) * len(self) // max(count, 1))
        sums = self.own_weights().cumsum(dtype=np.float64)
        points = (np.arange(count) + 0.5) / count * sums[-1]
        return replace(self.take(np.searchsorted(sums, points)), weights=None)

    def own_weights(self) -> Levels:
        if self.weights is None:
            return np.ones(len(self), np.float32)
        return self.weights if self.chosen is None else self.weights[self.chosen]

    @cached_property
    def gaps(self) -> NDArray[np.intp]:
        """How many cells each row lacks; empty where the rows are packed, and so lack none."""
        if self.stored.dtype == np.uint8 or not len(self):
            return np.zeros(0, np.intp)
        starts = self.groups.starts
        return np.concatenate([np.isnan(piece[:, starts]).sum(axis=1) for piece in self.pieces()])

    def whole(self) -> "RowSet":
        """The rows that lack no cell."""
        return self.where(self.gaps == 0) if self.gaps.any() else self

    def patched(self) -> "RowSet":
        """With the mean of its unit in place of anything that is missing, for a rough check."""
        if not self.gaps.any():
            return self
        rows = self.take(slice(None))
        known = ~np.isnan(rows.stored)
        means = np.nansum(rows.stored, axis=0) / np.maximum(known.sum(axis=0), 1)
        return replace(rows, stored=np.where(known, rows.stored, means).astype(np.float32))

    def as_states(self) -> "RowSet":
        return self if self.stored.dtype == np.uint8 else self.of_states(self.pieces(), self.groups)

    def all_alike(self) -> bool:
        first = self.take(slice(1)).stored
        return all((part.stored == first).all() for part in self._parts())

    def levels(self) -> Levels:
        rows = self.take(slice(None)).stored
        if rows.dtype == np.uint8:
            rows = unpacked(rows, self.width)
        return rows.astype(np.float32)

    def pieces(self) -> Iterator[Levels]:
        """The levels, a few rows at a time."""
        return (part.levels() for part in self._parts())

    def _parts(self) -> Iterator["RowSet"]:
        rows = max(1, PIECE_VALUES // self.width)
        return (self.take(slice(first, first + rows)) for first in range(0, len(self), rows))


def unpacked(rows: NDArray[np.generic], width: int) -> States:
    """Packed rows, in words of any size, as states."""
    return np.unpackbits(rows.view(np.uint8), axis=1, count=width, bitorder="little")


def packed_units(units: Units) -> Units:
    """States are packed, and levels stay as they are."""
    if units.dtype != np.uint8:
        return units
    return np.packbits(units.view(np.uint8), axis=1, bitorder="little")
