"""`rbm encode` and `rbm score` from end to end: what a model makes of each row on the way up."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np

from rbmcli._data.binarization import Levels
from rbmcli._data.converting import Rows
from rbmcli._data.row_set import RowSet
from rbmcli._data.writers import Style
from rbmcli._library.evaluation_job import checked_partition
from rbmcli._library.likelihood import RATE_ROWS, method_for
from rbmcli._library.requests import PartitionRequest
from rbmcli._library.streaming import Results, Stream
from rbmcli._native import core
from rbmcli._system.errors import RbmError

# Narrow rows come many to a piece, so their results are made in parts of about this many values.
_PART_VALUES = 1 << 20


def encode_to_file(stream: Stream, model_path: str, depth: int | None) -> None:
    model, rows = stream.through_model(model_path)
    machines = model.up_to(depth)
    stack = core.Stack(machines)
    results = _mapped(rows, lambda units: stack.up(units, stream.run.threads), model.layers)
    stream.write(results, Style([f"h{unit}" for unit in range(model.layers[len(machines)])]))


def score_to_file(stream: Stream, model_path: str, request: PartitionRequest | None) -> None:
    """With a request for log Z, the scores are log-probabilities."""
    model, rows = stream.through_model(model_path)
    stack = core.Stack(model.up_to(1))

    def energies(units: Levels) -> Levels:
        return stack.free_energy(units, stream.run.threads)[:, None]

    if request is None:
        stream.write(_mapped(rows, energies, model.layers), Style(["free_energy"]))
        return
    if model.preprocessing.binarization.keeps_levels:
        stream.run.report.note(
            "any grey levels are scored as they are: only states have a probability"
        )
    # An exact sum needs no rows, so then only the first is waited for.
    wanted = RATE_ROWS if method_for(model.machines[0], request) == "ais" else 1
    held: list[Rows] = []
    while sum(len(piece.units) for piece in held) < wanted and (piece := next(rows, None)):
        held.append(piece)
    first = RowSet.of_states((piece.units for piece in held), model.layers[0])
    log_z = checked_partition(model, 1, first.take(slice(wanted)), request, stream.run).log_z
    results = _mapped(
        chain(held, rows),
        lambda units: (-energies(units).astype(float) - log_z).astype(np.float32),
        model.layers,
    )
    stream.write(results, Style(["log_probability"]))


def _mapped(
    rows: Iterable[Rows], function: Callable[[Levels], Levels], layers: list[int]
) -> Results:
    for piece in rows:
        for part in piece.parts(max(1, _PART_VALUES // max(layers))):
            results = function(part.units.astype(np.float32))
            if not np.isfinite(results).all():
                raise RbmError("the model's weights are too large to compute with.")
            yield results, part
