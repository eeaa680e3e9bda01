"""A record for each epoch, for `train --log` and `--plot`."""

import heapq
import json
import math
import time
from collections.abc import Callable, Iterator
from itertools import groupby

from rbmcli._data.binarization import Levels
from rbmcli._data.row_set import RowSet
from rbmcli._library.fitting import tensors_of
from rbmcli._library.progress import COUNTS, MEASURES, Progress
from rbmcli._library.recipe import Recipe
from rbmcli._library.run import Run
from rbmcli._library.validation import BestKeeper
from rbmcli._native import core
from rbmcli._parameters.machine import machines_in
from rbmcli._parameters.tensor_file import Record

# These keep the cost near a hundredth of the run's.
_ROWS_PER_PROBE = 50
_FEW_EPOCHS = 200
_UPDATES_PER_LOOK = 32  # in a run of more epochs than that


class LearningCurve:
    """A watcher. An epoch that it did not look at still has a record, with no measures."""

    def __init__(
        self, rows: RowSet, recipe: Recipe, progress: Progress, keeper: BestKeeper | None, run: Run
    ) -> None:
        self._recipe, self._progress, self._keeper, self._run = recipe, progress, keeper, run
        self._add_to_log: Callable[[bytes], None] | None = None
        self._batches = math.ceil(len(rows) / recipe.batch_size)
        self._probe = rows.spread(min(max(len(rows) // _ROWS_PER_PROBE, 16), 500)).levels()
        self._inputs: dict[int, Levels] = {0: self._probe}  # the probe, as each machine sees it
        self._started = time.perf_counter() - (
            progress.curve[-1]["seconds"] if progress.curve else 0
        )

    def log_to(self, add: Callable[[bytes], None]) -> None:
        self._add_to_log = add

    def lines_so_far(self) -> Iterator[bytes]:
        """The log of a resumed run, up to its checkpoint."""
        return map(self._lines, [None, *self._progress.curve], self._progress.curve)

    def stops(self, layer: int) -> Iterator[int]:
        updates, batches = self._recipe.updates[layer], self._batches
        stride = batches
        if updates > _FEW_EPOCHS * batches:
            stride *= math.ceil(_UPDATES_PER_LOOK / batches)
        scored = self._keeper.stops(layer) if self._keeper else []
        rising = heapq.merge(
            range(stride, updates, stride), scored, [min(batches, updates), updates]
        )
        return (stop for stop, _ in groupby(rising) if stop > 0)

    def look(self, stack: "core.StackedRBM", layer: int, update: int) -> None:
        curve = self._progress.curve
        before = curve[-1] if curve else None
        if before is not None and (before["layer"], before["update"]) == (layer, update):
            return
        if layer not in self._inputs:
            below = core.Stack(machines_in(tensors_of(stack))[:layer])
            self._inputs[layer] = below.up(self._probe, self._run.threads)
        record = self._record(layer, math.ceil(update / self._batches), update)
        record["seconds"] = round(time.perf_counter() - self._started, 3)
        record["reconstruction_error"] = round(stack.reconstruction_error(self._inputs[layer]), 6)
        scores = self._progress.selection.latest
        if scores is not None and scores.update == update:
            record |= {"log_likelihood": scores.training, "valid_log_likelihood": scores.valid}
        curve.append(record)
        if self._add_to_log is not None:
            self._add_to_log(self._lines(before, record))

    def _lines(self, before: Record | None, record: Record) -> bytes:
        """Those of a measured epoch, and of any between it and the one measured before."""
        layer = record["layer"]
        first = before["epoch"] + 1 if before and before["layer"] == layer else 1
        between = (self._record(layer, n, n * self._batches) for n in range(first, record["epoch"]))
        return "".join(f"{json.dumps(each)}\n" for each in (*between, record)).encode()

    @staticmethod
    def _record(*counts: int) -> Record:
        return dict(zip(COUNTS, counts, strict=True)) | dict.fromkeys(MEASURES)
