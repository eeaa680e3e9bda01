"""`rbm train` from end to end: which data, where the model goes, and the run between."""

import os
from collections.abc import Sequence
from pathlib import Path

from rbmcli._data.demo import demo_faces
from rbmcli._data.files.entry import PICTURES_AND_NPY
from rbmcli._data.reading import Reading
from rbmcli._data.request import PreprocessingRequest, ReadingRequest
from rbmcli._data.sources import Sources
from rbmcli._library import model as models
from rbmcli._library import recipe as recipes
from rbmcli._library.requests import DEFAULT_MODEL, RecipeRequest
from rbmcli._library.run import Run
from rbmcli._library.training import METHOD_NAMES, Trained, train
from rbmcli._system import standard_input
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.output import Output

_NO_DATA = "no data was given. Name a file or a folder, pipe one in, or give --demo"


def train_to_file(
    paths: Sequence[str],
    demo: bool,
    out: str | None,
    recipe: RecipeRequest,
    reading: ReadingRequest,
    preprocessing: PreprocessingRequest,
    run: Run,
) -> Trained:
    recipes.check(recipe)
    if demo and paths:
        raise UsageError("give DATA or --demo, not both.")
    if out is not None and out.lower().endswith((*PICTURES_AND_NPY, ".csv")):
        raise UsageError(f"{out}: is named as data. End a model's name in .safetensors.")
    if out is None and "SLURM_ARRAY_TASK_ID" in os.environ:
        raise UsageError(f"give --out in a Slurm job array, or every task writes {DEFAULT_MODEL}.")
    if not paths and not demo and standard_input.is_redirected():
        paths = ["-"]
    falling_back = not paths and not demo
    if falling_back:
        _check_fallback(out, run)

    sources = Sources(paths, Reading.without_model(reading, preprocessing, None), run.report)
    output = Output(DEFAULT_MODEL if out is None else out, "safetensors", keep_backup=out is None)
    output.check(sources.paths(output.path))
    if falling_back:
        run.report.warn(
            f"no data was given, so {METHOD_NAMES[recipe.method]} trains on the demo set."
        )
    with run.report.holding_until_headline():
        trained = train(sources if paths else [demo_faces()], recipe, preprocessing, run, not paths)
    replacing = output.keep_backup and Path(output.path).exists()
    output.write(trained.model.to_bytes())
    kept = f"; the older model is now {output.path}.bak" if replacing else ""
    run.report.note(f"wrote {output.name}{kept}")
    if falling_back:
        run.report.warn("this model is of the demo set. For your own data: rbm train FOLDER")
    return trained


def _check_fallback(out: str | None, run: Run) -> None:
    """The demo set stands in only where it cannot be mistaken for a real run, or replace one."""
    if out is not None:
        raise UsageError(f"{_NO_DATA}.")
    if not Path(DEFAULT_MODEL).exists():
        return
    try:
        history = models.load(DEFAULT_MODEL, run.report).history
    except RbmError:
        history = None
    if history is None or not history.inputs.demo:
        raise UsageError(f"{_NO_DATA} to replace {DEFAULT_MODEL}, which is not of the demo set.")
