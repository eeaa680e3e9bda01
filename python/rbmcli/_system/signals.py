"""Signals that end a run. One raises Signalled at once where that is allowed, else at check()."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
# `timeout` and other wrappers can deliver one signal twice, which is not a second Ctrl-C.
_ECHO_SECONDS = 0.1

_at_once = False
_first: tuple[int, float] | None = None  # the signal, and when it came


class Signalled(BaseException):
    """Unwinds the stack, so that a half-written file is removed."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.status = 128 + number


def install() -> None:
    for number in _ENDING:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _on_signal)


def status() -> int:
    """What to exit with for the signal that has come, or 0."""
    return 128 + _first[0] if _first else 0


def check() -> None:
    if _first is not None:
        raise Signalled(_first[0])


@contextmanager
def at_once() -> Iterator[None]:
    with _raising(True):
        check()
        yield


@contextmanager
def deferred() -> Iterator[None]:
    with _raising(False):
        yield
    if _at_once:
        check()


@contextmanager
def _raising(wanted: bool) -> Iterator[None]:
    global _at_once
    before = _at_once
    try:
        _at_once = wanted
        yield
    finally:
        _at_once = before


def _on_signal(number: int, _frame: object) -> None:
    global _first
    if _first is None:
        _first = number, time.monotonic()
    elif number == signal.SIGINT and time.monotonic() > _first[1] + _ECHO_SECONDS:
        os._exit(128 + number)
    if _at_once:
        check()
