"""Calls the core in stretches, so that progress and signals are handled in between."""

import time
from collections.abc import Callable, Iterator

from rbmcli._parameters.machine import Machine
from rbmcli._system.ranks import ALONE, Ranks

_STRETCH_SECONDS = 0.1


def sweep_cost(machine: Machine) -> float:
    """Roughly, in units drawn. Default lengths follow it and never the clock, so they repeat."""
    real_weights = len(machine.precisions) * len(machine.hidden_bias)
    return sum(machine.weights.shape) + machine.weights.size / 256 + real_weights / 32


class Pacer:
    """Learns how much of one kind of work fits in a stretch. Results do not depend on that."""

    def __init__(self, ranks: Ranks = ALONE, in_step: bool = False) -> None:
        """`in_step` is for work in which the ranks exchange something once for each stretch."""
        self._ranks, self._in_step = ranks, in_step
        self._amount = 1

    def run(self, total: int, work: Callable[[int], object]) -> Iterator[int]:
        """Calls work(amount) until the amounts make `total`, and yields each once it is done."""
        while total > 0:
            self._ranks.check()
            amount = min(total, self._amount)
            amount = min(self._ranks.gathered(amount)) if self._in_step else amount
            started = time.perf_counter()
            work(amount)
            fitting = amount * _STRETCH_SECONDS / max(time.perf_counter() - started, 1e-6)
            self._amount = max(1, min(int(fitting), 8 * self._amount))
            yield amount
            total -= amount
