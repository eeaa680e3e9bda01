"""Messages and progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rbmcli._system.reporter import Advance, Reporter
from rbmcli._system.text import printable

_FIRST_LOG_SECONDS = 10
_LONGEST_LOG_SECONDS = 300


def say(text: str) -> None:
    if sys.stderr is not None:
        print(f"rbm: {printable(text)}", file=sys.stderr, flush=True)


class Console(Reporter):
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._held: list[str] | None = None
        self._clear_bar: Callable[[], object] = lambda: None

    def headline(self, text: str) -> None:
        held, self._held = self._held or [], None
        self.note(text)
        for line in held:
            self._say(line)

    def note(self, text: str) -> None:
        if not self._quiet:
            self._say(text)

    def warn(self, text: str) -> None:
        self._say(f"warning: {text}")

    def waiting(self, text: str) -> None:
        if not self._quiet:
            self._clear_bar()
            say(text)

    @contextmanager
    def holding_until_headline(self) -> Iterator[None]:
        self._held = []
        try:
            yield
        finally:
            self._held = None

    @contextmanager
    def progress(self, label: str, total: int | None, unit: str) -> Iterator[Advance]:
        if self._quiet or sys.stderr is None:
            yield lambda _amount: None
        elif sys.stderr.isatty():
            from tqdm import tqdm

            with tqdm(
                desc=label,
                total=total,
                unit=f" {unit}",
                unit_scale=total is None or total > 9999,
                leave=False,
                delay=0.3,
                dynamic_ncols=True,
            ) as bar:
                self._clear_bar = bar.clear
                yield bar.update
        else:
            yield _LogLines(label, total, unit).advance

    def _say(self, text: str) -> None:
        if self._held is not None:
            self._held.append(text)
        else:
            self._clear_bar()
            say(text)


class _LogLines:
    """Progress for a log: plain lines, ever further apart."""

    def __init__(self, label: str, total: int | None, unit: str) -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done = 0
        self._started = time.monotonic()
        self._next: float = _FIRST_LOG_SECONDS

    def advance(self, amount: int) -> None:
        self._done += amount
        elapsed = time.monotonic() - self._started
        if elapsed < self._next or self._done == self._total:
            return
        self._next = elapsed + min(elapsed, _LONGEST_LOG_SECONDS)
        rate = self._done / elapsed
        if self._total is None:
            say(f"{self._label}: {self._done:,} {self._unit}, {rate:,.1f} a second")
            return
        left = timedelta(seconds=min(round((self._total - self._done) / rate), 10**12))
        say(
            f"{self._label}: {self._done:,} of {self._total:,} {self._unit}, "
            f"{rate:,.1f} a second, {left} left"
        )
