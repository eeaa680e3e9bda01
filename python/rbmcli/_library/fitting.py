"""Drives the core through a recipe, and stops where a watcher wants to look."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, groupby, repeat
from typing import Protocol

from rbmcli._data.row_set import RowSet
from rbmcli._library.pacing import Pacer
from rbmcli._library.recipe import Recipe
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters import tuned
from rbmcli._parameters.machine import Machine
from rbmcli._parameters.tensor_file import Tensors
from rbmcli._system.errors import RbmError


@dataclass(frozen=True)
class Task:
    """What is to be learned, and from where."""

    rows: RowSet
    redraw: bool  # whether levels are probabilities, drawn from at each visit
    trained: tuple[Machine, ...] = ()  # that the first machines start as
    classes: int = 0  # that the rows' labels are of
    tuned: Tensors = field(default_factory=dict)  # an earlier fine-tuning, which goes on

    def above(self, finished: Sequence[Machine]) -> "Task":
        """With these as its first machines."""
        return replace(self, trained=(*finished, *self.trained[len(finished) :]))


class Watcher(Protocol):
    def stops(self, stage: int) -> Iterable[int]:
        """The numbers of this stage's updates after which to look, rising."""

    def look(self, stack: "core.StackedRBM", stage: int, update: int) -> None:
        """A run that is resumed at a stop looks there again."""


def start_core(task: Task, recipe: Recipe, run: Run) -> "core.StackedRBM":
    values = zip(
        [*recipe.layers[1:], 0], recipe.updates, recipe.lr, recipe.weight_decay, strict=False
    )
    stages = [core.MachineRecipe(*stage) for stage in values]
    settings = core.Recipe(
        getattr(core.Method, recipe.method.upper().replace("-", "_")),
        recipe.k,
        recipe.batch_size,
        recipe.chains or recipe.batch_size,
        run.seed,
        stages[: recipe.depth],
    )
    rows = task.rows
    settings.transposed = recipe.init == "transposed"
    settings.tuning = getattr(core.Tuning, recipe.fine_tune.upper().replace("-", "_"))
    settings.tuning_stage, settings.dropout = stages[-1], recipe.dropout()
    if recipe.label_weight is not None:
        settings.classes = task.classes
        settings.label_weight = recipe.label_weight
    return core.StackedRBM(
        rows.stored,
        rows.width,
        task.redraw,
        settings,
        run.threads,
        task.trained[: recipe.depth],
        chosen=rows.chosen,
        labels=rows.labels if settings.classes else None,
        kinds=core.RowKinds(
            rows.groups.categories, rows.groups.gaussians, bool(rows.gaps.any()), rows.weights
        ),
        ranks=run.ranks.count,
        new_share=run.ranks.new_share,
        exchange=run.ranks.completed,
        check=run.ranks.check,
    )


def restore(stack: "core.StackedRBM", tensors: Tensors, update: int) -> None:
    """Puts a checkpoint's state into a core that has begun the same stage."""
    for name, array in stack.arrays().items():
        if array.size:
            if name not in tensors or tensors[name].shape != array.shape:
                raise RbmError(f"the checkpoint does not fit its own recipe, in {name}.")
            array[...] = tensors[name]
    stack.resume(update)


def fit_stage(
    stack: "core.StackedRBM",
    recipe: Recipe,
    watchers: Sequence[Watcher],
    label: str,
    pause: Callable[[], None],
    run: Run,
) -> None:
    """Makes the rest of one stage's updates. Watchers with one stop look in their order."""
    stage, done, pacer = stack.stage, stack.update, Pacer(run.ranks)
    updates = recipe.updates[stage]
    stops = heapq.merge(
        *(zip(watcher.stops(stage), repeat(number)) for number, watcher in enumerate(watchers)),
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
                        watchers[number].look(stack, stage, stop)
    except core.WeightsTooLarge as error:
        rate = recipe.lr[stage]
        what, options = recipe.fine_tune, "--fine-tune-lr"
        if stage < recipe.depth:
            decay = rate * recipe.weight_decay[stage] > 1
            what, options = f"machine {stage + 1}", f"--lr{' or --weight-decay' * decay}"
        raise RbmError(
            f"{what} diverged at a learning rate of {rate:g}. Try a lower {options}."
        ) from error


def is_parameter(name: str) -> bool:
    """Whether one of the core's arrays belongs in a model."""
    return name.startswith(("layers.", *tuned.KINDS))


def tensors_of(stack: "core.StackedRBM") -> Tensors:
    """A copy of the machines begun so far, and of any fine-tuning."""
    return {name: array.copy() for name, array in stack.arrays().items() if is_parameter(name)}
