"""`rbm binarize` from end to end: the user's files as binary rows, or as a contact sheet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from rbmcli._data.binarization import draw_states
from rbmcli._data.block import Block
from rbmcli._data.coding import ZERO_ONE
from rbmcli._data.deciding import decide
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.sources import Sources
from rbmcli._data.survey import Survey
from rbmcli._data.writers import NamedRows, RowWriter
from rbmcli._library import model as models
from rbmcli._library.run import Run
from rbmcli._pictures.states import contact_sheet
from rbmcli._system import standard_input
from rbmcli._system.errors import UsageError

_DECIDING_ROWS = 1000
_SHEET_ROWS = 256


def binarize_to_file(
    paths: Sequence[str],
    request: PreprocessingRequest,
    model_path: str | None,
    writer: RowWriter,
    run: Run,
) -> None:
    if model_path is not None and request != PreprocessingRequest():
        raise UsageError("--model settles the preprocessing, so it goes with none of its options.")
    if not paths and not standard_input.is_redirected():
        raise UsageError("no data was given. Name a file or a folder, or pipe one in.")
    paths = paths or ["-"]
    if model_path == "-" and "-" in paths:
        raise UsageError("standard input cannot be both the model and the data.")
    sources = Sources(paths, run.report)
    writer.output.check([*sources.paths(writer.output.path), *filter(None, [model_path])])

    blocks: Iterable[Block] = sources
    if model_path is None:
        preprocessing, blocks = _decide_from_the_first(iter(sources), request, run)
    else:
        preprocessing = models.load(model_path, run.report).preprocessing
    rows = _binary_rows(blocks, preprocessing, writer.names, run)
    if writer.output.format == "png":
        writer.output.write(_sheet(rows, preprocessing, run))
    else:
        writer.write(rows, ZERO_ONE)
    writer.output.announce(run.report)


def _decide_from_the_first(
    blocks: Iterator[Block], request: PreprocessingRequest, run: Run
) -> tuple[Preprocessing, Iterable[Block]]:
    survey = Survey(request.shape)
    seen = []
    wanted = _DECIDING_ROWS
    for block in blocks:
        seen.append(block)
        survey.add(block.part(0, wanted))
        wanted -= len(block)
        if wanted <= 0:
            break
    guessed = request.method == "auto" and request.threshold is None
    two_valued = guessed and 0 < np.count_nonzero(survey.tones) <= 2

    def all_blocks() -> Iterator[Block]:
        for block in chain(seen, blocks):
            if two_valued:
                survey.check_no_new_tone(block)
            yield block

    return decide(survey, request, run.report), all_blocks()


def _binary_rows(
    blocks: Iterable[Block], preprocessing: Preprocessing, named: bool, run: Run
) -> Iterator[NamedRows]:
    drawing = preprocessing.binarization.keeps_levels
    if drawing:
        run.report.note(f"drawing with seed {run.seed}")
    done = 0
    for units, origin in preprocessing.apply(blocks, run.report):
        states = draw_states(units.astype(np.float32), run.seed, done) if drawing else units
        yield NamedRows(
            states, [origin.row_name(row) for row in range(len(origin))] if named else ()
        )
        done += len(origin)


def _sheet(pieces: Iterable[NamedRows], preprocessing: Preprocessing, run: Run) -> bytes:
    shown = []
    for piece in pieces:
        shown.append(piece.units)
        if sum(map(len, shown)) > _SHEET_ROWS:
            run.report.note(f"the sheet shows the first {_SHEET_ROWS} rows")
            break
    return contact_sheet(np.concatenate(shown)[:_SHEET_ROWS], preprocessing.layout)
