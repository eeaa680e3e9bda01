"""The processes that make one run. Here there is one; mpi.py has the kind with several."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from rbmcli._system import signals
from rbmcli._system.errors import RbmError

if TYPE_CHECKING:
    from numpy.typing import NDArray

T = TypeVar("T")
Rows = TypeVar("Rows", bound="NDArray[Any]")


class Ending(NamedTuple):
    status: int
    message: str | None = None


class RankFailed(BaseException):
    """Another rank has failed, and has the reason."""


class RankLost(RbmError):
    """Another rank is silent."""


class Ranks:
    """Every rank must make the same calls in the same order, check() and check_paths() apart."""

    rank = 0
    count = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one that writes and prints."""
        return self.rank == 0

    def new_share(self) -> tuple[int, int, int]:
        """Shares the work out anew, and gives this rank's as the core takes it."""
        return 0, 1, 1

    def own(self, length: int) -> range:
        """This rank's present share of so many things."""
        return range(length)

    def check(self) -> None:
        """Raises if a signal is waiting, or another rank has ended."""
        signals.check()

    def check_paths(self, paths: Iterable[str | None]) -> None:
        """Refuses inputs that not every rank can read."""

    def gathered(self, value: T) -> list[T]:
        return [value]

    def from_first(self, value: T) -> T:
        return value

    def completed(self, rows: Rows, checksum: int | None = None) -> Rows:
        """Fills in, in place, the rows that are not this rank's own. Checksums must be equal."""
        return rows

    def require_same(self, what: str, identity: Callable[[], object]) -> None:
        if self.count == 1:
            return
        first, *others = self.gathered(identity())
        for rank, other in enumerate(others, 1):
            if other != first:
                raise RbmError(f"ranks 0 and {rank} do not have the same {what}.")

    def end(self, ending: Ending, say: Callable[[str], None]) -> int:
        """Says the run's last word once, and gives the status that every rank exits with."""
        if ending.message is not None:
            say(ending.message)
        return ending.status


ALONE = Ranks()
