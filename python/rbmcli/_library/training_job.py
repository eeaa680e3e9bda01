"""`rbm train` from end to end: which data, where the results go, and the run between."""

import os
from contextlib import ExitStack
from pathlib import Path

from rbmcli._data.demo import demo_faces
from rbmcli._data.files.entry import PICTURES_AND_NPY
from rbmcli._data.reading import Reading
from rbmcli._data.sources import Sources
from rbmcli._library import continuing, training_data
from rbmcli._library import model as models
from rbmcli._library import recipe as recipes
from rbmcli._library.description import as_record
from rbmcli._library.fitting import Task, Watcher
from rbmcli._library.health import check_model
from rbmcli._library.learning_curve import LearningCurve
from rbmcli._library.model import History, Inputs, Model, Validation
from rbmcli._library.recipe import METHOD_NAMES
from rbmcli._library.requests import DEFAULT_MODEL, TrainingRequest
from rbmcli._library.run import Run
from rbmcli._library.snapshots import Snapshots
from rbmcli._library.training import Training
from rbmcli._library.training_data import TrainingData
from rbmcli._native import instruction_set
from rbmcli._parameters.tensor_file import Record
from rbmcli._system import standard_input
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.output import Output, check_all
from rbmcli._system.text import counted

_NO_DATA = "no data was given. Name a file or a folder, pipe one in, or give --demo"


def train_to_file(
    request: TrainingRequest, log: Output | None, plot: Output | None, run: Run
) -> Record:
    """Returns what --json reports."""
    _check_usage(request)
    paths = request.data
    if not paths and not request.demo and standard_input.is_redirected():
        paths = ("-",)
    start_path = list(filter(None, [request.start]))
    standard_input.check_one_reader(
        {"the data": paths, "--valid": request.valid, "--from": start_path}
    )
    start = None if request.start is None else models.load(request.start, run.report)
    request = request if start is None else continuing.adapted(request, start)
    recipes.check(request.recipe)
    falling_back = not paths and not request.demo
    if falling_back:
        _check_fallback(request, run)

    known = start.preprocessing if start and start.history else None
    reading = Reading.without_model(request.reading, request.preprocessing, None)
    sources = Sources(paths, known.reading(request.reading) if known else reading, run.report)
    output = Output(request.out or DEFAULT_MODEL, "safetensors", keep_backup=request.out is None)
    outputs = list(filter(None, [output, log, plot]))
    inputs = list(filter(None, [request.config]))
    for each in (sources, Sources(request.valid, reading, run.report)):
        inputs += [path for own in outputs for path in each.paths(own.path)]
    check_all(outputs, inputs)
    inputs += start_path
    # The model of --from may be replaced only where it is kept as a backup.
    check_all(outputs[output.keep_backup :], start_path)
    if falling_back:
        method = METHOD_NAMES[request.recipe.method]
        run.report.warn(f"no data was given, so {method} trains on the demo set.")

    with run.report.holding_until_headline(), ExitStack() as closing:
        data = training_data.read(sources if paths else [demo_faces()], known, request, run)
        history = _history(request, data, start, not paths, run.seed)
        redraw = data.preprocessing.binarization.method == "sample"
        task = Task(data.rows, redraw, start.up_to(request.recipe.trained) if start else ())
        training = Training(task, data.preprocessing, history, data.valid, run)
        watchers: list[Watcher] = []
        if request.snapshots is not None:
            updates = history.recipe.updates
            snapshots = Snapshots(request.snapshots, output.path, updates, training.model_at)
            check_all(snapshots.outputs.values(), inputs)
            snapshots.warn_of_older(run.report)
            watchers.append(snapshots)
        _announce(history, run)
        if start is not None:
            continuing.warn_of_losses(start, history, run.report)
        if log or plot:
            add_to_log = closing.enter_context(log.growing()) if log else None
            curve = LearningCurve(data.rows, history.recipe, training.keeper, add_to_log, run)
            watchers.append(curve)
        model = training.run(recipes.open_decays(request.recipe), watchers)
    errors = check_model(model, data.rows, run)

    _write_model(model, output, run)
    if request.snapshots is not None:
        last = snapshots.outputs[sum(updates)].name
        run.report.note(f"wrote {counted(request.snapshots, 'snapshot')}, the last as {last}")
    if plot is not None:
        from rbmcli._pictures.learning import learning_figure

        plot.write(learning_figure(curve.measured, plot.format))
        plot.announce(run.report)
    if falling_back:
        run.report.warn("this model is of the demo set. For your own data: rbm train FOLDER")
    return as_record(model) | errors._asdict()


def _check_usage(request: TrainingRequest) -> None:
    out = request.out
    if request.demo and request.data:
        raise UsageError("give DATA or --demo, not both.")
    if request.valid and request.valid_fraction is not None:
        raise UsageError("give --valid or --valid-fraction, not both.")
    if out is not None and out.lower().endswith((*PICTURES_AND_NPY, ".csv")):
        raise UsageError(f"{out}: is named as data. End a model's name in .safetensors.")
    if out is None and "SLURM_ARRAY_TASK_ID" in os.environ:
        raise UsageError(f"give --out in a Slurm job array, or every task writes {DEFAULT_MODEL}.")
    if request.snapshots is not None and out is not None and Output(out, "").is_stream():
        raise UsageError("--snapshots are saved beside the model, so --out must be a file.")


def _check_fallback(request: TrainingRequest, run: Run) -> None:
    """The demo set stands in only where it cannot be mistaken for a real run, or replace one."""
    if request.out or request.config or request.start or request.valid:
        raise UsageError(f"{_NO_DATA}.")
    if not Path(DEFAULT_MODEL).exists():
        return
    try:
        history = models.load(DEFAULT_MODEL, run.report).history
    except RbmError:
        history = None
    if history is None or not history.inputs.demo:
        raise UsageError(f"{_NO_DATA} to replace {DEFAULT_MODEL}, which is not of the demo set.")


def _history(
    request: TrainingRequest, data: TrainingData, start: Model | None, demo: bool, seed: int
) -> History:
    rows, valid = data.rows, data.valid
    return History(
        recipes.settle(request.recipe, len(rows), rows.width),
        seed,
        Inputs(len(rows), rows.fingerprint(), demo),
        start.fingerprint() if start else None,
        Validation(len(valid), valid.fingerprint(), request.valid_fraction) if valid else None,
    )


def _announce(history: History, run: Run) -> None:
    recipe, validation = history.recipe, history.validation
    held_out = f", with {validation.rows:,} held out" if validation else ""
    run.report.headline(
        f"training {'-'.join(map(str, recipe.layers))} by {METHOD_NAMES[recipe.method]}, "
        f"k = {recipe.k}, on {counted(history.inputs.rows, 'row')}{held_out}; seed {run.seed}, "
        f"{counted(run.threads, 'thread')}, {instruction_set()}"
    )
    for layer, updates in enumerate(recipe.updates):
        if updates == 0:
            run.report.note(f"machine {layer + 1} of {len(recipe.updates)} stays as it is")


def _write_model(model: Model, output: Output, run: Run) -> None:
    replacing = output.keep_backup and Path(output.path).exists()
    output.write(model.to_bytes())
    kept = f"; the older model is now {output.path}.bak" if replacing else ""
    run.report.note(f"wrote {output.name}{kept}")
