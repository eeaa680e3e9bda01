"""`rbm encode` and `rbm score` from end to end: what a model makes of each row on the way up."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from rbmcli._data.binarization import Levels
from rbmcli._data.converting import Rows
from rbmcli._data.row_set import RowSet
from rbmcli._data.writers import Style
from rbmcli._library.evaluation_job import checked_partition
from rbmcli._library.likelihood import RATE_ROWS, method_for
from rbmcli._library.model import Model
from rbmcli._library.overflow import check_finite
from rbmcli._library.requests import PartitionRequest
from rbmcli._library.run import Run
from rbmcli._library.streaming import Results, Stream
from rbmcli._native import core
from rbmcli._parameters.machine import layer_sizes

# Narrow rows come many to a piece, so their results are made in parts of about this many values.
_PART_VALUES = 1 << 20


def encode_to_file(stream: Stream, model_path: str, depth: int | None) -> None:
    model, rows = stream.through_model(model_path)
    units = model.layers[len(model.up_to(depth))]
    stream.write(encoded(model, rows, depth, stream.run), Style([f"h{n}" for n in range(units)]))


def score_to_file(stream: Stream, model_path: str, request: PartitionRequest | None) -> None:
    model, rows = stream.through_model(model_path)
    style = Style(["log_probability" if request else "free_energy"])
    stream.write(scored(model, rows, request, stream.run), style)


def encoded(model: Model, rows: Iterable[Rows], depth: int | None, run: Run) -> Results:
    stack = core.Stack(model.up_to(depth))
    return _mapped(rows, lambda units: stack.up(units, run.threads), model)


def scored(
    model: Model, rows: Iterator[Rows], request: PartitionRequest | None, run: Run
) -> Results:
    """With a request for log Z, the scores are log-probabilities."""
    stack, preprocessing = core.Stack(model.up_to(1)), model.preprocessing

    def energies(units: Levels) -> Levels:
        return stack.free_energy(units, run.threads)[:, None]

    if request is None:
        return _mapped(rows, energies, model)
    if preprocessing.binarization.keeps_levels:
        run.report.note("any grey levels are scored as they are: only states have a probability")
    # An exact sum needs no rows, so then only the first is waited for.
    wanted = RATE_ROWS if method_for(model.machines[0], request) == "ais" else 1
    held: list[Rows] = []
    while sum(len(piece.units) for piece in held) < wanted and (piece := next(rows, None)):
        held.append(piece)
    first = RowSet.of_states((piece.units for piece in held), preprocessing.groups)
    log_z = checked_partition(model, 1, first.take(slice(wanted)), request, run).log_z
    log_z += preprocessing.log_scale
    return _mapped(
        chain(held, rows),
        lambda units: (-energies(units).astype(float) - log_z).astype(np.float32),
        model,
    )


def _mapped(rows: Iterable[Rows], function: Callable[[Levels], Levels], model: Model) -> Results:
    for piece in rows:
        for part in piece.parts(max(1, _PART_VALUES // max(layer_sizes(model.machines)))):
            results = function(part.units.astype(np.float32))
            check_finite(results)
            yield results, part
