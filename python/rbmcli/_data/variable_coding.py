"""From the cells of a table to units that are not all binary, and back."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.alphabets import letter_numbers
from rbmcli._data.binarization import Units
from rbmcli._data.block import Block
from rbmcli._data.lexicon import are_words
from rbmcli._data.variables import Category, Variables
from rbmcli._system.text import listed

# A row of a table with a measurement as it is, the number of a category, or NaN if it is missing.
Cells = NDArray[np.float64]

_FARTHEST = 1e6  # scales from the mean, past which single precision says nothing
_DIGITS = 7


def cells_of(block: Block, variables: Variables) -> Cells:
    if block.is_alignment and variables.alphabet is not None:
        return letter_numbers(block.values, variables.alphabet)
    if variables.alphabet is not None and not are_words(block.values).any():
        block = replace(block, lexicon=None)  # the letters' numbers, as other programs keep them
    cells = block.values.astype(np.float64)
    for values, columns in variables.alike.items():
        keys = np.array([_key(value, number, block) for number, value in enumerate(values)])
        if block.values.dtype.kind == "f":
            keys = keys.astype(block.values.dtype)
        order = np.argsort(keys)
        own = cells[:, columns]
        places = order[np.searchsorted(keys[order], own).clip(max=len(keys) - 1)]
        if (unknown := (keys[places] != own) & ~np.isnan(own)).any():
            known = listed(list(map(str, values)), 12)
            raise block.bad_cell(_among(unknown, columns, cells), f"the model knows only {known}.")
        cells[:, columns] = np.where(np.isnan(own), np.nan, places)
    measured = cells[:, variables.measured]
    if (words := are_words(measured)).any():
        raise block.bad_cell(_among(words, variables.measured, cells), "the column has numbers.")
    if (far := np.abs(measured - variables.means) > _FARTHEST * variables.scales).any():
        problem = "that is over a million deviations from the mean of the training rows."
        raise block.bad_cell(_among(far, variables.measured, cells), problem)
    return cells


def _key(value: Category, number: int, block: Block) -> float:
    """How a category stands in the block. An array of numbers has a word's place in its column."""
    if not isinstance(value, str):
        return float(value)
    return float(number) if block.lexicon is None else block.lexicon.value_of(value)


def _among(marked: NDArray[np.bool_], columns: NDArray[np.intp], cells: Cells) -> NDArray[np.bool_]:
    whole = np.zeros(cells.shape, bool)
    whole[:, columns] = marked
    return whole


def to_units(cells: Cells, variables: Variables) -> Units:
    """States, unless some units are Gaussian. The units of a missing cell are 0."""
    groups = variables.groups
    ordered = cells[:, variables.order]
    units = np.zeros((len(cells), groups.width), np.float32 if groups.gaussians else np.uint8)
    units[:, : groups.binary] = ordered[:, : groups.binary] == 1
    sites = slice(groups.binary, groups.cells - groups.gaussians)
    known = ~np.isnan(ordered[:, sites])
    chosen = groups.starts[sites] + np.where(known, ordered[:, sites], 0).astype(np.intp)
    np.put_along_axis(units, chosen, known, axis=1)
    standard = (ordered[:, sites.stop :] - variables.means) / variables.scales
    units[:, groups.real] = np.nan_to_num(standard)
    return units


def from_units(units: NDArray[Any], variables: Variables) -> Cells:
    """The likeliest cells."""
    cells = np.empty((len(units), len(variables.columns)))
    cells[:, variables.order] = variables.groups.likeliest(units)
    cells[:, variables.measured] = _measurements(units, variables)
    return cells


def as_means(units: NDArray[Any], variables: Variables) -> NDArray[np.float64]:
    """Each unit's probability or its mean in the user's units, in the order of the columns."""
    means = units.astype(np.float64)
    means[:, variables.groups.real] = _measurements(units, variables)
    return means[:, variables.units_by_column]


def _measurements(units: NDArray[Any], variables: Variables) -> NDArray[np.float64]:
    """With as many digits as single precision gives on each column's scale."""
    values = variables.means + variables.scales * units[:, variables.groups.real]
    places = np.clip(_DIGITS - 1 - np.floor(np.log10(variables.scales)), -300, 300)
    up, down = 10 ** places.clip(min=0), 10 ** (-places).clip(min=0)
    return np.asarray(np.rint(values * up / down) * down / up + 0.0)
