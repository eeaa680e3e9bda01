"""How the library tells of its work without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], object]


class Reporter:
    """Says nothing. The command line has one that writes to standard error."""

    def headline(self, text: str) -> None:
        """What the run is about to do."""

    def note(self, text: str) -> None:
        """Something that was decided or done."""

    def warn(self, text: str) -> None:
        """Something that the user may not have meant."""

    def waiting(self, text: str) -> None:
        """Why nothing is happening."""

    @contextmanager
    def holding_until_headline(self) -> Iterator[None]:
        """Keeps notes and warnings back, so that the headline or an error is the first line."""
        yield

    @contextmanager
    def progress(self, label: str, total: int | None, unit: str) -> Iterator[Advance]:
        """Gives a function to call with each amount of work done."""
        yield lambda _amount: None
