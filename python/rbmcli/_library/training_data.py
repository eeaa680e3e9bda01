"""The rows that a run trains on and those that it holds out, and how they became units."""

from collections.abc import Iterable
from dataclasses import dataclass

from rbmcli._data.block import Block
from rbmcli._data.converting import Converter
from rbmcli._data.deciding import decide_from_all
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.row_set import RowSet
from rbmcli._data.sources import Sources
from rbmcli._library.health import check_size
from rbmcli._library.requests import TrainingRequest
from rbmcli._library.run import Run
from rbmcli._library.validation import hold_out
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted

_FEW_ROWS = 5


@dataclass(frozen=True)
class TrainingData:
    preprocessing: Preprocessing
    rows: RowSet
    valid: RowSet | None


def read(
    blocks: Iterable[Block], known: Preprocessing | None, request: TrainingRequest, run: Run
) -> TrainingData:
    """`known` is that of a model which the run goes on from."""
    preprocessing = known
    if preprocessing is None:
        visible = None if request.start else request.recipe.visible
        preprocessing, blocks = decide_from_all(blocks, request.preprocessing, visible, run.report)
    width = preprocessing.width
    if request.recipe.visible not in (None, width):
        raise RbmError(
            f"the data has rows of {width:,} values, but the model of --from has "
            f"{request.recipe.visible:,} visible units."
        )
    check_size((width, *request.recipe.hidden), preprocessing.layout is not None)
    converter = Converter(preprocessing, run.report, from_model=known is not None)
    rows, valid = RowSet.collect(converter.rows(blocks), width), None
    if request.valid_fraction is not None:
        rows, valid = hold_out(rows, request.valid_fraction, run.seed)
    elif request.valid:
        sources = Sources(request.valid, preprocessing.reading(request.reading), run.report)
        pieces = Converter(preprocessing, run.report, from_model=True).rows(sources)
        valid = RowSet.of_states((piece.units for piece in pieces), width)
        if valid.fingerprint() == rows.fingerprint():
            run.report.warn(
                "--valid has the training rows themselves, so it cannot see overfitting."
            )
        elif len(valid) < _FEW_ROWS:
            run.report.warn(
                f"--valid has only {counted(len(valid), 'row')}. It takes one path for each use: "
                "with a pattern such as valid/*.png the rest are trained on, so name the folder."
            )
    return TrainingData(preprocessing, rows, valid)
