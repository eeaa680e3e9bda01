"""Whether generated rows copy real ones, from their distances to the nearest real rows.

Real rows set the standard, by their distances to the other real rows. A fresh sample from the same
source would lie as they do, however often that source repeats itself.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.row_set import RowSet
from rbmcli._library.distances import nearest_three
from rbmcli._library.pacing import Pacer
from rbmcli._library.run import Run
from rbmcli._native import core

Distances = NDArray[np.int64]

_MOST_QUERIES = 5000
_LEAST_EXCESS = 0.02  # as a share of the generated rows
# The shares of the real rows below each cut at which the two sides are compared.
_CUTS = (0, 0.01, 0.05, 0.25, 0.5)
_NEARER_CHANCE = 1e-4
_SINGLED_OUT_CHANCE = 0.05


@dataclass(frozen=True)
class Neighbours:
    """Each is as (rows, 2): how far a row is from its two nearest real rows."""

    real: Distances
    generated: Distances

    @classmethod
    def find(cls, real: RowSet, generated: RowSet, run: Run) -> "Neighbours":
        # A real row's nearest is itself.
        return cls(
            _nearest(real.spread(len(real)), real, run)[:, 1:],
            _nearest(generated, real, run)[:, :2],
        )

    @property
    def copying(self) -> bool:
        """A copy equals a real row, or is too near one and much nearer to it than to the next.

        That last test lets off blurred or typical rows, which are near to many.
        """
        nearest = self.real[:, 0], self.generated[:, 0]
        real_leads, leads = (side[:, 0] - side[:, 1] for side in (self.real, self.generated))
        return _too_many_low(*nearest, [0], _NEARER_CHANCE) or (
            _too_many_low(*nearest, _cuts(nearest[0]), _NEARER_CHANCE)
            and _too_many_low(real_leads, leads, _cuts(real_leads), _SINGLED_OUT_CHANCE)
        )

    @property
    def hides_copies(self) -> bool:
        """Whether so many real rows repeat that even a whole copy would be no excess."""
        return bool((self.real[:, 0] > 0).mean() < _LEAST_EXCESS)


def _nearest(rows: RowSet, real: RowSet, run: Run) -> Distances:
    if len(rows) > _MOST_QUERIES:  # not a stride, which could follow one chain of many
        rows = rows.take(np.array(core.epoch_order(0, 0, 0, len(rows))[:_MOST_QUERIES]))
    search = nearest_three(real, run.threads)
    found: list[list[int]] = []

    def work(count: int) -> None:
        found.extend(search(rows.take(slice(len(found), len(found) + count))))

    with run.report.progress("finding neighbours", len(rows), "rows") as advance:
        for count in Pacer().run(len(rows), work):
            advance(count)
    return np.array(found)


def _cuts(real: Distances) -> list[int]:
    """Each quantile, and the whole number below it, since many rows may share a value."""
    return [int(cut) - less for cut in np.quantile(real, _CUTS, method="lower") for less in (0, 1)]


def _too_many_low(real: Distances, generated: Distances, cuts: list[int], chance: float) -> bool:
    """Whether generated values are at most one of the cuts more often than real ones, by a margin
    that equal distributions would give with at most about this chance."""
    # Real rows come in pairs that are each other's nearest, so they count as half as many.
    sizes = np.array([len(real) / 2, len(generated)])
    for cut in cuts:
        shares = np.array([(values <= cut).mean() for values in (real, generated)])
        # The likelihood ratio of two shares against one, whose inverse bounds the chance.
        surprise = sizes.sum() * _entropy(sizes @ shares / sizes.sum()) - sum(
            size * _entropy(share) for size, share in zip(sizes, shares, strict=True)
        )
        if shares[1] - shares[0] >= _LEAST_EXCESS and surprise > math.log(len(cuts) / chance):
            return True
    return False


def _entropy(share: float) -> float:
    return -sum(part * math.log(part) for part in (share, 1 - share) if part > 0)
