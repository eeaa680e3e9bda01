"""The means, covariances and principal components of rows, for comparing two sets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.row_set import RowSet
from rbmcli._library.mixing import Doubles

_MOST_COLUMNS = 2048
_COMPONENTS = 4


@dataclass(frozen=True)
class Moments:
    means: Doubles  # of every column
    columns: NDArray[np.intp]  # those that the covariances are of
    covariances: Doubles
    cells: NDArray[np.intp]  # that those columns belong to

    @classmethod
    def of(cls, rows: RowSet) -> "Moments":
        """Wide rows give the covariances of a choice of columns that depends on the width alone."""
        columns = np.arange(rows.width)
        if rows.width > _MOST_COLUMNS:
            # Multiples of the golden ratio scatter evenly, and miss no line of an image.
            columns = np.sort(np.argsort(columns * 0.6180339887498949 % 1)[:_MOST_COLUMNS])
        sums, products = np.zeros(rows.width), np.zeros((len(columns), len(columns)))
        weights, done = rows.own_weights(), 0
        for piece in rows.pieces():  # unweighted, a piece's counts are exact in single precision
            own = piece * weights[done : done + len(piece), None]
            sums += own.sum(axis=0)
            products += own[:, columns].T @ piece[:, columns]
            done += len(piece)
        total = weights.sum(dtype=float)
        means = sums / total
        covariances = products / total - np.outer(means[columns], means[columns])
        return cls(
            means, columns, covariances, rows.groups.of_units(np.arange(rows.groups.cells))[columns]
        )

    def pairs(self) -> Doubles:
        """The covariance of each pair of columns that belong to different cells."""
        return np.asarray(self.covariances[self.cells[:, None] < self.cells])

    def components(self) -> Doubles:
        """The first principal directions, as columns. The largest entry of each is positive."""
        directions = np.linalg.eigh(self.covariances)[1][:, ::-1][:, :_COMPONENTS]
        largest = directions[np.abs(directions).argmax(axis=0), np.arange(directions.shape[1])]
        return np.asarray(directions * np.sign(largest))

    def project(self, rows: RowSet, directions: Doubles) -> Doubles:
        centre = self.means[self.columns]
        return np.concatenate(
            [(piece[:, self.columns] - centre) @ directions for piece in rows.pieces()]
        )


def correlation(first: Doubles, second: Doubles) -> float | None:
    """Pearson's, or None where one side does not vary."""
    if len(first) < 2 or min(np.ptp(first), np.ptp(second)) < 1e-12:
        return None
    return float(np.corrcoef(first, second)[0, 1])
