"""The ranks of `mpiexec` or `srun`, through mpi4py.

Every exchange begins with a meeting, at which a rank can say instead that it is ending. So ranks
never wait for one that has failed, whatever each was about to send. An ending rank also sends each
of the others a call, tagged with its status, which they look for during long work.
"""

import math
import os
import stat
import time
import warnings
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn, cast

from rbmcli._system import signals, standard_input
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.ranks import ALONE, Ending, RankFailed, RankLost, Ranks, Rows, T
from rbmcli._system.shares import Shares

if TYPE_CHECKING:
    from mpi4py.MPI import Request

# How many tasks a launcher started. The first that is set is from the innermost launcher.
_TASK_COUNTS = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS")
# How long a rank waits for the others. Rank 0 may have a checkpoint to write, so once there is a
# signal it waits least, and is waited for longest.
_AFTER_AN_ERROR_SECONDS = 5
_LEADER_AFTER_A_SIGNAL_SECONDS = 3
_OTHERS_AFTER_A_SIGNAL_SECONDS = 60
_SILENCE_SECONDS = 120  # besides ten times its own work since the last meeting
_SPIN_SECONDS = 0.02
_DONE = 1 << 32  # in place of a checksum

_world: Ranks = ALONE


def world() -> Ranks:
    """Those that this process has joined, if any."""
    return _world


def join() -> Ranks:
    global _world
    if _world is ALONE:
        with signals.deferred():
            _world = _MpiRanks()
            signals.install()  # some MPI libraries set handlers of their own
    name = next((name for name in _TASK_COUNTS if name in os.environ), None)
    if _world.count == 1 and name is not None and os.environ[name] != "1":
        raise UsageError(
            f"--mpi: {name} is {os.environ[name]}, but MPI sees only this task. Start it with the "
            "mpiexec of the MPI that mpi4py uses, or with an --mpi type of srun that fits it."
        )
    return _world


class _MpiRanks(Ranks):
    def __init__(self) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):  # join() tells of a foreign launcher
                from mpi4py import MPI
            from mpi4py.util import pkl5
        except (ImportError, RuntimeError) as error:
            raise RbmError(
                "--mpi needs mpi4py, which is rbm's extra `mpi`, and an MPI library "
                f"({str(error).splitlines()[0]}). Load your cluster's MPI, and run: pip install "
                "mpi4py"
            ) from error
        self._mpi = MPI
        self._comm = pkl5.Intracomm(MPI.COMM_WORLD)  # which can send over 2 GiB
        self.rank, self.count = self._comm.rank, self._comm.size
        self._calls: list[Request] = []
        self._shares = Shares(self.count)
        self._met = time.monotonic()
        self._parted = False  # whether all have learned that the run is ending
        self._unanswered: object = None  # a meeting that was given up, whose memory MPI still has

    def new_share(self) -> tuple[int, int, int]:
        self._shares.follow_the_speeds()
        return self._shares.of(self.rank)

    def own(self, length: int) -> range:
        return self._shares.cut(length, self.rank)

    def check(self) -> None:
        signals.check()
        if self._comm.Iprobe(status=(call := self._mpi.Status())):
            _stop_for(call.tag)

    def check_paths(self, paths: Iterable[str | None]) -> None:
        for path in filter(None, paths):
            mode = 0
            with suppress(OSError):
                mode = os.stat(path).st_mode  # noqa: PTH116
            if path == "-" or path.startswith(("-:", "/dev/stdin")) or stat.S_ISFIFO(mode):
                raise UsageError(
                    "under --mpi every rank reads its inputs itself, so they must be files, not "
                    f"{standard_input.NAME} or a pipe."
                )

    def gathered(self, value: T) -> list[T]:
        with signals.deferred():
            self._meet()
            return self._comm.allgather(value)

    def from_first(self, value: T) -> T:
        with signals.deferred():
            self._meet()
            return cast(T, self._comm.bcast(value))

    def completed(self, rows: Rows, checksum: int | None = None) -> Rows:
        each = rows.nbytes // len(rows)
        sizes = [each * len(self._shares.cut(len(rows), rank)) for rank in range(self.count)]
        whole = [rows.data.cast("B"), sizes, self._mpi.BYTE]
        with signals.deferred():
            self._meet(checksum=checksum)
            _wait(self._comm.Iallgatherv(self._mpi.IN_PLACE, whole))
        return rows

    def end(self, ending: Ending, say: Callable[[str], None]) -> int:
        try:
            if not self._parted and self._unanswered is None:
                self._meet(ending.status, None if ending.status else _DONE)
        except (RankFailed, signals.Signalled):
            pass
        except RbmError as error:
            ending = ending if ending.status else Ending(error.status, str(error))
        if self._unanswered is not None:
            self._comm.Abort(super().end(_named(ending, self.rank), say) or 1)
        _wait(self._comm.Ibarrier())  # rank 0 may be writing a checkpoint
        endings, callers = zip(*self._comm.allgather((ending, bool(self._calls))), strict=True)
        answers = [self._comm.Irecv(bytearray(), rank) for rank in self._others() if callers[rank]]
        self._mpi.Request.Waitall([*self._calls, *answers])
        first = max(range(self.count), key=lambda n: (bool(endings[n].message), endings[n].status))
        if self.leads:
            super().end(_named(endings[first], first), say)
        self._comm.Barrier()  # a launcher may kill the rest when one exits
        return int(endings[first].status)

    def _others(self) -> list[int]:
        return [rank for rank in range(self.count) if rank != self.rank]

    def _meet(self, status: int = 0, checksum: int | None = None) -> None:
        # Outside training, rank 0 may be held up for any time by whatever reads its output.
        patience, worked = math.inf, time.monotonic() - self._met
        if self.leads or checksum not in (None, _DONE):
            patience = _SILENCE_SECONDS + 10 * worked
        words = array("d", [status, checksum or 0, worked] * self.count)
        meeting = self._comm.Iallgather(self._mpi.IN_PLACE, words)
        for waited in _waiting(meeting):
            if ending := status or signals.status():
                self._calls = self._calls or [
                    self._comm.Isend(b"", n, ending) for n in self._others()
                ]
                patience = min(patience, waited + self._patience_when(ending))
            if waited > patience:
                self._unanswered = meeting, words
                signals.check()
                raise RankLost(
                    f"another rank has not answered for {waited:.0f} s. It may have been killed."
                )
        self._met = time.monotonic()
        self._shares.add_work(words[2::3])
        status = int(max(words[::3]))
        self._parted = status != 0 or len(set(words[1::3])) > 1
        if status != 0:
            _stop_for(status)
        if self._parted:
            raise RbmError(
                "the ranks have drifted apart: they no longer compute the same numbers. Run them "
                "on like nodes, from one installation."
            )

    def _patience_when(self, ending: int) -> float:
        if ending < 128:
            return _AFTER_AN_ERROR_SECONDS
        return _LEADER_AFTER_A_SIGNAL_SECONDS if self.leads else _OTHERS_AFTER_A_SIGNAL_SECONDS


def _stop_for(status: int) -> NoReturn:
    raise signals.Signalled(status - 128) if status > 128 else RankFailed


def _named(ending: Ending, rank: int) -> Ending:
    if rank == 0 or ending.message is None:
        return ending
    return Ending(ending.status, f"rank {rank}: {ending.message}")


def _wait(request: "Request") -> None:
    for _ in _waiting(request):
        pass


def _waiting(request: "Request") -> Iterator[float]:
    """Yields the seconds waited so far, leaving out any for which the job was suspended.

    MPI's own wait would keep the core from a rank that shares it, and shut out signals.
    """
    waited, looked = 0.0, time.monotonic()
    while not request.Test():
        yield waited
        if waited < _SPIN_SECONDS:
            os.sched_yield()
        else:
            time.sleep(min(waited / 100, 0.01))
        before, looked = looked, time.monotonic()
        waited += min(looked - before, 0.1)
