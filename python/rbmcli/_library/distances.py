"""How far rows are from their nearest neighbours, in whole numbers."""

from collections.abc import Callable

import numpy as np

from rbmcli._data.binarization import States
from rbmcli._data.row_set import RowSet, packed_units
from rbmcli._native import core
from rbmcli._parameters.groups import UnitGroups

Search = Callable[[RowSet], list[list[int]]]

_PARTS_OF_A_DEVIATION = 1000


def unit_of_distance(groups: UnitGroups) -> str:
    return "thousandths of a deviation in a cell" if groups.gaussians else "cells that differ"


def nearest_three(among: RowSet, threads: int) -> Search:
    """Gives each row's distances to the three nearest of these, nearest first."""
    if among.groups.gaussians:
        return lambda rows: _euclidean(rows, among)
    search = core.NearestRows(_bits(among), threads)
    bits_a_cell = 2 if among.groups.categories else 1
    return lambda rows: [[d // bits_a_cell for d in own] for own in search.distances(_bits(rows))]


def _bits(rows: RowSet) -> States:
    """Among sites, which differ in two bits, a binary unit is listed twice."""
    groups = rows.groups
    if groups.categories and groups.binary:
        states = rows.levels().astype(np.uint8)
        return packed_units(np.hstack([states[:, : groups.binary], states])).view(np.uint8)
    return rows.take(slice(None)).stored.view(np.uint8)


def _euclidean(rows: RowSet, among: RowSet) -> list[list[int]]:
    """As a root mean square over the cells."""
    own = rows.levels().astype(float)
    nearest = np.full((len(own), 3), np.inf)
    for piece in among.pieces():
        other = piece.astype(float)
        squares = (own**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * own @ other.T
        nearest = np.partition(np.hstack([nearest, squares]), (0, 1, 2), axis=1)[:, :3]
    parts = _PARTS_OF_A_DEVIATION * np.sqrt(nearest.clip(min=0) / among.groups.cells)
    return np.rint(parts).astype(int).tolist()  # type: ignore[no-any-return]
