"""Drives the core through a recipe, and stops where a watcher wants to look."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from typing import Protocol

from rbmcli._data.row_set import RowSet
from rbmcli._library.pacing import Pacer
from rbmcli._library.recipe import Recipe
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from rbmcli._parameters.tensor_file import Tensors
from rbmcli._system.errors import RbmError


@dataclass(frozen=True)
class Task:
    """What is to be learned, and from where."""

    rows: RowSet
    redraw: bool  # whether levels are probabilities, drawn from at each visit
    trained: tuple[Machine, ...] = ()  # that the first machines start as


class Watcher(Protocol):
    def stops(self, layer: int) -> Iterable[int]:
        """The numbers of this machine's updates after which to look, rising."""

    def look(self, stack: "core.StackedRBM", layer: int, update: int) -> None: ...


def start_core(task: Task, recipe: Recipe, run: Run) -> "core.StackedRBM":
    machines = zip(recipe.layers[1:], recipe.updates, recipe.lr, recipe.weight_decay, strict=True)
    settings = core.Recipe(
        getattr(core.Method, recipe.method.upper().replace("-", "_")),
        recipe.k,
        recipe.batch_size,
        recipe.chains or recipe.batch_size,
        run.seed,
        [core.MachineRecipe(*machine) for machine in machines],
    )
    rows = task.rows
    return core.StackedRBM(rows.rows, rows.width, task.redraw, settings, run.threads, task.trained)


def fit_machine(
    stack: "core.StackedRBM",
    recipe: Recipe,
    layer: int,
    watchers: Sequence[Watcher],
    label: str,
    run: Run,
) -> None:
    """Makes all of one machine's updates. Watchers with one stop look in their order."""
    updates, done, pacer = recipe.updates[layer], 0, Pacer()
    stops = heapq.merge(
        *(zip(watcher.stops(layer), repeat(number)) for number, watcher in enumerate(watchers)),
        [(updates, len(watchers))],
    )
    try:
        with run.report.progress(label, updates, "updates") as advance:
            for stop, due in groupby(stops, key=lambda pair: pair[0]):
                for made in pacer.run(stop - done, stack.unsupervised_train):
                    advance(made)
                done = stop
                for _, number in due:
                    if number < len(watchers):
                        watchers[number].look(stack, layer, stop)
    except core.WeightsTooLarge as error:
        decay = recipe.lr[layer] * recipe.weight_decay[layer] > 1
        raise RbmError(
            f"machine {layer + 1} diverged at a learning rate of {recipe.lr[layer]:g}. Try a lower "
            f"--lr{' or --weight-decay' if decay else ''}."
        ) from error


def tensors_of(stack: "core.StackedRBM") -> Tensors:
    """A copy of the machines begun so far."""
    return {
        name: array.copy() for name, array in stack.arrays().items() if name.startswith("layers.")
    }
