"""The processors and the memory that this process may use."""

import math
import os
import resource
from collections.abc import Iterator
from pathlib import Path

MOST_THREADS = 1024

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def default_threads(sharing: int = 1) -> int:
    """OMP_NUM_THREADS, else the least of affinity, Slurm's allowance and the cgroup quota.

    `sharing` ranks have the same processors.
    """
    limits = _from_environment("OMP_NUM_THREADS") or [
        len(_affinity()) // sharing,
        *_from_environment("SLURM_CPUS_PER_TASK"),
        *(quota // sharing for quota in _cgroup_quotas()),
    ]
    return max(1, min(*limits, MOST_THREADS))


def processors() -> tuple[str, set[int]]:
    """The node, and those on it that this process may use."""
    return os.uname().nodename, _affinity()


def memory_limit() -> int:
    """The least of the machine's memory, `ulimit -v` and the cgroup's limit."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    if (addresses := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(addresses)
    in_cgroups = _cgroup_numbers("memory", ("memory.limit_in_bytes",), ("memory.max",))
    return min(limits + [numbers[0] for numbers in in_cgroups])


def _from_environment(name: str) -> list[int]:
    # OpenMP allows a list, whose first number is for the outermost level.
    first = os.environ.get(name, "").split(",")[0].strip()
    return [int(first)] if first.isdecimal() and int(first) > 0 else []


def _affinity() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def _cgroup_quotas() -> Iterator[int]:
    for numbers in _cgroup_numbers("cpu", ("cpu.cfs_quota_us", "cpu.cfs_period_us"), ("cpu.max",)):
        if len(numbers) == 2:
            yield math.ceil(numbers[0] / numbers[1])


def _cgroup_numbers(
    controller: str, in_v1: tuple[str, ...], in_v2: tuple[str, ...]
) -> Iterator[list[int]]:
    """What these files hold, for this process's group and each group above it that sets a limit."""
    for line in _read(_OWN_CGROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            folder = _CGROUP_ROOT / controllers / level
            words = " ".join(
                _read(folder / name) for name in (in_v1 if controllers else in_v2)
            ).split()
            if words and all(word.isdecimal() for word in words):
                yield list(map(int, words))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
