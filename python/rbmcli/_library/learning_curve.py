"""A record for each epoch, for `train --log` and `--plot`."""

import heapq
import json
import math
import time
from collections.abc import Callable, Iterator
from itertools import groupby

from rbmcli._data.binarization import Levels
from rbmcli._library.classifying import Classifier
from rbmcli._library.progress import COUNTS, LABEL_MEASURES, MEASURES
from rbmcli._library.run import Run
from rbmcli._library.training import Training
from rbmcli._native import core
from rbmcli._parameters import tuned
from rbmcli._parameters.groups import UnitGroups
from rbmcli._parameters.machine import Machine, machines_in
from rbmcli._parameters.tensor_file import Record

# These keep the cost near a hundredth of the run's.
_ROWS_PER_PROBE = 50
_FEW_EPOCHS = 200
_UPDATES_PER_LOOK = 32  # in a run of more epochs than that

_LEAST_LABELLED_ROWS = 400  # for an error rate that is within a point or two


class LearningCurve:
    """A watcher. An epoch that it did not look at still has a record, with no measures."""

    def __init__(self, training: Training, run: Run) -> None:
        self._recipe, self._progress = training.history.recipe, training.progress
        self._keeper, self._batches, self._run = training.keeper, training.batches, run
        self._add_to_log: Callable[[bytes], None] | None = None
        rows, curve = training.rows, training.progress.curve
        size = min(max(len(rows) // _ROWS_PER_PROBE, 16), 500)
        self._probe = rows.spread(size).patched().levels()
        self._groups = rows.groups
        size = max(size, _LEAST_LABELLED_ROWS)
        self._labelled = None if rows.labels is None else rows.labelled().spread(size).patched()
        self._inputs: dict[int, Levels] = {0: self._probe}  # the probe, as each machine sees it
        self._started = time.perf_counter() - (curve[-1]["seconds"] if curve else 0)

    def log_to(self, add: Callable[[bytes], None]) -> None:
        self._add_to_log = add

    def lines_so_far(self) -> Iterator[bytes]:
        """The log of a resumed run, up to its checkpoint."""
        return map(self._lines, [None, *self._progress.curve], self._progress.curve)

    def stops(self, stage: int) -> Iterator[int]:
        updates, batches = self._recipe.updates[stage], self._batches[stage]
        stride = batches
        if updates > _FEW_EPOCHS * batches:
            stride *= math.ceil(_UPDATES_PER_LOOK / batches)
        scored = self._keeper.stops(stage) if self._keeper else []
        rising = heapq.merge(
            range(stride, updates, stride), scored, [min(batches, updates), updates]
        )
        return (stop for stop, _ in groupby(rising) if stop > 0)

    def look(self, stack: "core.StackedRBM", stage: int, update: int) -> None:
        curve = self._progress.curve
        before = curve[-1] if curve else None
        if before is not None and (before["layer"], before["update"]) == (stage, update):
            return
        record = self._record(stage, math.ceil(update / self._batches[stage]), update)
        record["seconds"] = round(time.perf_counter() - self._started, 3)
        record |= {key: round(value, 6) for key, value in self._measures(stack, stage)}
        scores = self._progress.selection.latest
        if scores is not None and scores.update == update:
            if scores.of_errors:
                record["valid_error_rate"] = scores.valid
            else:
                record |= {"log_likelihood": scores.training, "valid_log_likelihood": scores.valid}
        curve.append(record)
        if self._add_to_log is not None:
            self._add_to_log(self._lines(before, record))

    def _measures(self, stack: "core.StackedRBM", stage: int) -> Iterator[tuple[str, float]]:
        recipe, threads, tensors = self._recipe, self._run.threads, stack.arrays()

        def machines() -> tuple[Machine, ...]:
            return machines_in(tensors, self._groups.width)

        if stage < recipe.depth:
            if stage not in self._inputs:
                self._inputs[stage] = core.Stack(machines()[:stage]).up(self._probe, threads)
            inputs = self._inputs[stage]
            groups = UnitGroups(recipe.layers[stage]) if stage else self._groups
            yield "reconstruction_error", groups.error(inputs, stack.up_and_down(inputs))
        elif recipe.fine_tune == "up-down":
            lower = core.Stack(tuned.untied(machines(), tensors)[:-1])
            passed = lower.up_and_down(self._probe, threads)
            yield "reconstruction_error", self._groups.error(self._probe, passed)
        if self._labelled is not None and stage >= recipe.depth - 1:
            yield (
                "error_rate",
                Classifier(machines(), tensors, self._run).error_rate(self._labelled),
            )

    def _lines(self, before: Record | None, record: Record) -> bytes:
        """Those of a measured epoch, and of any between it and the one measured before."""
        stage = record["layer"]
        first = before["epoch"] + 1 if before and before["layer"] == stage else 1
        between = (
            self._record(stage, n, n * self._batches[stage]) for n in range(first, record["epoch"])
        )
        return "".join(f"{json.dumps(each)}\n" for each in (*between, record)).encode()

    def _record(self, *counts: int) -> Record:
        measures = MEASURES if self._labelled is None else (*MEASURES, *LABEL_MEASURES)
        return dict(zip(COUNTS, counts, strict=True)) | dict.fromkeys(measures)
