"""How work is divided between ranks. Results do not depend on it.

Nodes differ in speed, and so do cores with busy neighbours, so shares move towards those with which
all would end together. Every rank works out the same ones, from the same times.
"""

from collections.abc import Sequence
from itertools import accumulate

_PARTS_EACH = 1024
_LEAST_SECONDS = 0.05  # of work, for its times to count
_SMOOTHING = 0.7
_MOST_UNEVEN = 1.9  # the longest share over the shortest, which the core bounds at 2


class Shares:
    def __init__(self, ranks: int) -> None:
        self._weights = [1.0] * ranks
        self._seconds = [0.0] * ranks
        self._edges = [_PARTS_EACH * rank for rank in range(ranks + 1)]

    def add_work(self, seconds: Sequence[float]) -> None:
        self._seconds = [old + new for old, new in zip(self._seconds, seconds, strict=True)]

    def follow_the_speeds(self) -> None:
        if min(self._seconds) < _LEAST_SECONDS:
            return
        mean = sum(self._seconds) / len(self._seconds)
        moved = [
            weight * (1 + _SMOOTHING * (mean / seconds - 1))
            for weight, seconds in zip(self._weights, self._seconds, strict=True)
        ]
        largest = max(moved)
        self._weights = [max(weight / largest, 1 / _MOST_UNEVEN) for weight in moved]
        self._seconds = [0.0] * len(moved)
        sums = [0, *accumulate(self._weights)]
        self._edges = [round(self._edges[-1] * part / sums[-1]) for part in sums]

    def of(self, rank: int) -> tuple[int, int, int]:
        return self._edges[rank], self._edges[rank + 1], self._edges[-1]

    def cut(self, length: int, rank: int) -> range:
        """As the core cuts it."""
        first, end, parts = self.of(rank)
        return range(length * first // parts, length * end // parts)
