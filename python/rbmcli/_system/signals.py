"""Signals that end a run. They raise Signalled at once, or where that is deferred, at check()."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
# `timeout` and other wrappers can deliver one signal twice, which is not a second Ctrl-C.
_ECHO_SECONDS = 0.1


class Signalled(BaseException):
    """Unwinds the stack, so that a half-written file is removed."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.status = 128 + number


@dataclass
class _State:
    deferrals: int = 0
    pending: int | None = None
    first_at: float | None = None


_state = _State()


def install() -> None:
    for number in _ENDING:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _on_signal)


def check() -> None:
    if (number := _state.pending) is not None:
        _state.pending = None
        raise Signalled(number)


@contextmanager
def deferred() -> Iterator[None]:
    _state.deferrals += 1
    try:
        yield
    finally:
        _state.deferrals -= 1
    if not _state.deferrals:
        check()


def defer_for_good() -> None:
    """For a process that is ending anyway."""
    _state.deferrals += 1


def _on_signal(number: int, _frame: object) -> None:
    if _state.first_at is None:
        _state.first_at = time.monotonic()
    elif number == signal.SIGINT and time.monotonic() > _state.first_at + _ECHO_SECONDS:
        os._exit(128 + number)
    _state.pending = _state.pending or number
    if not _state.deferrals:
        check()
