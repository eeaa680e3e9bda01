"""Keeps two live runs from writing one output. The system lifts a lock when its holder dies."""

import errno
import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rbmcli._system.errors import RbmError, file_error
from rbmcli._system.output import Output, hidden_beside
from rbmcli._system.reporter import Reporter

_PATIENCE_SECONDS = 1  # for a run that has just been killed


@contextmanager
def held(output: Output, report: Reporter) -> Iterator[None]:
    if output.is_stream():
        yield
        return
    path = hidden_beside(output.target, ".lock")
    try:
        descriptor = _acquire(path, output, report)
    except OSError as error:
        raise file_error(output.name, "write", error) from error
    try:
        with suppress(OSError):  # a full disk is reported by what matters
            os.ftruncate(descriptor, 0)
            os.write(descriptor, f" (process {os.getpid()} on {os.uname().nodename})".encode())
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        with suppress(OSError):
            os.close(descriptor)


def _acquire(path: Path, output: Output, report: Reporter) -> int:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Its last holder may have removed it since it was opened.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
        except BlockingIOError:
            if time.monotonic() > deadline:
                holder = os.read(descriptor, 300).decode(errors="replace")
                os.close(descriptor)
                raise RbmError(
                    f"{output.name}: another run is writing it{holder}. Give each run its own "
                    f"{output.option}, or --mpi if they are tasks of one."
                ) from None
            time.sleep(0.05)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ESTALE):
                report.warn(
                    f"{output.name}: cannot be locked here ({error.strerror}), so see that no "
                    "other run writes it."
                )
                return descriptor
        os.close(descriptor)
