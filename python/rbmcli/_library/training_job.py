"""`rbm train` from end to end: which data, where the results go, and the run between."""

import os
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from rbmcli._data.demo import demo_faces
from rbmcli._data.files.entry import PICTURES_AND_NPY
from rbmcli._data.labels.labelling import Labelling
from rbmcli._data.sources import Sources
from rbmcli._library import continuing, defaults, training_data, training_setup
from rbmcli._library import model as models
from rbmcli._library.description import as_record
from rbmcli._library.fitting import Watcher
from rbmcli._library.health import check_model
from rbmcli._library.model import Model
from rbmcli._library.recipe import METHOD_NAMES
from rbmcli._library.recipe_checks import check_recipe
from rbmcli._library.requests import DEFAULT_MODEL, TrainingRequest
from rbmcli._library.resuming import Earlier
from rbmcli._library.run import Run
from rbmcli._library.training import Training
from rbmcli._library.training_files import TrainingFiles
from rbmcli._parameters.tensor_file import Record
from rbmcli._system import signals, standard_input
from rbmcli._system.errors import FileError, RbmError, UsageError
from rbmcli._system.output import Output
from rbmcli._system.ranks import RankFailed, RankLost

_NO_DATA = "no data was given. Name a file or a folder, pipe one in, or give --demo"


def train_to_file(
    request: TrainingRequest, log: Output | None, plot: Output | None, run: Run
) -> Record:
    """Returns what --json reports."""
    _check_usage(request)
    paths = _data_paths(request, run)
    start = None if request.start is None else models.load(request.start, run.report)
    request = request if start is None else continuing.adapted(request, start)
    check_recipe(request.recipe, request.labelling.is_given)
    falling_back = not paths and not request.demo
    if falling_back:
        _check_fallback(request, run)

    reading = training_setup.reading_for(request, start)
    labelling = (
        Labelling(request.labelling, paths, run.report) if request.labelling.is_given else None
    )
    sources = Sources(paths, labelling.reading(reading) if labelling else reading, run.report)
    files = TrainingFiles(request, log, plot, run)
    inputs = list(filter(None, [request.config, request.valid_labels]))
    inputs += labelling.paths if labelling else []
    for each in (sources, Sources(request.valid, reading, run.report)):
        inputs += [path for own in files.outputs for path in each.paths(own.path)]

    with ExitStack() as closing:
        earlier = run.ranks.from_first(
            files.claim(inputs, closing) if run.ranks.leads else Earlier()
        )
        if request.seed is None and earlier.seed is not None:
            run = replace(run, seed=earlier.seed)
        if falling_back:
            method = METHOD_NAMES[request.recipe.method]
            run.report.warn(f"no data was given, so {method} trains on the demo set.")
        closing.enter_context(run.report.holding_until_headline())
        blocks = sources if paths else [demo_faces()]
        data = training_data.read(paths, blocks, labelling, start, request, run, request.valid)
        history = training_setup.history_for(request, data, start, not paths, run)
        history = earlier.settle(data.preprocessing, history, request.recipe)
        if earlier.model is not None and earlier.checkpoint is None:
            run.report.headline(f"{earlier.out} is this run finished, so there is nothing to do")
            return as_record(earlier.model) | check_model(earlier.model, data.rows, run)._asdict()

        task = training_setup.task_for(data, history, start, run)
        training = Training(task, data.preprocessing, history, data.valid, earlier.checkpoint, run)
        earlier.announce(run.report)
        fresh_seed = request.resume and request.seed is None and earlier.checkpoint is None
        del earlier  # whose arrays are as large as the core's
        watchers = files.watchers(training, closing) if run.ranks.leads else []
        # A signal then waits for a moment at which the state is whole.
        with signals.deferred() if files.checkpoint else nullcontext():
            if fresh_seed:
                files.save(training)  # a seed that has been printed is never lost
            training_setup.announce(history, run)
            model = _train(training, request, watchers, files, run)
            try:
                errors = check_model(model, data.rows, run)
            finally:  # even if its notes go to a closed pipe
                if run.ranks.leads:
                    files.finish(model, training.progress.curve)
    if falling_back:
        run.report.warn("this model is of the demo set. For your own data: rbm train FOLDER")
    return as_record(model) | errors._asdict()


def _train(
    training: Training,
    request: TrainingRequest,
    watchers: list[Watcher],
    files: TrainingFiles,
    run: Run,
) -> Model:
    try:
        return training.run(
            defaults.open_decays(request.recipe), watchers, lambda: files.save_if_due(training)
        )
    except signals.Signalled:
        if name := files.save(training):
            run.report.note(f"stopped, and wrote {name}. To go on, run this again with --resume")
        raise
    except (FileError, OSError, RankFailed, RankLost):  # which leave the state whole too
        with suppress(FileError):
            files.save(training)
        raise


def _data_paths(request: TrainingRequest, run: Run) -> tuple[str, ...]:
    paths = request.data
    if not paths and not request.demo and standard_input.is_redirected():
        paths = ("-",)
    start = list(filter(None, [request.start]))
    readers = {"the data": paths, "--valid": request.valid, "--from": start}
    readers["--labels"] = list(filter(None, [request.labelling.labels]))
    readers["--valid-labels"] = list(filter(None, [request.valid_labels]))
    standard_input.check_one_reader(readers)
    run.ranks.check_paths(path for own in readers.values() for path in own)
    return paths


def _check_usage(request: TrainingRequest) -> None:
    out = request.out
    if request.demo and request.data:
        raise UsageError("give DATA or --demo, not both.")
    if request.valid and request.valid_fraction is not None:
        raise UsageError("give --valid or --valid-fraction, not both.")
    if request.valid_labels is not None and not (request.valid and request.labelling.is_given):
        raise UsageError("--valid-labels goes with --valid, and with labels for the training rows.")
    if out is not None and out.lower().endswith((*PICTURES_AND_NPY, ".csv")):
        raise UsageError(f"{out}: is named as data. End a model's name in .safetensors.")
    if out is None and "SLURM_ARRAY_TASK_ID" in os.environ:
        raise UsageError(f"give --out in a Slurm job array, or every task writes {DEFAULT_MODEL}.")
    if out is not None and Output(out, "").is_stream():
        if request.snapshots is not None:
            raise UsageError("--snapshots are saved beside the model, so --out must be a file.")
        if request.resume or request.checkpoint_every is not None:
            raise UsageError("a checkpoint is saved beside the model, so --out must be a file.")


def _check_fallback(request: TrainingRequest, run: Run) -> None:
    """The demo set stands in only where it cannot be mistaken for a real run, or replace one."""
    if request.labelling.is_given or any(
        (request.out, request.config, request.start, request.valid, request.resume, request.mpi)
    ):
        raise UsageError(f"{_NO_DATA}.")
    if not Path(DEFAULT_MODEL).exists():
        return
    try:
        history = models.load(DEFAULT_MODEL, run.report).history
    except RbmError:
        history = None
    if history is None or not history.inputs.demo:
        raise UsageError(f"{_NO_DATA} to replace {DEFAULT_MODEL}, which is not of the demo set.")
