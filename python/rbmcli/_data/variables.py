"""What each column is, where the units are not all binary. A model carries this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.request import ALPHABETS
from rbmcli._parameters.groups import Indices, UnitGroups

Category = str | float

KINDS = ("binary", "categorical", "gaussian")  # in the order of their units


@dataclass(frozen=True)
class Variable:
    kind: str
    values: tuple[Category, ...] = ()  # in the order of its states, unless it is Gaussian
    mean: float = 0  # a Gaussian unit is (value - mean) / scale
    scale: float = 1


@dataclass(frozen=True)
class Variables:
    units: str  # as --units says it
    columns: tuple[Variable, ...]
    alphabet: str | None = None  # of an alignment

    @classmethod
    def of_alignment(cls, alphabet: str, sites: int) -> "Variables":
        site = Variable("categorical", tuple(ALPHABETS[alphabet]))
        return cls("categorical", (site,) * sites, alphabet)

    @classmethod
    def numbered(cls, groups: UnitGroups) -> "Variables":
        """For units that come with no names and no scales."""
        columns = (
            *[Variable("binary", (0, 1))] * groups.binary,
            *(Variable("categorical", tuple(range(size))) for size in groups.categories),
            *[Variable("gaussian")] * groups.gaussians,
        )
        kinds = {column.kind for column in columns}
        return cls(kinds.pop() if len(kinds) == 1 else "mixed", columns)

    @cached_property
    def order(self) -> Indices:
        """The column of each cell of the units."""
        return np.argsort([KINDS.index(column.kind) for column in self.columns], kind="stable")

    @cached_property
    def groups(self) -> UnitGroups:
        kinds = [column.kind for column in self.columns]
        sizes = tuple(len(column.values) for column in self.columns if column.kind == "categorical")
        return UnitGroups(kinds.count("binary"), sizes, kinds.count("gaussian"))

    @cached_property
    def measured(self) -> Indices:
        """The Gaussian columns."""
        return self.order[self.groups.cells - self.groups.gaussians :]

    @cached_property
    def means(self) -> NDArray[np.float64]:
        return np.array([self.columns[at].mean for at in self.measured], float)

    @cached_property
    def scales(self) -> NDArray[np.float64]:
        return np.array([self.columns[at].scale for at in self.measured], float)

    @cached_property
    def alike(self) -> dict[tuple[Category, ...], Indices]:
        """The columns that are not Gaussian, by their values."""
        found: dict[tuple[Category, ...], list[int]] = {}
        for at, column in enumerate(self.columns):
            if column.kind != "gaussian":
                found.setdefault(column.values, []).append(at)
        return {values: np.array(columns) for values, columns in found.items()}

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(v for values in self.alike for v in values if isinstance(v, str))

    @cached_property
    def units_by_column(self) -> Indices:
        """The units, in the order of their columns."""
        return np.argsort(self.groups.of_units(self.order), kind="stable")

    def unit_names(self, column_names: list[str]) -> Iterator[str]:
        """In that order."""
        for name, column in zip(column_names, self.columns, strict=True):
            if column.kind == "gaussian":
                yield name
            else:
                yield from (f"{name}={v}" for v in column.values[column.kind == "binary" :])

    def counts(self) -> str:
        groups = self.groups
        counts = groups.binary, len(groups.categories), groups.gaussians
        names = "binary", "categorical", "Gaussian"
        return ", ".join(f"{n:,} {name}" for n, name in zip(counts, names, strict=True) if n)
