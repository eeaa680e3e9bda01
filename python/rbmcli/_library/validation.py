"""Scores models on held-out rows while they train, and keeps the best."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbmcli._data.row_set import RowSet
from rbmcli._library import likelihood
from rbmcli._library.classifying import Classifier
from rbmcli._library.fitting import tensors_of
from rbmcli._library.partition import states_to_enumerate
from rbmcli._library.progress import Progress, Scores
from rbmcli._library.recipe import Recipe
from rbmcli._library.requests import PartitionRequest
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters import tuned
from rbmcli._parameters.machine import machines_in
from rbmcli._parameters.tensor_file import Tensors
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter

# Shares of a stage after which it is scored. Overfitting can begin early.
_LOOKS = (1 / 100, 1 / 40, 1 / 20, *(tenth / 10 for tenth in range(1, 11)))
_MOST_ROWS = 10_000
_TRAINING_ROWS = 2000
_CHAINS = 64
_SWEEPS_PER_TRAINING_SWEEP = 1 / 5  # over all the looks
_LARGEST_SUM = 1 << 28  # of states times units: beyond it annealing is quicker
_BOUND_DRAWS = 10_000


class Scorer:
    def __init__(self, training: RowSet, valid: RowSet, log_scale: float, run: Run) -> None:
        """Only rows that lack no cell have a likelihood."""
        if not valid.whole() or not training.whole():
            raise RbmError(
                "validation scores rows that lack no cell, but "
                f"{'the training' if valid.whole() else 'the held-out'} rows have none such."
            )
        self._training = training.whole().spread(_TRAINING_ROWS).as_states()
        self._valid = valid.whole().spread(_MOST_ROWS).as_states()
        self._log_scale = log_scale
        self._labelled = []
        if valid.labels is not None and valid.labelled():
            self._labelled = [
                valid.labelled().spread(_MOST_ROWS).patched(),
                training.labelled().spread(_TRAINING_ROWS).patched(),
            ]
        self._run = replace(run, report=Reporter())

    def scores(self, tensors: Tensors, update: int, sweeps: float) -> Scores:
        """A classifier is scored by its errors, if the held-out rows have labels. Otherwise
        annealing may take about `sweeps` over all its chains."""
        machines = machines_in(tensors, self._valid.width)
        if machines[-1].classes and self._labelled:
            valid, training = map(
                Classifier(machines, tensors, self._run).error_rate, self._labelled
            )
            return self._run.ranks.from_first(Scores(update, valid, training, of_errors=True))
        machines = tuned.untied(machines, tensors)
        top = machines[-1]
        exact = states_to_enumerate(top) * max(*top.weights.shape, 128) <= _LARGEST_SUM
        steps = int(np.clip(sweeps / (4 * _CHAINS), 300, 10_000))
        partition = likelihood.top_partition(
            machines,
            tensors[f"layers.{len(machines) - 1}.base_rates"],
            self._valid,
            PartitionRequest("exact" if exact else "ais", _CHAINS, steps),
            self._run,
        )
        # A short run errs low on the models that mix worst, which must not win by that.
        log_z = partition.log_z
        if (check := partition.check) is not None:
            log_z = max(log_z, check.reverse_log_z, check.scouted_log_z)
        valid, training = (
            likelihood.score(machines, rows, self._run, _BOUND_DRAWS).mean - log_z - self._log_scale
            for rows in (self._valid, self._training)
        )
        return self._run.ranks.from_first(Scores(update, valid, training))


class BestKeeper:
    """A watcher. It looks at the ends of epochs, where the log has its records."""

    def __init__(
        self,
        scorer: Scorer,
        recipe: Recipe,
        batches: Sequence[int],
        trained: int,
        progress: Progress,
    ) -> None:
        """The first `trained` machines come from a model, which may stay the best."""
        self._trained, self._progress = trained, progress
        self._scorer, self._recipe, self._batches = scorer, recipe, batches

    def stops(self, stage: int) -> list[int]:
        recipe, batches = self._recipe, self._batches[stage]
        updates = recipe.updates[stage]
        epochs = {max(1, round(share * updates / batches)) for share in _LOOKS[:-1]}
        if not self._trained <= stage < recipe.depth or recipe.is_mirrored(stage):
            epochs.add(0)
        return sorted({min(epoch * batches, updates) for epoch in epochs} | {updates})

    def look(self, stack: "core.StackedRBM", stage: int, update: int) -> None:
        selection, recipe = self._progress.selection, self._recipe
        if selection.latest is not None and selection.latest.update == update:
            return
        tensors = tensors_of(stack)
        sweeps = recipe.sweeps(stage) * _SWEEPS_PER_TRAINING_SWEEP / len(_LOOKS)
        selection.latest = scores = self._scorer.scores(tensors, update, sweeps)
        if selection.best is None or scores.merit >= selection.best.merit:
            own = (f"layers.{min(stage, recipe.depth - 1)}.", *tuned.KINDS)
            selection.best = scores
            selection.best_tensors = {key: tensors[key] for key in tensors if key.startswith(own)}

    def restore(self, stack: "core.StackedRBM") -> Scores:
        """Puts the best back, for the next stage to learn from."""
        arrays, selection = stack.arrays(), self._progress.selection
        for name, values in selection.best_tensors.items():
            arrays[name][...] = values
        assert selection.best is not None
        return selection.best
