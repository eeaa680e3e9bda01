"""`rbm sample` from end to end: chains to rows, a picture, an animation or the terminal."""

import shutil
import sys

from rbmcli._data.request import ReadingRequest
from rbmcli._data.sources import Sources
from rbmcli._data.writers import NamedRows, RowWriter, Style
from rbmcli._library import model as models
from rbmcli._library.requests import SamplingRequest
from rbmcli._library.run import Run
from rbmcli._library.sampling import BATCH, Sampling
from rbmcli._pictures import states as pictures
from rbmcli._pictures.terminal import draw_in_text
from rbmcli._system.errors import UsageError

_DRAWN_IN_TEXT = 4


def sample_to_file(
    model_path: str,
    request: SamplingRequest,
    reading: ReadingRequest,
    writer: RowWriter,
    may_draw: bool,
    run: Run,
) -> None:
    """`may_draw` lets a terminal have images in text instead of rows."""
    inputs = [model_path, *request.start, *filter(None, [request.site_weights])]
    if inputs.count("-") > 1:
        raise UsageError("standard input can be only one of --model, --start and --site-weights.")
    output = writer.output
    model = models.load(model_path, run.report)
    start = Sources(request.start, model.preprocessing.reading(reading), run.report)
    output.check([*inputs, *start.paths(output.path)])
    sampling = Sampling(model, request, start if request.start else None, run)
    layout = model.preprocessing.layout

    if may_draw and output.is_terminal and layout is not None:
        (rows,) = sampling.rows(min(sampling.count, _DRAWN_IN_TEXT))
        unicode = sys.stdout.encoding.lower().startswith("utf")
        output.write(
            draw_in_text(rows, layout, shutil.get_terminal_size().columns, unicode).encode()
        )
        run.report.note("for a picture give --out states.gif, and for rows --format csv")
        return

    if output.format in ("csv", "npy"):
        pieces = map(NamedRows, sampling.rows(sampling.count))
        writer.write(pieces, Style.like_the_data(model.preprocessing), sampling.count)
    else:
        if sampling.count > BATCH:
            run.report.warn(f"a picture shows at most {BATCH:,} chains, so only those are run.")
        steps = [request.steps] if output.format == "png" else pictures.frame_steps(request.steps)
        frames = sampling.frames(min(sampling.count, BATCH), steps)
        if output.format == "png":
            output.write(pictures.contact_sheet(frames[request.steps], layout))
        else:
            output.write(pictures.animation(frames, layout, sampling.description, output.format))
    output.announce(run.report)
