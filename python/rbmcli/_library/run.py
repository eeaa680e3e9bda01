"""What every run that computes is given besides its request."""

import secrets
from dataclasses import dataclass

from rbmcli._system.reporter import Reporter
from rbmcli._system.resources import default_threads


@dataclass(frozen=True)
class Run:
    seed: int
    threads: int
    report: Reporter

    @classmethod
    def settle(cls, seed: int | None, threads: int | None, report: Reporter) -> "Run":
        return cls(
            secrets.randbits(32) if seed is None else seed, threads or default_threads(), report
        )
