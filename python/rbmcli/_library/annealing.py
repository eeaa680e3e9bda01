"""Estimates log Z by annealed importance sampling (Neal 2001), and checks it with a reverse run."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Levels
from rbmcli._library.pacing import Pacer, sweep_cost
from rbmcli._library.partition import Check, Partition, log_sum_exp
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from rbmcli._system.reporter import Advance

Doubles = NDArray[np.float64]

FIRST_CHAINS = 256
_FIRST_STEPS = 2000
_MOST_CHAINS = 16_384
_BATCH = 1024  # forward chains in memory at once
_STEPS_PER_BURN_IN = 10
_PRECISE = 0.015  # a standard error that is enough
_EVEN_WEIGHTS = 0.3  # a variance of the log weights below which chains help more than steps
# The strengths of bend that are scouted: see cpp/sampling/path.hpp.
_BENDS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SCOUTS = 64
_SURPRISE = 2.0  # nats by which one path's estimate must pass another's to show a missed mode


class _Mean(NamedTuple):
    """Of some importance weights."""

    log: float
    error: float  # of `log`, to first order
    effective_size: float
    mean_log: float
    log_variance: float

    @classmethod
    def of(cls, logs: Doubles) -> "_Mean":
        relative = np.exp(logs - logs.max())
        error = float(relative.std(ddof=1) / relative.mean()) / math.sqrt(len(logs))
        size = float(relative.sum() ** 2 / (relative**2).sum())
        log = log_sum_exp(logs) - math.log(len(logs))
        return cls(log, error, size, float(logs.mean()), float(logs.var()))


def _base_log_z(machine: Machine, rates: Doubles) -> float:
    """Of the independent units where the path starts."""
    groups = machine.groups
    sites = np.add.reduceat(rates[: machine.inputs], groups.starts)
    return float(
        len(machine.hidden_bias) * math.log(2)
        - np.log1p(-rates[: groups.binary]).sum()
        + np.log(sites[groups.binary : groups.cells - groups.gaussians]).sum()
        + groups.gaussians * math.log(2 * math.pi) / 2
        + (math.log(rates[machine.inputs :].sum()) if machine.classes else 0)
    )


class Annealer:
    def __init__(self, machine: Machine, base_rates: Levels, starts: Levels, run: Run) -> None:
        """The reverse run has a chain from each of `starts`, which are states."""
        self._machine, self._base_rates, self._starts, self._run = machine, base_rates, starts, run
        self._base_log_z = _base_log_z(machine, base_rates.astype(float))
        self._runs = 0

    def estimate(self, chains: int | None, steps: int | None) -> Partition:
        """Without `steps`, a short run comes first. Unless it is precise it only plans another."""
        scouting = min(math.ceil(steps / 2), _FIRST_STEPS) if steps else _FIRST_STEPS
        bend, scouted = self._scout(scouting)
        forward, check = self._both_ways(bend, len(self._starts), steps or _FIRST_STEPS, scouted)
        gap = abs(forward.log - check.reverse_log_z)
        error = max(forward.error, check.reverse_error, gap / 4)
        if steps is None and error > _PRECISE:
            plan = self._plan(chains, error, forward.log_variance)
            forward, check = self._both_ways(bend, *plan, scouted)
        return Partition(forward.log, forward.error, check)

    def _scout(self, steps: int) -> tuple[float, float]:
        """The bend to use, and the highest log Z that any gave.

        An estimate is too high by x nats with a chance under exp(-x), but may be too low by any
        amount. So a path that finds much more than the steadiest one has found a mode.
        """
        with self._run.report.progress(
            "scouting", len(_BENDS) * _SCOUTS * steps, "sweeps"
        ) as advance:
            found = {bend: self._forward(bend, _SCOUTS, steps, advance) for bend in _BENDS}
        steadiest = max(_BENDS, key=lambda bend: found[bend].mean_log)
        highest = max(_BENDS, key=lambda bend: found[bend].log)
        missed = found[highest].log > found[steadiest].log + _SURPRISE
        return highest if missed else steadiest, found[highest].log

    def _plan(self, chains: int | None, error: float, log_variance: float) -> tuple[int, int]:
        """Chains and steps that should be precise, within about one time at any size."""
        # The work is counted in steps of the first run's chains.
        longest = min(max(5e7 / sweep_cost(self._machine), 10_000), 100_000)
        work = min(longest, 2 * _FIRST_STEPS * (error / _PRECISE) ** 2)
        if chains is not None:
            return chains, int(round(work, -3))
        even = _FIRST_STEPS * log_variance / _EVEN_WEIGHTS
        steps = int(round(np.clip(even, 2 * _FIRST_STEPS, work), -3))
        # The reverse run keeps its chains, so the forward one has the rest of twice the work.
        return min(FIRST_CHAINS * max(1, round(2 * work / steps - 1)), _MOST_CHAINS), steps

    def _both_ways(
        self, bend: float, count: int, steps: int, scouted: float
    ) -> tuple[_Mean, Check]:
        ranks = self._run.ranks
        burn_in = np.ones(math.ceil(steps / _STEPS_PER_BURN_IN))
        sweeps = count * steps + len(self._starts) * (len(burn_in) + steps)
        with self._run.report.progress("annealing", sweeps, "sweeps") as advance:
            forward = self._forward(bend, count, steps, advance)
            chains = self._started(bend, self._starts, beta=1)
            self._follow(chains, burn_in, advance)
            unrounding = self._mean(ranks.completed(chains.unrounding()))
            self._follow(chains, np.linspace(1, 0, steps + 1)[1:], advance)
        # These weights estimate the inverse of the forward ones.
        reverse = self._mean(ranks.completed(chains.log_weights() - self._base_log_z))
        error = math.hypot(reverse.error, unrounding.error)
        log_z = unrounding.log - reverse.log
        return forward, Check(count, steps, forward.effective_size, log_z, error, scouted)

    def _forward(self, bend: float, count: int, steps: int, advance: Advance) -> _Mean:
        """Of weights that estimate Z."""
        logs = []
        for first in range(0, count, _BATCH):
            blank = np.zeros((min(_BATCH, count - first), len(self._base_rates)), np.float32)
            chains = self._started(bend, blank, beta=0)
            self._follow(chains, np.linspace(0, 1, steps + 1)[1:], advance)
            own = self._base_log_z + chains.log_weights() + chains.unrounding()
            logs.append(self._run.ranks.completed(own))
        return self._mean(np.concatenate(logs))

    def _mean(self, logs: Doubles) -> _Mean:
        """All ranks take the first's figures, since NumPy's last bits vary with the processor."""
        return self._run.ranks.from_first(_Mean.of(logs))

    def _started(self, bend: float, rows: Levels, beta: float) -> "core.Annealing":
        chains = core.Annealing(
            self._machine,
            self._base_rates,
            bend,
            len(rows),
            self._run.threads,
            self._run.ranks.new_share(),
        )
        chains.start(rows, beta, self._run.seed, self._runs)
        self._runs += 1
        return chains

    def _follow(self, chains: "core.Annealing", betas: Doubles, advance: Advance) -> None:
        def work(steps: int) -> None:
            chains.advance(betas[done : done + steps].tolist())

        done, count = 0, len(chains.log_weights())
        for steps in Pacer(self._run.ranks).run(len(betas), work):
            done += steps
            advance(steps * count)
