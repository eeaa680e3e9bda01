"""`rbm encode` and `rbm score` from end to end: what a model makes of each row on the way up."""

from collections.abc import Callable, Iterable

import numpy as np

from rbmcli._data.binarization import Levels
from rbmcli._data.converting import Rows
from rbmcli._data.writers import Style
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


def score_to_file(stream: Stream, model_path: str) -> None:
    model, rows = stream.through_model(model_path)
    stack = core.Stack(model.up_to(1))
    results = _mapped(
        rows, lambda units: stack.free_energy(units, stream.run.threads)[:, None], model.layers
    )
    stream.write(results, Style(["free_energy"]))


def _mapped(
    rows: Iterable[Rows], function: Callable[[Levels], Levels], layers: list[int]
) -> Results:
    for piece in rows:
        for part in piece.parts(max(1, _PART_VALUES // max(layers))):
            results = function(part.units.astype(np.float32))
            if not np.isfinite(results).all():
                raise RbmError("the model's weights are too large to compute with.")
            yield results, part
