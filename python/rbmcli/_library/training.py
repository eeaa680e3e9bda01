"""Trains a stack, one machine after another."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.row_set import RowSet
from rbmcli._library import decay_search
from rbmcli._library.fitting import Task, Watcher, fit_machine, start_core, tensors_of
from rbmcli._library.health import check_chains
from rbmcli._library.model import History, Model
from rbmcli._library.run import Run
from rbmcli._library.validation import BestKeeper, Scorer
from rbmcli._native import core
from rbmcli._parameters.machine import machines_in
from rbmcli._system.text import counted


class Training:
    def __init__(
        self,
        task: Task,
        preprocessing: Preprocessing,
        history: History,
        valid: RowSet | None,
        run: Run,
    ) -> None:
        self._task, self._preprocessing, self._history = task, preprocessing, history
        self._run = run
        self._kept: list[int] = []  # the update that each finished machine is as of
        self._scorer = self.keeper = None
        if valid is not None:
            self._scorer = Scorer(task.rows, valid, run)
            batches = math.ceil(len(task.rows) / history.recipe.batch_size)
            self.keeper = BestKeeper(self._scorer, history.recipe, batches, len(task.trained))

    def run(self, open_decays: Sequence[bool], watchers: Sequence[Watcher]) -> Model:
        """Validation may settle the weight decay of each machine for which it is open."""
        stack = start_core(self._task, self._history.recipe, self._run)
        for layer, updates in enumerate(self._history.recipe.updates):
            stack.begin_machine(layer)
            if updates and open_decays[layer] and self._scorer is not None:
                self._settle_decay(stack, layer, self._scorer)
            self._kept.append(updates and self._fit(stack, layer, watchers))
        return self.model_at(stack, len(self._kept) - 1, self._kept[-1])

    def model_at(self, stack: "core.StackedRBM", layer: int, update: int) -> Model:
        tensors, kept = tensors_of(stack), (*self._kept[:layer], update)
        whole = kept == self._history.recipe.updates
        history = replace(self._history, kept_updates=None if whole else kept)
        return Model(tensors, machines_in(tensors), self._preprocessing, history)

    def _settle_decay(self, stack: "core.StackedRBM", layer: int, scorer: Scorer) -> None:
        recipe = self._history.recipe
        trained = (*machines_in(tensors_of(stack))[:layer], *self._task.trained[layer:])
        task = replace(self._task, trained=trained)
        decay = decay_search.search(task, recipe, layer, scorer, self._run)
        stack.set_weight_decay(decay)
        decays = (*recipe.weight_decay[:layer], decay, *recipe.weight_decay[layer + 1 :])
        self._history = replace(self._history, recipe=replace(recipe, weight_decay=decays))

    def _fit(self, stack: "core.StackedRBM", layer: int, watchers: Sequence[Watcher]) -> int:
        """Returns the update that is kept."""
        recipe, report = self._history.recipe, self._run.report
        label, updates = f"machine {layer + 1} of {len(recipe.updates)}", recipe.updates[layer]
        started = time.perf_counter()
        watchers = [self.keeper, *watchers] if self.keeper else watchers
        fit_machine(stack, recipe, layer, watchers, label, self._run)
        report.note(
            f"{label}: {counted(updates, 'update')} ({counted(recipe.epochs[layer], 'epoch')}) "
            f"at rate {recipe.lr[layer]:g} and weight decay {recipe.weight_decay[layer]:g}, in "
            f"{time.perf_counter() - started:.1f} s"
        )
        if recipe.chains is not None:
            check_chains(stack.arrays(), layer, label, report)
        if self.keeper is None:
            return updates
        self.keeper.restore(stack)
        best = self.keeper.best[layer]
        report.note(
            f"{label}: kept as of update {best.update:,}, where the held-out rows' "
            f"{'bound' if layer else 'log-likelihood'} was best: {best.valid:,.3f} nats"
        )
        return best.update
