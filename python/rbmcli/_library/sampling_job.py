"""`rbm sample` from end to end: chains to rows, a picture, an animation or the terminal."""

import math
import os
import shutil
import sys
from contextlib import ExitStack
from dataclasses import replace

from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import ReadingRequest
from rbmcli._data.sources import Sources
from rbmcli._data.writers import RowWriter, Style
from rbmcli._library import model as models
from rbmcli._library.model import Model
from rbmcli._library.requests import DEFAULT_CLASS_COUNT, SamplingRequest
from rbmcli._library.run import Run
from rbmcli._library.sampling import BATCH, Sampling
from rbmcli._pictures import states as pictures
from rbmcli._pictures.terminal import draw_in_text
from rbmcli._system.errors import UsageError
from rbmcli._system.output import Output, check_all
from rbmcli._system.standard_input import check_one_reader

_DRAWN_IN_TEXT = 4
_ROW_FORMATS = ("csv", "npy", "fasta")
_COUNTERS = ("chain", "step")


def sample_to_file(
    model_path: str,
    request: SamplingRequest,
    reading: ReadingRequest,
    writer: RowWriter,
    trace: Output | None,
    may_draw: bool,
    run: Run,
) -> None:
    """`may_draw` lets a terminal have images in text instead of rows."""
    weights_path = list(filter(None, [request.site_weights]))
    check_one_reader(
        {"the model": [model_path], "--start": request.start, "--site-weights": weights_path}
    )
    run.ranks.check_paths([model_path, *request.start, *weights_path])
    output = writer.output
    if request.every is not None and output.format not in _ROW_FORMATS:
        raise UsageError(f"--every is for rows, not {output.format}.")
    if request.every is not None and request.every > request.steps:
        raise UsageError(f"--every is {request.every:,}, but --steps is only {request.steps:,}.")
    if trace is not None and request.steps == 0:
        raise UsageError("--trace has nothing to write at --steps 0.")
    model = models.load(model_path, run.report)
    start = Sources(request.start, model.preprocessing.reading(reading), run.report)
    inputs = [model_path, *request.start, *weights_path]
    inputs += [path for own in filter(None, [output, trace]) for path in start.paths(own.path)]
    if run.ranks.leads:
        check_all([output, trace], inputs)
    else:
        writer = replace(writer, output=replace(output, path=os.devnull))
        trace = trace and replace(trace, path=os.devnull)
    # Some launchers give every rank a terminal, wherever the output goes.
    may_draw &= run.ranks.count == 1

    with ExitStack() as closing:
        add_energies = None
        if trace is not None:
            tracer = RowWriter(trace, column_names=writer.column_names and trace.format == "csv")
            add_energies = closing.enter_context(tracer.open(Style([*_COUNTERS, "energy"]), None))
        sampling = Sampling(model, request, start if request.start else None, add_energies, run)
        _write(sampling, model, request, writer, may_draw, run)
    if trace is not None:
        trace.announce(run.report)


def _write(
    sampling: Sampling,
    model: Model,
    request: SamplingRequest,
    writer: RowWriter,
    may_draw: bool,
    run: Run,
) -> None:
    output, preprocessing = writer.output, model.preprocessing
    layout = preprocessing.layout
    if may_draw and output.is_terminal and layout is not None:
        ((rows, *_),) = sampling.rows(min(sampling.count, _DRAWN_IN_TEXT))
        unicode = sys.stdout.encoding.lower().startswith("utf")
        output.write(
            draw_in_text(
                preprocessing.shown(rows), layout, shutil.get_terminal_size().columns, unicode
            ).encode()
        )
        run.report.note("for a picture give --out states.gif, and for rows --format csv")
        return

    if output.format in _ROW_FORMATS:
        style, count = Style.like_the_data(preprocessing, request.probabilities), sampling.count
        if request.every is not None:
            style = style._replace(header=[*_COUNTERS, *style.header])
            count *= request.steps // request.every
        writer.write(sampling.rows(sampling.count), style, count)
    else:
        output.write(_picture(sampling, request, preprocessing, output.format, run))
    output.announce(run.report)


def _picture(
    sampling: Sampling,
    request: SamplingRequest,
    preprocessing: Preprocessing,
    format: str,
    run: Run,
) -> bytes:
    """Where the label is free and the chains start from noise, it has a row for each class."""
    steps = [request.steps] if format == "png" else pictures.frame_steps(request.steps)
    classes = sampling.classes[:BATCH] if request.label is None and not request.start else ()
    if sampling.count > BATCH or len(classes) not in (0, len(sampling.classes)):
        run.report.warn(f"a picture shows at most {BATCH:,} chains, so only those are run.")
    if classes:
        each = math.ceil(request.count / len(classes)) if request.count else DEFAULT_CLASS_COUNT
        frames = sampling.frames_by_class(len(classes), min(each, BATCH // len(classes)), steps)
    else:
        frames = sampling.frames(min(sampling.count, BATCH), steps)
    frames = {step: preprocessing.shown(rows) for step, rows in frames.items()}
    layout = preprocessing.layout
    if format == "png":
        return pictures.contact_sheet(frames[request.steps], layout, classes)
    return pictures.animation(frames, layout, sampling.description, format, classes)
