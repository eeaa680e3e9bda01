"""The choice among the C++ core's builds, one for each instruction set."""

import os
from functools import cache
from importlib import import_module

from rbmcli._system.errors import UsageError


@cache
def instruction_sets() -> tuple[str, ...]:
    """Those that this processor runs, slowest first."""
    return tuple(import_module(f"{__name__}._baseline").instruction_sets())


def instruction_set() -> str:
    """The one that RBM_SIMD forces, else the fastest."""
    forced = os.environ.get("RBM_SIMD", "")
    if forced and forced not in instruction_sets():
        raise UsageError(
            f"RBM_SIMD is {forced}, but this processor runs only {', '.join(instruction_sets())}."
        )
    return forced or instruction_sets()[-1]
