"""From the rows and the request to a run that is ready: its history, its task, its first line."""

from dataclasses import replace

from rbmcli._data.reading import Reading
from rbmcli._library import continuing, defaults
from rbmcli._library.fitting import Task
from rbmcli._library.model import History, Inputs, Model, Validation
from rbmcli._library.recipe import METHOD_NAMES
from rbmcli._library.requests import TrainingRequest
from rbmcli._library.run import Run
from rbmcli._library.training_data import TrainingData
from rbmcli._native import instruction_set
from rbmcli._system.text import counted


def reading_for(request: TrainingRequest, start: Model | None) -> Reading:
    reading = Reading.without_model(request.reading, request.preprocessing, None)
    if start is not None and start.known_preprocessing:
        reading = start.preprocessing.reading(request.reading)
    return replace(reading, has_gaps=True)


def task_for(data: TrainingData, history: History, start: Model | None, run: Run) -> Task:
    rule, rows = data.preprocessing.binarization, data.rows
    # States that have missing cells among them are stored as levels.
    redraw = rule.method != "none" and not rows.groups.gaussians
    task = Task(rows, redraw, classes=len(data.labels.classes) if data.labels else 0)
    return task if start is None else continuing.taken_over(task, start, history, run.report)


def history_for(
    request: TrainingRequest, data: TrainingData, start: Model | None, demo: bool, run: Run
) -> History:
    rows, valid, labels = data.rows, data.valid, data.labels
    ready = continuing.ready_machines(start, request.recipe.trained, labels) if start else 0
    effective = len(rows) if rows.weights is None else float(rows.own_weights().sum(dtype=float))
    size = defaults.Size(len(rows), rows.groups, effective, labels.rows if labels else 0)
    history = History(
        replace(defaults.settle(request.recipe, size, ready), reweight=data.identity),
        run.seed,
        Inputs(len(rows), rows.fingerprint, demo),
        start.fingerprint() if start else None,
        Validation(len(valid), valid.fingerprint, request.valid_fraction) if valid else None,
        labels=labels,
    )
    run.ranks.require_same("data", lambda: (history.inputs, history.validation, labels))
    run.ranks.require_same("recipe", lambda: (history, request.recipe))
    return history


def announce(history: History, run: Run) -> None:
    recipe, validation = history.recipe, history.validation
    held_out = f", with {validation.rows:,} held out" if validation else ""
    tuning = "" if recipe.fine_tune == "none" else f", then {recipe.fine_tune}"
    ranks = f"{run.ranks.count:,} ranks of " if run.ranks.count > 1 else ""
    run.report.headline(
        f"training {'-'.join(map(str, recipe.layers))} by {METHOD_NAMES[recipe.method]}, "
        f"k = {recipe.k}{tuning}, on {counted(history.inputs.rows, 'row')}{held_out}; "
        f"seed {run.seed}, {ranks}{counted(run.threads, 'thread')}, {instruction_set()}"
    )
    if ranks and recipe.method == "mean-field":
        run.report.warn("mean-field has no chains to share out, so more ranks make it no faster.")
    if ranks and recipe.fine_tune == "backprop":
        run.report.note("backprop has no chains to share out, so each rank does all of that stage")
    for stage, updates in enumerate(recipe.updates):
        if updates == 0:
            run.report.note(f"{recipe.name_of(stage)} stays as it is")
