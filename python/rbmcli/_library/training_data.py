"""The rows that a run trains on and those that it holds out, and how they became units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rbmcli._data import packed
from rbmcli._data.block import Block
from rbmcli._data.converting import Converter
from rbmcli._data.deciding import adopt, decide_from_all
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.preprocessing_record import differing_parts
from rbmcli._data.row_set import RowSet
from rbmcli._data.sources import Sources
from rbmcli._library.health import check_size
from rbmcli._library.requests import TrainingRequest
from rbmcli._library.run import Run
from rbmcli._library.validation import hold_out
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted

_FEW_ROWS = 5
_MOST_ROWS = 2**32 - 1  # that the core can number


@dataclass(frozen=True)
class TrainingData:
    preprocessing: Preprocessing
    rows: RowSet
    valid: RowSet | None


def read(
    paths: Sequence[str],
    blocks: Iterable[Block],
    known: Preprocessing | None,
    request: TrainingRequest,
    run: Run,
) -> TrainingData:
    """`blocks` are those of `paths`. `known` is that of a model which the run goes on from."""
    visible = None if request.start else request.recipe.visible
    preprocessing, rows = known, None
    if len(paths) == 1 and (found := packed.mapped(paths[0], request.reading)):
        made_by = found[0]
        if known is None or not differing_parts(known, made_by):
            rows = found[1]
            preprocessing = adopt(made_by, paths[0], request.preprocessing, run.report, visible)
    if preprocessing is None:
        preprocessing, blocks = decide_from_all(blocks, request.preprocessing, visible, run.report)
    width = preprocessing.width
    if request.recipe.visible not in (None, width):
        raise RbmError(
            f"the data has rows of {width:,} values, but the model of --from has "
            f"{request.recipe.visible:,} visible units."
        )
    check_size((width, *request.recipe.hidden), preprocessing.layout is not None)
    if rows is None:
        converter = Converter(preprocessing, run.report, from_model=known is not None)
        rows = RowSet.collect(converter.rows(blocks), width)
    if len(rows) > _MOST_ROWS:
        raise RbmError(f"the data has {len(rows):,} rows, but the limit is {_MOST_ROWS:,}.")
    valid = None
    if request.valid_fraction is not None:
        rows, valid = hold_out(rows, request.valid_fraction, run.seed)
    elif request.valid:
        sources = Sources(request.valid, preprocessing.reading(request.reading), run.report)
        pieces = Converter(preprocessing, run.report, from_model=True).rows(sources)
        valid = RowSet.collect(pieces, width)
        if valid.fingerprint == rows.fingerprint:
            run.report.warn(
                "--valid has the training rows themselves, so it cannot see overfitting."
            )
        elif len(valid) < _FEW_ROWS:
            run.report.warn(
                f"--valid has only {counted(len(valid), 'row')}. It takes one path for each use: "
                "with a pattern such as valid/*.png the rest are trained on, so name the folder."
            )
    return TrainingData(preprocessing, rows, valid)
