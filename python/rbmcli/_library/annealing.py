"""Estimates log Z by annealed importance sampling (Neal 2001), and checks it with a reverse run."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Levels
from rbmcli._library.pacing import Pacer, sweep_cost
from rbmcli._library.partition import Check, Partition, log_sum_exp
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from rbmcli._system.text import counted

Doubles = NDArray[np.float64]

_FIRST_STEPS = 2000
_PRECISE = 0.015  # a standard error with which the first run is enough
_STEPS_PER_BURN_IN = 10


class _Mean(NamedTuple):
    """Of some importance weights."""

    log: float
    error: float  # of `log`, to first order
    effective_size: float

    @classmethod
    def of(cls, log_weights: Doubles) -> "_Mean":
        count = len(log_weights)
        log = log_sum_exp(log_weights) - math.log(count)
        relative = np.exp(log_weights - log)
        error = float(relative.std(ddof=1)) / math.sqrt(count)
        return cls(log, error, float(count / (relative**2).mean()))


class Annealer:
    def __init__(self, machine: Machine, base_rates: Levels, starts: Levels, run: Run) -> None:
        """There is a chain for each of `starts`, the states from which the reverse run sets out."""
        self._machine, self._starts, self._run = machine, starts, run
        self._chains = core.Annealing(machine, base_rates, len(starts), run.threads)
        self._base_log_z = float(
            len(machine.hidden_bias) * math.log(2) - np.log1p(-base_rates.astype(float)).sum()
        )
        self._pacer = Pacer()

    def estimate(self, steps: int | None) -> Partition:
        """Without `steps`, a short run is followed by a long one unless it is precise."""
        if steps is None:
            first = self._both_ways(_FIRST_STEPS)
            assert first.check is not None
            gap = abs(first.log_z - first.check.reverse_log_z)
            if max(first.standard_error, first.check.reverse_error, gap / 4) <= _PRECISE:
                return first
        return self._both_ways(steps or _long_steps(self._machine))

    def _both_ways(self, steps: int) -> Partition:
        chains = self._chains
        betas = np.linspace(0, 1, steps + 1)
        burn_in = np.ones(math.ceil(steps / _STEPS_PER_BURN_IN))
        label = f"annealing {counted(len(self._starts), 'chain')}"
        with self._run.report.progress(label, 2 * steps + len(burn_in), "steps") as advance:
            chains.start(self._starts, 0, self._run.seed, 2 * steps)
            self._follow(betas[1:], advance)
            forward = _Mean.of(chains.log_weights() + chains.unrounding())

            chains.start(self._starts, 1, self._run.seed, 2 * steps + 1)
            self._follow(burn_in, advance)
            unrounding = _Mean.of(chains.unrounding())
            self._follow(betas[-2::-1], advance)
            # These weights estimate the inverse of the forward ones.
            reverse = _Mean.of(chains.log_weights())
        check = Check(
            len(self._starts),
            steps,
            forward.effective_size,
            self._base_log_z - reverse.log + unrounding.log,
            math.hypot(reverse.error, unrounding.error),
        )
        return Partition(self._base_log_z + forward.log, forward.error, check)

    def _follow(self, betas: Doubles, advance: Callable[[int], object]) -> None:
        def work(steps: int) -> None:
            self._chains.advance(betas[done : done + steps].tolist())

        done = 0
        for steps in self._pacer.run(len(betas), work):
            done += steps
            advance(steps)


def _long_steps(machine: Machine) -> int:
    return int(np.clip(round(6e7 / sweep_cost(machine), -3), 10_000, 100_000))


def doubts(partition: Partition) -> list[str]:
    """Reasons not to trust an estimate, each with its remedy."""
    if (check := partition.check) is None:
        return []
    found = []
    remedy = f"Raise --steps from {check.steps:,}"
    gap = abs(partition.log_z - check.reverse_log_z)
    # An error from one dominant weight is near 1 whatever the truth, so it excuses no larger gap.
    if gap > np.clip(4 * math.hypot(partition.standard_error, check.reverse_error), 0.1, 1):
        found.append(
            f"the forward and reverse runs disagree by {gap:,.2f} nats, so log Z may be off by "
            f"that or more. {remedy}."
        )
    if check.effective_chains < max(10, check.chains / 10):
        found.append(
            f"the effective sample size is only {check.effective_chains:.1f} of "
            f"{counted(check.chains, 'chain')}, so the standard error may be too low. "
            f"{remedy if check.effective_chains < check.chains / 2 else 'Raise --chains'}."
        )
    return found
