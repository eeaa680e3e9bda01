"""What the two workers, ours.py and peers.py, have in common.

A worker is a process that does one task on the arrays in one .npz file, and saves the array that
results. It times the work itself, so start-up and reading count on neither side.

    python WORKER.py SIDE TASK INPUT.npz OUTPUT.npy NUMBER...
"""

import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Parameters = Callable[[], tuple[Array, Array, Array]]  # weights, visible and hidden biases
BATCH = 128


class Side(Protocol):
    """A program that is given `weights`, `visible_bias`, `hidden_bias` and `rows`, and for a Potts
    machine `categories`. Its rows are then one-hot.

    A peer has only the methods for the tasks that it is compared on.
    """

    def chains(self, count: int) -> tuple[Callable[[int], object], Callable[[], Array]]:
        """Starts a chain at each of the first rows. Gives ways to sweep them and to read them."""

    def gradient(self, k: int) -> Array:
        """The uncentred gradient of the weights, with a chain of k sweeps from each row."""

    def free_energies(self, update: int) -> Array:
        """Of the rows, under that update of archive.h5."""

    def training(self, k: int, updates: int) -> Callable[[], object]:
        """Sets up a run of PCD from scratch, at the machine's sizes. Gives a way to run it."""

    def learning(self, k: int, batch: int) -> tuple[Callable[[Array, float], object], Parameters]:
        """The same, as ways to make one update on some rows at a rate, and to read the result."""


def serve(sides: Mapping[str, Callable[[dict[str, Array]], Any]]) -> None:
    name, task, source, target, *words = sys.argv[1:]
    arrays = dict(np.load(source))
    side, numbers = sides[name](arrays), [int(word) for word in words]
    tasks = _TASKS | {"learn": lambda side, *numbers: _learn(side, arrays["rows"], *numbers)}
    np.save(target, tasks[task](side, *numbers))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _states(side: Side, count: int, sweeps: int) -> Array:
    sweep, read = side.chains(count)
    sweep(sweeps)
    return read()


def _sweep_time(side: Side, count: int, sweeps: int) -> float:
    sweep, _ = side.chains(count)
    sweep(sweeps // 4)
    return seconds(lambda: sweep(sweeps)) / (count * sweeps)


def _update_time(side: Side, k: int, updates: int) -> float:
    side.training(k, 5)()  # lets PyTorch compile
    return seconds(side.training(k, updates)) / updates


def _learn(side: Side, source: Array, seconds: int, k: int, batch: int, thousandths: int) -> Array:
    """Trains on draws from grey levels, at a rate that falls to 0 as the time runs out."""
    random = np.random.default_rng(0)
    side.learning(k, batch)[0](source[:batch], 0)  # lets PyTorch compile
    update, parameters = side.learning(k, batch)
    started = time.perf_counter()
    while (left := 1 - (time.perf_counter() - started) / seconds) > 0:
        levels = source[random.integers(len(source), size=batch)]
        states = random.random(levels.shape, np.float32) < levels
        update(states.astype(np.float32), left * thousandths / 1000)
    return np.concatenate([part.ravel() for part in parameters()])


_TASKS: dict[str, Callable[..., Array | float]] = {
    "states": _states,
    "gradient": lambda side, k: side.gradient(k),
    "free-energies": lambda side, update: side.free_energies(update),
    "sweep-time": _sweep_time,
    "update-time": _update_time,
}
