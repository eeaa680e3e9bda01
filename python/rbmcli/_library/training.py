"""Trains a stack, one machine after another, from the start or from a checkpoint."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rbmcli import __version__
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.row_set import RowSet
from rbmcli._library import decay_search
from rbmcli._library.checkpoint import Checkpoint, Origin
from rbmcli._library.fitting import Task, Watcher, fit_machine, restore, start_core, tensors_of
from rbmcli._library.health import check_chains
from rbmcli._library.model import History, Model
from rbmcli._library.progress import Progress, Selection
from rbmcli._library.recipe import Recipe
from rbmcli._library.run import Run
from rbmcli._library.validation import BestKeeper, Scorer
from rbmcli._native import core, instruction_set
from rbmcli._parameters.machine import machines_in
from rbmcli._system.text import counted

Pause = Callable[[], None]  # called whenever a checkpoint could be taken


class Training:
    def __init__(
        self,
        task: Task,
        preprocessing: Preprocessing,
        history: History,
        valid: RowSet | None,
        earlier: Checkpoint | None,
        run: Run,
    ) -> None:
        self.rows, self.history = task.rows, history
        self.progress = progress = earlier.progress if earlier else Progress()
        self._task, self._preprocessing, self._run = task, preprocessing, run
        self._scorer = self.keeper = None
        if valid is not None:
            self._scorer = scorer = Scorer(task.rows, valid, run)
            batches = math.ceil(len(task.rows) / history.recipe.batch_size)
            self.keeper = BestKeeper(scorer, history.recipe, batches, len(task.trained), progress)

        finished = earlier.model.machines[: progress.layer] if earlier else ()
        self._stack = start_core(task.above(finished), history.recipe, run)
        self._stack.begin_machine(progress.layer)
        self._running = self._stack  # or a trial's
        if progress.selection.trial is not None:
            self._start_trial(progress.selection.trial)
        if earlier is not None:
            restore(self._running, {**earlier.model.tensors, **earlier.state}, earlier.update)

    def run(self, open_decays: Sequence[bool], watchers: Sequence[Watcher], pause: Pause) -> Model:
        """Validation may settle the weight decay of each machine for which it is open."""
        recipe, progress = self.history.recipe, self.progress
        for layer in range(progress.layer, len(recipe.updates)):
            self._stack.begin_machine(layer)
            if len(progress.decays) == layer:
                decay = recipe.weight_decay[layer]
                if recipe.updates[layer] and open_decays[layer] and self._scorer is not None:
                    decay = decay_search.search(decay, partial(self._try, self._scorer, pause))
                progress.decays.append(decay)
            self._running, progress.selection.trial = self._stack, None
            self._stack.set_weight_decay(progress.decays[layer])
            progress.kept.append(recipe.updates[layer] and self._fit(watchers, pause))
            progress.selection = Selection()
        return self.model_at(self._stack, progress.layer - 1, progress.kept[-1])

    def model_at(self, stack: "core.StackedRBM", layer: int, update: int) -> Model:
        tensors, kept = tensors_of(stack), (*self.progress.kept[:layer], update)
        recipe = self._settled_recipe()
        history = replace(
            self.history, recipe=recipe, kept_updates=None if kept == recipe.updates else kept
        )
        return Model(tensors, machines_in(tensors), self._preprocessing, history)

    def checkpoint(self, origin: Origin) -> Checkpoint | None:
        """Views, which last until the run goes on. None if it has diverged."""
        arrays, update = self._running.arrays(), self._running.update
        tensors = {name: array for name, array in arrays.items() if name.startswith("layers.")}
        state = {
            name: array for name, array in arrays.items() if name not in tensors and array.size
        }
        try:
            machines = machines_in(tensors)
        except ValueError:
            return None
        history = replace(self.history, kept_updates=(*self.progress.kept, update))
        model = Model(tensors, machines, self._preprocessing, history)
        return Checkpoint(
            model, state, update, self.progress, origin, instruction_set(), __version__
        )

    def _settled_recipe(self) -> Recipe:
        recipe, decays = self.history.recipe, self.progress.decays
        return replace(recipe, weight_decay=(*decays, *recipe.weight_decay[len(decays) :]))

    def _trial_recipe(self, position: int) -> Recipe:
        return decay_search.trial_recipe(self.history.recipe, self.progress.layer, position)

    def _start_trial(self, position: int) -> None:
        layer = self.progress.layer
        task = self._task.above(machines_in(tensors_of(self._stack))[:layer])
        self._running = self._stack  # which frees the last trial's memory
        self._running = start_core(task, self._trial_recipe(position), self._run)
        self._running.begin_machine(layer)
        self.progress.selection.trial = position

    def _try(self, scorer: Scorer, pause: Pause, position: int) -> float:
        selection, layer = self.progress.selection, self.progress.layer
        if position not in selection.trials:
            if selection.trial != position:
                self._start_trial(position)
            trial = self._trial_recipe(position)
            label = f"machine {layer + 1}, trying weight decay {trial.weight_decay[layer]:g}"
            fit_machine(self._running, trial, [], label, pause, self._run)
            sweeps = trial.sweeps(layer) / 10
            score = scorer.scores(tensors_of(self._running), trial.updates[layer], sweeps).valid
            selection.trials[position] = score
            self._run.report.note(f"{label}: {score:,.3f} nats on the held-out rows")
            pause()
        return selection.trials[position]

    def _fit(self, watchers: Sequence[Watcher], pause: Pause) -> int:
        """Returns the update that is kept."""
        stack, recipe, report = self._stack, self._settled_recipe(), self._run.report
        layer, started, resumed = stack.layer, time.perf_counter(), stack.update > 0
        label, updates = f"machine {layer + 1} of {len(recipe.updates)}", recipe.updates[layer]
        watchers = [self.keeper, *watchers] if self.keeper else watchers
        fit_machine(stack, recipe, watchers, label, pause, self._run)
        report.note(
            f"{label}: {counted(updates, 'update')} ({counted(recipe.epochs[layer], 'epoch')}) "
            f"at rate {recipe.lr[layer]:g} and weight decay {recipe.weight_decay[layer]:g}, "
            f"{'the rest ' * resumed}in {time.perf_counter() - started:.1f} s"
        )
        if recipe.chains is not None:
            check_chains(stack.arrays(), layer, label, report)
        if self.keeper is None:
            return updates
        best = self.keeper.restore(stack)
        report.note(
            f"{label}: kept as of update {best.update:,}, where the held-out rows' "
            f"{'bound' if layer else 'log-likelihood'} was best: {best.valid:,.3f} nats"
        )
        return best.update
