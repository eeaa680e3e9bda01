"""The partition function Z of one machine: exact where a layer is small, else estimated."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rbmcli._library.pacing import Pacer
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from rbmcli._system.text import counted

MOST_ENUMERATED = 25  # units
_LEAST_EFFECTIVE_CHAINS = 20
_MISSED_NATS = 3  # an estimate is too high by so much with a chance under a twentieth


@dataclass(frozen=True)
class Check:
    """How far an estimate by annealing can be trusted."""

    chains: int
    steps: int
    effective_chains: float
    reverse_log_z: float
    reverse_error: float
    scouted_log_z: float  # the highest that a short run found, on any path


@dataclass(frozen=True)
class Partition:
    log_z: float
    standard_error: float = 0.0
    check: Check | None = None  # None where log Z is exact

    def doubts(self) -> list[str]:
        """Reasons not to trust an estimate, each with its remedy."""
        if (check := self.check) is None:
            return []
        found = []
        more_steps = f"Raise --steps from {check.steps:,}."
        gap = abs(self.log_z - check.reverse_log_z)
        # With one dominant weight an error is near 1 whatever the truth, so it excuses no more.
        if gap > np.clip(4 * math.hypot(self.standard_error, check.reverse_error), 0.1, 1):
            found.append(
                f"the forward and reverse runs disagree by {gap:,.2f} nats, so log Z may be off by "
                f"that or more. {more_steps}"
            )
        if (missed := check.scouted_log_z - self.log_z) > _MISSED_NATS:
            found.append(
                f"a short run found log Z to be {missed:,.1f} nats higher, so this one may have "
                f"missed a mode. Raise --chains from {check.chains:,}."
            )
        if check.effective_chains < _LEAST_EFFECTIVE_CHAINS:
            uneven = check.effective_chains < check.chains / 2
            found.append(
                f"the effective sample size is only {check.effective_chains:.1f} of "
                f"{counted(check.chains, 'chain')}, so the standard error may be too low. "
                f"{more_steps if uneven else 'Raise --chains.'}"
            )
        return found


def states_to_enumerate(machine: Machine) -> int:
    """Of the layer that has fewer. Gaussian units have no end of them."""
    groups, hidden = machine.groups, int(2 ** len(machine.hidden_bias))
    visible = int(2**groups.binary) * math.prod(groups.categories) * max(machine.classes, 1)
    return hidden if groups.gaussians else min(visible, hidden)


def enumerate_states(machine: Machine, run: Run) -> Partition:
    states, enumeration = states_to_enumerate(machine), core.Enumeration(machine, run.threads)
    logs, own = np.empty(enumeration.parts), run.ranks.own(enumeration.parts)
    done = own.start

    def work(parts: int) -> None:
        logs[done : done + parts] = enumeration.log_sums(done, parts)

    with run.report.progress("enumerating", states // run.ranks.count, "states") as advance:
        for parts in Pacer(run.ranks).run(len(own), work):
            done += parts
            advance(parts * states // len(logs))
    return Partition(log_sum_exp(run.ranks.completed(logs)))


def log_sum_exp(logs: NDArray[np.float64]) -> float:
    return float(np.logaddexp.reduce(logs))
