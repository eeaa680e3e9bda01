"""Drives the core through a recipe, and stops where a watcher wants to look."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby, repeat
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

    def above(self, finished: Sequence[Machine]) -> "Task":
        """With these as its first machines."""
        return replace(self, trained=(*finished, *self.trained[len(finished) :]))


class Watcher(Protocol):
    def stops(self, layer: int) -> Iterable[int]:
        """The numbers of this machine's updates after which to look, rising."""

    def look(self, stack: "core.StackedRBM", layer: int, update: int) -> None:
        """A run that is resumed at a stop looks there again."""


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
    return core.StackedRBM(
        rows.stored,
        rows.width,
        task.redraw,
        settings,
        run.threads,
        task.trained[: len(recipe.updates)],
        chosen=rows.chosen,
        ranks=run.ranks.count,
        new_share=run.ranks.new_share,
        exchange=run.ranks.completed,
        check=run.ranks.check,
    )


def restore(stack: "core.StackedRBM", tensors: Tensors, update: int) -> None:
    """Puts a checkpoint's state into a core that has begun the same machine."""
    for name, array in stack.arrays().items():
        if array.size:
            if name not in tensors or tensors[name].shape != array.shape:
                raise RbmError(f"the checkpoint does not fit its own recipe, in {name}.")
            array[...] = tensors[name]
    stack.resume(update)


def fit_machine(
    stack: "core.StackedRBM",
    recipe: Recipe,
    watchers: Sequence[Watcher],
    label: str,
    pause: Callable[[], None],
    run: Run,
) -> None:
    """Makes the rest of one machine's updates. Watchers with one stop look in their order."""
    layer, done, pacer = stack.layer, stack.update, Pacer(run.ranks)
    updates = recipe.updates[layer]
    stops = heapq.merge(
        *(zip(watcher.stops(layer), repeat(number)) for number, watcher in enumerate(watchers)),
        [(updates, len(watchers))],
    )
    try:
        with run.report.progress(label, updates - done, "updates") as advance:
            ahead = dropwhile(lambda pair: pair[0] < done, stops)
            for stop, due in groupby(ahead, key=lambda pair: pair[0]):
                for made in pacer.run(stop - stack.update, stack.unsupervised_train):
                    advance(made)
                    pause()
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
