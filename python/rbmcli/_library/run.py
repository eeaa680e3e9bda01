"""What every run that computes is given besides its request."""

import os
import platform
import secrets
from dataclasses import dataclass

from rbmcli._native import instruction_set, instruction_sets
from rbmcli._system import mpi
from rbmcli._system.ranks import ALONE, Ranks
from rbmcli._system.reporter import Reporter
from rbmcli._system.resources import default_threads, processors
from rbmcli._system.version import VERSION


@dataclass(frozen=True)
class Run:
    seed: int
    threads: int
    report: Reporter
    ranks: Ranks = ALONE

    @classmethod
    def settle(
        cls, seed: int | None, threads: int | None, report: Reporter, over_mpi: bool = False
    ) -> "Run":
        ranks = mpi.join() if over_mpi else ALONE
        if ranks.count > 1:
            report = report if ranks.leads else Reporter()
            _agree_on_the_core(ranks, report)
        ranks.require_same("--seed", lambda: seed)
        seed = ranks.from_first(secrets.randbits(32) if seed is None else seed)
        sharing = ranks.gathered(processors()).count(processors())
        return cls(seed, threads or default_threads(sharing), report, ranks)


def _agree_on_the_core(ranks: Ranks, report: Reporter) -> None:
    """Ranks stay alike only if each does the same arithmetic."""
    ranks.require_same("version of rbm", lambda: VERSION)
    ranks.require_same("kind of processor", platform.machine)
    used = set(ranks.gathered(instruction_set()))
    if len(used) > 1:
        os.environ["RBM_SIMD"] = lowest = next(name for name in instruction_sets() if name in used)
        report.note(f"the ranks' instruction sets differ, so all use {lowest}")
