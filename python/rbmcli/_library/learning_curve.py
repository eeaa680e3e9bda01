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

_MEASURES = ("seconds", "reconstruction_error", "log_likelihood", "valid_log_likelihood")


class LearningCurve:
    """A watcher. An epoch that it did not look at still has a record, with no measures."""

    def __init__(
        self,
        rows: RowSet,
        recipe: Recipe,
        keeper: BestKeeper | None,
        add_to_log: Callable[[bytes], None] | None,
        run: Run,
    ) -> None:
        self.measured: list[Record] = []
        self._recipe, self._keeper, self._add_to_log, self._run = recipe, keeper, add_to_log, run
        self._batches = math.ceil(len(rows) / recipe.batch_size)
        self._probe = rows.spread(min(max(len(rows) // _ROWS_PER_PROBE, 16), 500)).levels()
        self._inputs: dict[int, Levels] = {0: self._probe}  # the probe, as each machine sees it
        self._recorded = dict.fromkeys(range(len(recipe.updates)), 0)  # epochs, by layer
        self._started = time.perf_counter()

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
        if layer not in self._inputs:
            below = core.Stack(machines_in(tensors_of(stack))[:layer])
            self._inputs[layer] = below.up(self._probe, self._run.threads)
        last = math.ceil(update / self._batches)
        records: list[Record] = [
            {"layer": layer, "epoch": epoch, "update": min(epoch * self._batches, update)}
            | dict.fromkeys(_MEASURES)
            for epoch in range(self._recorded[layer] + 1, last + 1)
        ]
        self._recorded[layer] = last
        record = records[-1]
        record["seconds"] = round(time.perf_counter() - self._started, 3)
        record["reconstruction_error"] = round(stack.reconstruction_error(self._inputs[layer]), 6)
        scores = self._keeper.latest.get(layer) if self._keeper else None
        if scores is not None and scores.update == update:
            record |= {"log_likelihood": scores.training, "valid_log_likelihood": scores.valid}
        self.measured.append(record)
        if self._add_to_log is not None:
            self._add_to_log("".join(f"{json.dumps(each)}\n" for each in records).encode())
