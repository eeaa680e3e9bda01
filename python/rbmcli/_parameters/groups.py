"""The kinds of a layer's units. A cell is one binary unit, categorical site or Gaussian unit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class UnitGroups:
    """They come in this order."""

    binary: int
    categories: tuple[int, ...] = ()  # of each site, which has a unit for each
    gaussians: int = 0

    @property
    def all_binary(self) -> bool:
        return not self.categories and not self.gaussians

    @property
    def cells(self) -> int:
        return self.binary + len(self.categories) + self.gaussians

    @cached_property
    def width(self) -> int:
        return self.binary + sum(self.categories) + self.gaussians

    @property
    def real(self) -> slice:
        """The Gaussian units."""
        return slice(self.width - self.gaussians, self.width)

    @cached_property
    def sizes(self) -> Indices:
        """The units of each cell."""
        return np.array([1] * self.binary + [*self.categories] + [1] * self.gaussians, np.intp)

    @cached_property
    def starts(self) -> Indices:
        """The first unit of each cell."""
        return np.cumsum(self.sizes) - self.sizes

    def of_units(self, of_cells: NDArray[Any]) -> NDArray[Any]:
        """Gives each unit its cell's entry along the last axis."""
        return of_cells if self.cells == self.width else of_cells.repeat(self.sizes, axis=-1)

    def noise(self, density: float) -> NDArray[np.float32]:
        """Means that know nothing of the data: every category alike, and Gaussian units at 0."""
        means = self.of_units(1 / self.sizes).astype(np.float32)
        means[: self.binary], means[self.real] = density, 0
        return means

    def likeliest(self, means: NDArray[Any]) -> NDArray[np.float32]:
        """For each cell of each row: 0 or 1, the number of a category, or a value."""
        cells = means[:, self.starts].astype(np.float32)
        cells[:, : self.binary] = cells[:, : self.binary] > 0.5
        for size in set(self.categories):
            sites = self.binary + np.flatnonzero(np.equal(self.categories, size))
            cells[:, sites] = means[:, self.starts[sites, None] + np.arange(size)].argmax(axis=2)
        return cells

    def error(self, rows: NDArray[np.float32], means: NDArray[np.float32]) -> float:
        """How far the likeliest cells are from those of the rows, on average. A wrong category
        counts 1."""
        if self.all_binary:
            return float(np.abs(rows - (means > 0.5)).mean(dtype=np.float64))
        own = self.likeliest(rows)
        gaps = np.abs(own - self.likeliest(means))
        sites = slice(self.binary, self.cells - self.gaussians)
        gaps[:, sites] = gaps[:, sites] > 0
        return float(gaps.mean(dtype=np.float64))
