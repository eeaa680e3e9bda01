"""The partition function Z of one machine: exact where a layer is small, else estimated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rbmcli._library.pacing import Pacer
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine

MOST_ENUMERATED = 25  # units


@dataclass(frozen=True)
class Check:
    """How far an estimate by annealing can be trusted."""

    chains: int
    steps: int
    effective_chains: float
    reverse_log_z: float
    reverse_error: float


@dataclass(frozen=True)
class Partition:
    log_z: float
    standard_error: float = 0.0
    check: Check | None = None  # None where log Z is exact


def enumerate_states(machine: Machine, run: Run) -> Partition:
    visible, hidden = machine.weights.shape
    enumeration = core.Enumeration(
        machine if visible <= hidden else machine.mirrored(), run.threads
    )
    logs: list[float] = []

    def work(parts: int) -> None:
        logs.extend(enumeration.log_sums(len(logs), parts))

    states = 2 ** min(visible, hidden)
    with run.report.progress("enumerating", states, "states") as advance:
        for parts in Pacer().run(enumeration.parts, work):
            advance(parts * states // enumeration.parts)
    return Partition(log_sum_exp(np.array(logs)))


def log_sum_exp(logs: NDArray[np.float64]) -> float:
    return float(np.logaddexp.reduce(logs))
