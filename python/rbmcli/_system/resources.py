"""The processors and the memory that this process may use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

MOST_THREADS = 1024

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def default_threads() -> int:
    """OMP_NUM_THREADS, else the least of affinity, Slurm's allowance and the cgroup quota."""
    limits = _from_environment("OMP_NUM_THREADS") or [
        _affinity(),
        *_from_environment("SLURM_CPUS_PER_TASK"),
        *_cgroup_quotas(),
    ]
    return min(*limits, MOST_THREADS)


def physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _from_environment(name: str) -> list[int]:
    # OpenMP allows a list, whose first number is for the outermost level.
    first = os.environ.get(name, "").split(",")[0].strip()
    return [int(first)] if first.isdecimal() and int(first) > 0 else []


def _affinity() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _cgroup_quotas() -> Iterator[int]:
    """The quota of this process's group and of each group above it, in cgroup v2 or v1."""
    for line in _read(_OWN_CGROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            folder = _CGROUP_ROOT / controllers / level
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            numbers = " ".join(_read(folder / name) for name in files).split()
            if len(numbers) == 2 and all(number.isdecimal() for number in numbers):
                yield math.ceil(int(numbers[0]) / int(numbers[1]))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
