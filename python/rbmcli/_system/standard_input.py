"""Standard input as a source of data."""

import os
import select
import stat
from collections.abc import Mapping, Sequence

from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Reporter

NAME = "standard input"
_PATIENCE_SECONDS = 2


def name_of(path: str) -> str:
    """What messages call an input path."""
    return NAME if path == "-" else path


def is_redirected() -> bool:
    """Whether it is a pipe, a socket or a file, rather than a terminal or /dev/null."""
    try:
        mode = os.fstat(0).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or stat.S_ISREG(mode)


def check_one_reader(paths: Mapping[str, Sequence[str]]) -> None:
    """`paths` has the inputs by what they are."""
    readers = [role for role, own in paths.items() if "-" in own]
    if len(readers) > 1:
        raise UsageError(f"standard input cannot be both {readers[0]} and {readers[1]}.")


def wait(report: Reporter) -> None:
    """Says so if nothing comes for a while."""
    if not select.select([0], [], [], _PATIENCE_SECONDS)[0]:
        report.waiting(f"waiting for {NAME}")


def read_some(descriptor: int, most: int) -> bytes:
    """What a pipe has ready; nothing only at its end, even if it was left non-blocking."""
    while True:
        try:
            return os.read(descriptor, most)
        except BlockingIOError:
            select.select([descriptor], [], [])
