"""The files that `rbm train` writes, and those that it finds in their place."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rbmcli._library import defaults
from rbmcli._library import model as models
from rbmcli._library.checkpoint import Origin
from rbmcli._library.checkpoint_file import CheckpointFile
from rbmcli._library.fitting import Watcher
from rbmcli._library.learning_curve import LearningCurve
from rbmcli._library.model import Model
from rbmcli._library.requests import DEFAULT_MODEL, TrainingRequest
from rbmcli._library.resuming import Earlier
from rbmcli._library.run import Run
from rbmcli._library.snapshots import Snapshots
from rbmcli._library.training import Training
from rbmcli._parameters.tensor_file import Record
from rbmcli._system import lock
from rbmcli._system.errors import file_error
from rbmcli._system.output import Output, check_all
from rbmcli._system.text import counted


class TrainingFiles:
    """On a rank that does not claim them, saving does nothing."""

    def __init__(
        self, request: TrainingRequest, log: Output | None, plot: Output | None, run: Run
    ) -> None:
        self._request, self._log, self._plot, self._run = request, log, plot, run
        self._model = Output(
            request.out or DEFAULT_MODEL, "safetensors", keep_backup=request.out is None
        )
        self.outputs = list(filter(None, [self._model, log, plot]))
        self.checkpoint: CheckpointFile | None = None
        self._replaces: str | None = None  # the fingerprint of a file that is at --out already
        self._inputs: list[str] = []
        self._snapshots: Snapshots | None = None

    def claim(self, inputs: Sequence[str], closing: ExitStack) -> Earlier:
        """Refuses what cannot be written, and locks the rest until `closing` closes."""
        request, model, report = self._request, self._model, self._run.report
        outputs = self.outputs.copy()
        if not model.is_stream():
            self.checkpoint = CheckpointFile(model.path, request.checkpoint_every)
            outputs += self.checkpoint.outputs
        check_all(outputs, inputs)
        start = list(filter(None, [request.start]))
        # The model of --from may be replaced only where it is kept as a backup.
        check_all(outputs[model.keep_backup :], start)
        self._inputs = [*inputs, *start]
        for output in self.outputs:
            closing.enter_context(lock.held(output, report))
        for output in outputs:
            output.remove_leftovers()
        if self.checkpoint is None:
            return Earlier()
        self._replaces = _fingerprint(model)
        if not request.resume:
            return Earlier()
        checkpoint = self.checkpoint.load()
        if self._replaces is None or (checkpoint and checkpoint.origin.replaces == self._replaces):
            return Earlier(model.path, checkpoint)
        self._model = replace(model, keep_backup=False)  # what is there is this run's, or refused
        return Earlier(model.path, checkpoint, models.load(model.path, report))

    def watchers(self, training: Training, closing: ExitStack) -> list[Watcher]:
        """Those that write on the way. From here on, files are changed."""
        recipe, run = training.history.recipe, self._run
        watchers: list[Watcher] = []
        if (count := self._request.snapshots) is not None:
            snapshots = Snapshots(count, self._model.path, recipe.updates, training.model_at)
            check_all(snapshots.outputs.values(), self._inputs)
            for output in snapshots.outputs.values():
                output.remove_leftovers()
            snapshots.warn_of_older(run.report)
            watchers.append(snapshots)
            self._snapshots = snapshots
        if self._log or self._plot:
            curve = LearningCurve(training, run)
            if self._log is not None:
                curve.log_to(closing.enter_context(self._log.growing(curve.lines_so_far())))
            watchers.append(curve)
        if self.checkpoint is not None:
            if not self._request.resume:
                self.checkpoint.set_aside(run.report)
            self.checkpoint.start_clock()
        return watchers

    def save(self, training: Training) -> str | None:
        """Gives the name of the checkpoint, if one was written."""
        origin = Origin(defaults.automatic(self._request.recipe), self._replaces)
        if self.checkpoint is None or (checkpoint := training.checkpoint(origin)) is None:
            return None
        self.checkpoint.save(checkpoint)
        return self.checkpoint.output.name

    def save_if_due(self, training: Training) -> None:
        if self.checkpoint is not None and self.checkpoint.is_due():
            self.save(training)

    def finish(self, model: Model, curve: Sequence[Record]) -> None:
        """The model comes last, since it marks the run as finished, but whatever else fails."""
        try:
            if self._plot is not None and model.history is not None:
                from rbmcli._pictures.learning import learning_figure

                recipe = model.history.recipe
                titles = [f"Machine {number + 1}" for number in range(recipe.depth)]
                titles += [f"Fine-tuning by {recipe.fine_tune}"]
                self._plot.write(learning_figure(curve, titles, self._plot.format))
                self._plot.announce(self._run.report)
        finally:
            self._write_model(model)
        if self._snapshots is not None:
            names = [o.name for o in self._snapshots.outputs.values() if o.target.exists()]
            self._run.report.note(
                f"wrote {counted(len(names), 'snapshot')}, the last as {names[-1]}"
            )

    def _write_model(self, model: Model) -> None:
        output = self._model
        replacing = output.keep_backup and Path(output.path).exists()
        output.write(model.to_bytes())
        if self.checkpoint is not None:
            self.checkpoint.remove()
        kept = f"; the older model is now {output.path}.bak" if replacing else ""
        self._run.report.note(f"wrote {output.name}{kept}")


def _fingerprint(output: Output) -> str | None:
    try:
        with output.target.open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
    except FileNotFoundError:
        return None
    except OSError as error:
        raise file_error(output.name, "read", error) from error
