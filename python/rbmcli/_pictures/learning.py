"""The learning curves of `rbm train --plot`."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rbmcli._pictures.figures import BLUE, ORANGE, drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Records = Sequence[Mapping[str, Any]]


def learning_figure(records: Records, format: str) -> bytes:
    """A column for each machine, from the records of the log."""
    layers = sorted({record["layer"] for record in records})
    validated = any(record["valid_log_likelihood"] is not None for record in records)
    file = io.BytesIO()
    with drawing(2 + 4 * len(layers), 3.5 * (1 + validated), format, file) as figure:
        grid = figure.subplots(1 + validated, len(layers), sharex="col", squeeze=False)
        for layer, column in zip(layers, grid.T, strict=True):
            own = [record for record in records if record["layer"] == layer]
            _curve(column[0], own, "reconstruction_error", "training rows", BLUE)
            column[0].set(title=f"Machine {layer + 1}", ylabel="reconstruction error")
            column[0].set_ylim(bottom=0)
            column[-1].set(xlabel="epoch")
            column[-1].locator_params("x", integer=True)
            if validated:
                _curve(column[1], own, "log_likelihood", "training rows", BLUE)
                _curve(column[1], own, "valid_log_likelihood", "held-out rows", ORANGE)
                column[1].set(ylabel=f"{'bound on the ' if layer else ''}log-likelihood, nats")
                column[1].legend()
    return file.getvalue()


def _curve(axes: "Axes", records: Records, key: str, label: str, colour: str) -> None:
    points = [(record["epoch"], record[key]) for record in records if record[key] is not None]
    marker = "." if len(points) < 40 else ""
    axes.plot(*zip(*points, strict=True), color=colour, marker=marker, label=label)
