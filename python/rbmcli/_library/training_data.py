"""The rows that a run trains on and those that it holds out, and how they became units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from rbmcli._data import packed
from rbmcli._data.block import Block
from rbmcli._data.converting import Rows, to_rows
from rbmcli._data.deciding import adopt, decide_from_all
from rbmcli._data.in_memory import InMemory
from rbmcli._data.labels.labelling import Labelling
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.preprocessing_record import differing_parts
from rbmcli._data.request import LabelRequest
from rbmcli._data.row_set import RowSet
from rbmcli._data.sources import Sources
from rbmcli._library import similarity, training_labels
from rbmcli._library.health import check_size
from rbmcli._library.model import Labels, Model
from rbmcli._library.requests import TrainingRequest
from rbmcli._library.run import Run
from rbmcli._library.splitting import hold_out
from rbmcli._parameters.groups import UnitGroups
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.text import counted, listed

_FEW_ROWS = 5
_MOST_ROWS = 2**32 - 1  # that the core can number


@dataclass(frozen=True)
class TrainingData:
    preprocessing: Preprocessing
    rows: RowSet
    valid: RowSet | None
    labels: Labels | None
    identity: float | None  # that the rows are weighted by


def read(
    paths: Sequence[str],
    blocks: Iterable[Block],
    labelling: Labelling | None,
    start: Model | None,
    request: TrainingRequest,
    run: Run,
    held_out: Sequence[str | InMemory],
) -> TrainingData:
    """`blocks` are those of any `paths`. `start` is a model that the run goes on from."""
    known = start.known_preprocessing if start else None
    preprocessing, rows = _training_rows(paths, blocks, labelling, known, request, run)
    classes: tuple[str, ...] = ()
    if labelling is not None:
        labels = labelling.labels(len(rows))
        source = request.labelling.labels or labelling.option
        classes = training_labels.settle_classes(
            labels, start.classes if start else (), source, run.report
        )
        rows = training_labels.with_labels(rows, labels, classes, run.report)
    valid = None
    identity = similarity.settle_identity(request.recipe.reweight, preprocessing)
    _check_gaps(rows, preprocessing, request, run)
    if request.valid_fraction is not None:
        apart = identity or similarity.settle_identity(None, preprocessing)
        rows, valid = hold_out(rows, request.valid_fraction, apart, run)
    elif held_out:
        valid = _held_out_rows(held_out, preprocessing, labelling, classes, request, run)
        _check_held_out(rows, valid, run)
    if valid is not None and request.recipe.fine_tune == "backprop" and not valid.labelled():
        raise RbmError(
            "no held-out row has a label, so they cannot watch backprop. Give --valid-labels, or "
            "hold out other rows."
        )
    if identity is not None:
        rows = similarity.weighted(rows, identity, run)
        valid = valid and similarity.weighted(valid, identity, run)
        run.report.note(
            f"rows that are over {identity:.0%} identical share their weight, which leaves "
            f"{rows.own_weights().sum():,.0f} in effect"
        )
    if valid is not None and valid.gaps.any():
        run.report.note(
            f"{len(valid.whole()):,} of the held-out rows lack no cell, and have a likelihood"
        )
    record = training_labels.record(classes, rows, valid, run.report) if classes else None
    return TrainingData(preprocessing, rows, valid, record, identity)


def _training_rows(
    paths: Sequence[str],
    blocks: Iterable[Block],
    labelling: Labelling | None,
    known: Preprocessing | None,
    request: TrainingRequest,
    run: Run,
) -> tuple[Preprocessing, RowSet]:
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
    copies = {"none": 0, "backprop": 1, "up-down": 2}[request.recipe.fine_tune]
    check_size(
        (preprocessing.groups.width, *request.recipe.hidden),
        preprocessing.layout is not None,
        copies,
    )
    if rows is None:
        rows = _collected(
            to_rows(blocks, preprocessing, run.report, from_model=known is not None),
            labelling,
            preprocessing.groups,
        )
    if len(rows) > _MOST_ROWS:
        raise RbmError(f"the data has {len(rows):,} rows, but the limit is {_MOST_ROWS:,}.")
    return preprocessing, rows


def _held_out_rows(
    arguments: Sequence[str | InMemory],
    preprocessing: Preprocessing,
    of_training: Labelling | None,
    classes: tuple[str, ...],
    request: TrainingRequest,
    run: Run,
) -> RowSet:
    """They are labelled as the training rows are, unless --valid-labels says otherwise."""
    labelling, reading = None, replace(preprocessing.reading(request.reading), has_gaps=True)
    if request.valid_labels is not None:
        column = request.labelling.labels and request.labelling.label_column
        labelling = Labelling(LabelRequest(request.valid_labels, column), request.valid, run.report)
    elif of_training is not None:
        labelling = of_training.for_other_rows(request.valid)
    sources = Sources(arguments, labelling.reading(reading) if labelling else reading, run.report)
    pieces = to_rows(sources, preprocessing, run.report, from_model=True)
    valid = _collected(pieces, labelling, preprocessing.groups)
    if labelling is not None:
        labels = labelling.labels(len(valid))
        valid = training_labels.with_labels(valid, labels, classes, run.report)
        if not valid.labelled():
            run.report.warn(
                "the held-out rows have no labels, so they score the likelihood and not the "
                "errors. See --valid-labels."
            )
    return valid


def _collected(pieces: Iterable[Rows], labelling: Labelling | None, groups: UnitGroups) -> RowSet:
    return RowSet.collect(labelling.watch(pieces) if labelling else pieces, groups)


def _check_gaps(
    rows: RowSet, preprocessing: Preprocessing, request: TrainingRequest, run: Run
) -> None:
    if not (gaps := int(rows.gaps.sum())):
        return
    if request.recipe.method == "mean-field":
        raise UsageError("the article's rule cannot fill in missing cells. Leave out --method.")
    share = gaps / (len(rows) * preprocessing.width)
    run.report.note(
        f"{counted(gaps, 'missing cell')} ({share:.1%}), drawn at each visit given the "
        "rest of the row"
    )
    if preprocessing.variables is None:
        known = reduce(np.logical_or, (~np.isnan(piece).all(axis=0) for piece in rows.pieces()))
        if empty := [preprocessing.unit_names[at] for at in np.flatnonzero(~known)]:
            run.report.warn(
                f"nothing can be learned of {listed(empty)}, where every cell is missing."
            )


def _check_held_out(rows: RowSet, valid: RowSet, run: Run) -> None:
    if valid.fingerprint == rows.fingerprint:
        run.report.warn("--valid has the training rows themselves, so it cannot see overfitting.")
    elif len(valid) < _FEW_ROWS:
        run.report.warn(
            f"--valid has only {counted(len(valid), 'row')}. It takes one path for each use: "
            "with a pattern such as valid/*.png the rest are trained on, so name the folder."
        )
