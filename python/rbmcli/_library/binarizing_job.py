"""`rbm binarize` from end to end: the user's files as binary rows, or as a contact sheet."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from rbmcli._data import packed
from rbmcli._data.binarization import draw_states
from rbmcli._data.block import Block
from rbmcli._data.converting import Rows, to_rows
from rbmcli._data.deciding import decide, takes_as_two_toned
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.reading import DECIDING_ROWS, Reading
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.settling import first_rows
from rbmcli._data.survey import Survey
from rbmcli._data.writers import Style
from rbmcli._library.run import Run
from rbmcli._library.streaming import Results, Stream
from rbmcli._system.errors import UsageError


def binarize_to_file(stream: Stream, request: PreprocessingRequest, model_path: str | None) -> None:
    if model_path is None:
        preprocessing, rows = _decided_from_the_first(stream, request)
    elif request != PreprocessingRequest():
        raise UsageError("--model settles the preprocessing, so it goes with none of its options.")
    else:
        model, rows = stream.through_model(model_path)
        preprocessing = model.preprocessing
        if preprocessing.variables is not None:
            raise UsageError("--model has categorical or Gaussian units, so it binarises nothing.")
    results: Results = ((piece.units, piece) for piece in rows)
    if preprocessing.binarization.keeps_levels:
        results = _drawn(rows, stream.run)
    output = stream.writer.output
    if output.format == "safetensors":
        packed.write(output, (units for units, _ in results), preprocessing)
        output.announce(stream.run.report)
    else:
        stream.write(results, Style(preprocessing.unit_names), preprocessing)


def _decided_from_the_first(
    stream: Stream, request: PreprocessingRequest
) -> tuple[Preprocessing, Iterator[Rows]]:
    sources = stream.sources(Reading.without_model(stream.request, request, DECIDING_ROWS))
    first, later = first_rows(iter(sources), DECIDING_ROWS)
    survey = Survey(request.shape)
    for block in first:
        survey.add(block)
    if takes_as_two_toned(survey, request):
        later = _with_no_new_tone(later, survey)
    preprocessing = decide(survey, request, stream.run.report)
    return preprocessing, to_rows(
        chain(first, later), preprocessing, stream.run.report, from_model=False
    )


def _with_no_new_tone(blocks: Iterable[Block], survey: Survey) -> Iterator[Block]:
    for block in blocks:
        survey.check_no_new_tone(block)
        yield block


def _drawn(rows: Iterable[Rows], run: Run) -> Results:
    run.report.note(f"drawing with seed {run.seed}")
    done = 0
    for piece in rows:
        yield draw_states(piece.units.astype(np.float32), run.seed, done), piece
        done += len(piece.units)
