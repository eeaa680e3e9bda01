"""Runs chains from scattered starts in the top machine, and measures how they mix."""

from dataclasses import dataclass

import numpy as np

from rbmcli._data.binarization import Levels
from rbmcli._library import mixing
from rbmcli._library.mixing import Doubles
from rbmcli._library.overflow import check_finite
from rbmcli._library.pacing import Pacer, sweep_cost
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine

MIXED_R_HAT = 1.05
_FIRST_STEPS = 500
_MOST_STEPS = 32_000
_WORK = 4e7  # in units drawn by each chain
# With so many independent samples the autocorrelation time is known to about 3%.
_ENOUGH_SAMPLES = 20_000


@dataclass(frozen=True)
class Diagnosis:
    energies: Doubles  # (steps, chains), with the burn-in
    measured: int  # the last steps, which the rest is of
    correlations: Doubles | None
    autocorrelation_time: float | None
    r_hat: float


def diagnose(
    sampler: "core.StackSampler", machine: Machine, chains: int, steps: int | None, run: Run
) -> Diagnosis:
    """Measures the second half of a run. Without `steps`, it doubles until that is enough."""
    sampler.start(_scattered(machine, chains, run), 0)
    recorder = _Recorder(sampler, run)
    most = steps or min(_WORK / sweep_cost(machine) / sampler.replicas, _MOST_STEPS)
    half = (steps or 2 * _FIRST_STEPS) // 4
    recorder.record((steps or 2 * _FIRST_STEPS) - 2 * half)
    while True:
        found = recorder.measure(half)
        time = found.autocorrelation_time
        enough = time is None or found.measured * chains > _ENOUGH_SAMPLES * time
        if (enough and found.r_hat < 1.01) or 2 * len(found.energies) > most:
            return found
        half *= 2


def _scattered(machine: Machine, chains: int, run: Run) -> Levels:
    """Noise from all off to all on: in the visible layer, or by turns in the hidden one."""
    machine = machine.without_label()
    hidden, groups = len(machine.hidden_bias), machine.groups
    densities = np.linspace(0, 1, chains, dtype=np.float32)[:, None]
    noise = core.uniform_draws(run.seed, core.Purpose.UPWARD_PASS, [], 0, chains, hidden)
    starts = core.Stack([machine]).down((noise < densities).astype(np.float32), run.threads)
    starts[::2] = groups.noise(0)
    starts[::2, : groups.binary] = densities[::2]
    starts[::2, groups.real] = 4 * densities[::2] - 2
    return starts


class _Recorder:
    def __init__(self, sampler: "core.StackSampler", run: Run) -> None:
        self._sampler, self._run = sampler, run
        self._pacer = Pacer()
        self._energies: list[Levels] = []

    def record(self, steps: int) -> Doubles:
        """Runs on, and gives each chain's mean of each unit, and then of its square."""
        means: Doubles = np.zeros(())

        def work(amount: int) -> None:
            nonlocal means
            energies, *sums = self._sampler.trace(amount)
            self._energies.append(energies)
            means = means + np.array(sums, float)

        with self._run.report.progress("running chains", steps, "steps") as advance:
            for taken in self._pacer.run(steps, work):
                advance(taken)
        return means / steps

    def measure(self, half: int) -> Diagnosis:
        """Over the next 2 * half steps. Each half counts as a run, which exposes drift."""
        units, squares = np.concatenate([self.record(half), self.record(half)], axis=1)
        energies = np.concatenate(self._energies).astype(float)
        check_finite(energies)
        runs = np.hstack([energies[-2 * half : -half], energies[-half:]])
        # Modes may have one energy, so every unit is looked at too.
        means = np.column_stack([runs.mean(axis=0), units])
        variances = np.column_stack([runs.var(axis=0), np.maximum(squares - units**2, 0)])
        correlations = mixing.autocorrelations(energies[-2 * half :])
        time = None if correlations is None else mixing.integrated_time(correlations)
        return Diagnosis(
            energies, 2 * half, correlations, time, mixing.r_hat(means, variances, half)
        )
