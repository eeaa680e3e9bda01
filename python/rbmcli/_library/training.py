"""Trains a stack, one stage after another, from the start or from a checkpoint."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.row_set import RowSet
from rbmcli._library import decay_search
from rbmcli._library.checkpoint import Checkpoint, Origin
from rbmcli._library.fitting import (
    Task,
    Watcher,
    fit_stage,
    is_parameter,
    restore,
    start_core,
    tensors_of,
)
from rbmcli._library.health import check_chains
from rbmcli._library.model import History, Model
from rbmcli._library.progress import Progress, Selection
from rbmcli._library.recipe import Recipe
from rbmcli._library.run import Run
from rbmcli._library.validation import BestKeeper, Scorer
from rbmcli._native import core, instruction_set
from rbmcli._parameters import tuned
from rbmcli._parameters.machine import machines_in
from rbmcli._system.text import counted
from rbmcli._system.version import VERSION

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
        recipe, labelled = history.recipe, history.labels.rows if history.labels else 0
        self.batches = [
            recipe.batches(n, len(task.rows), labelled) for n in range(len(recipe.updates))
        ]
        self._scorer = self.keeper = None
        if valid is not None:
            self._scorer = scorer = Scorer(task.rows, valid, preprocessing.log_scale, run)
            self.keeper = BestKeeper(scorer, recipe, self.batches, len(task.trained), progress)

        finished = earlier.model.machines[: progress.stage] if earlier else ()
        self._stack = start_core(task.above(finished), self._settled_recipe(), run)
        self._begin(progress.stage)
        self._running = self._stack  # or a trial's
        if progress.selection.trial is not None:
            self._start_trial(progress.selection.trial)
        if earlier is not None:
            restore(self._running, {**earlier.model.tensors, **earlier.state}, earlier.update)

    def run(self, open_decays: Sequence[bool], watchers: Sequence[Watcher], pause: Pause) -> Model:
        """Validation may settle the weight decay of each stage for which it is open."""
        recipe, progress = self.history.recipe, self.progress
        for stage in range(progress.stage, len(recipe.updates)):
            self._begin(stage)
            if len(progress.decays) == stage:
                decay = recipe.weight_decay[stage]
                if recipe.updates[stage] and open_decays[stage] and self._scorer is not None:
                    decay = decay_search.search(decay, partial(self._try, self._scorer, pause))
                if stage == recipe.depth and recipe.fine_tune == "up-down":
                    decay = progress.decays[-1]
                progress.decays.append(decay)
            self._running, progress.selection.trial = self._stack, None
            self._stack.set_weight_decay(progress.decays[stage])
            progress.kept.append(recipe.updates[stage] and self._fit(watchers, pause))
            progress.selection = Selection()
        return self.model_at(self._stack, progress.stage - 1, progress.kept[-1])

    def model_at(self, stack: "core.StackedRBM", stage: int, update: int) -> Model:
        kept, recipe = (*self.progress.kept[:stage], update), self._settled_recipe()
        history = replace(
            self.history, recipe=recipe, kept_updates=None if kept == recipe.updates else kept
        )
        carried = self._task.tuned if stage == recipe.depth else {}
        return Model.of({**carried, **tensors_of(stack)}, self._preprocessing, history)

    def checkpoint(self, origin: Origin) -> Checkpoint | None:
        """Views, which last until the run goes on. None if it has diverged."""
        arrays, update = self._running.arrays(), self._running.update
        tensors = {name: array for name, array in arrays.items() if is_parameter(name)}
        state = {
            name: array for name, array in arrays.items() if name not in tensors and array.size
        }
        history = replace(self.history, kept_updates=(*self.progress.kept, update))
        try:
            model = Model.of(tensors, self._preprocessing, history)
        except ValueError:
            return None
        return Checkpoint(model, state, update, self.progress, origin, instruction_set(), VERSION)

    def _begin(self, stage: int) -> None:
        if self._stack.stage == stage:
            return
        self._stack.begin_stage(stage)
        if stage == self.history.recipe.depth:
            # An earlier way up is also where a new classifier starts.
            arrays, earlier = self._stack.arrays(), self._task.tuned
            for name in filter(is_parameter, arrays):
                source = (
                    name if name in earlier else name.replace(tuned.CLASSIFIER, tuned.UP_DOWN[0])
                )
                if source in earlier:
                    arrays[name][...] = earlier[source]

    def _settled_recipe(self) -> Recipe:
        recipe, decays = self.history.recipe, self.progress.decays
        return replace(recipe, weight_decay=(*decays, *recipe.weight_decay[len(decays) :]))

    def _trial_recipe(self, position: int) -> Recipe:
        return decay_search.trial_recipe(self.history.recipe, self.progress.stage, position)

    def _start_trial(self, position: int) -> None:
        layer = self.progress.stage
        task = self._task.above(machines_in(tensors_of(self._stack), self.rows.width)[:layer])
        self._running = self._stack  # which frees the last trial's memory
        self._running = start_core(task, self._trial_recipe(position), self._run)
        self._running.begin_stage(layer)
        self.progress.selection.trial = position

    def _try(self, scorer: Scorer, pause: Pause, position: int) -> float:
        selection, layer = self.progress.selection, self.progress.stage
        if position not in selection.trials:
            if selection.trial != position:
                self._start_trial(position)
            trial = self._trial_recipe(position)
            label = f"machine {layer + 1}, trying weight decay {trial.weight_decay[layer]:g}"
            fit_stage(self._running, trial, [], label, pause, self._run)
            sweeps = trial.sweeps(layer) / 10
            scores = scorer.scores(tensors_of(self._running), trial.updates[layer], sweeps)
            selection.trials[position] = scores.merit
            self._run.report.note(f"{label}: {scores.said()} on the held-out rows")
            pause()
        return selection.trials[position]

    def _fit(self, watchers: Sequence[Watcher], pause: Pause) -> int:
        """Returns the update that is kept."""
        stack, recipe, report = self._stack, self._settled_recipe(), self._run.report
        stage, started, resumed = stack.stage, time.perf_counter(), stack.update > 0
        label, updates = recipe.name_of(stage), recipe.updates[stage]
        watchers = [self.keeper, *watchers] if self.keeper else watchers
        fit_stage(stack, recipe, watchers, label, pause, self._run)
        report.note(
            f"{label}: {counted(updates, 'update')} ({counted(recipe.epochs[stage], 'epoch')}) "
            f"at rate {recipe.lr[stage]:g} and weight decay {recipe.weight_decay[stage]:g}, "
            f"{'the rest ' * resumed}in {time.perf_counter() - started:.1f} s"
        )
        if recipe.chains is not None and stage < recipe.depth:
            check_chains(
                stack.arrays(),
                stage,
                recipe.layers[stage] if stage else self.rows.width,
                label,
                report,
            )
        if self.keeper is None:
            return updates
        best = self.keeper.restore(stack)
        score = "error rate" if best.of_errors else "bound" if stage else "log-likelihood"
        report.note(
            f"{label}: kept as of update {best.update:,}, where the held-out rows' {score} was "
            f"best: {best.said()}"
        )
        return best.update
