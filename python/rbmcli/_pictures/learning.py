"""The learning curves of `rbm train --plot`."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rbmcli._pictures.figures import BLUE, ORANGE, drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Records = Sequence[Mapping[str, Any]]


# The two panels of a stage. Each has the first of its measures that the stage has records of.
_PANELS = (("reconstruction_error",), ("error_rate", "log_likelihood"))
_AXES = {
    "reconstruction_error": "reconstruction error",
    "error_rate": "error rate",
    "log_likelihood": "log-likelihood, nats",
}


def learning_figure(records: Records, titles: Sequence[str], format: str) -> bytes:
    """A column for each stage, from the records of the log."""
    stages = sorted({record["layer"] for record in records})
    panels = [keys for keys in _PANELS if any(_points(records, key) for key in keys)]
    file = io.BytesIO()
    with drawing(2 + 4 * len(stages), 3.5 * max(len(panels), 1), format, file) as figure:
        for place, stage in enumerate(stages):
            own = [record for record in records if record["layer"] == stage]
            title = titles[stage]
            for row, keys in enumerate(panels):
                if key := next((key for key in keys if _points(own, key)), None):
                    axes = figure.add_subplot(
                        len(panels), len(stages), row * len(stages) + place + 1
                    )
                    _panel(axes, own, key, is_bound=stage > 0 and key == "log_likelihood")
                    axes.set(title=title)
                    title = ""
    return file.getvalue()


def _panel(axes: "Axes", records: Records, key: str, is_bound: bool) -> None:
    for own, label, colour in (
        (key, "training rows", BLUE),
        (f"valid_{key}", "held-out rows", ORANGE),
    ):
        if points := _points(records, own):
            marker = "." if len(points) < 40 else ""
            axes.plot(*zip(*points, strict=True), color=colour, marker=marker, label=label)
    axes.set(xlabel="epoch", ylabel="bound on the " * is_bound + _AXES[key])
    axes.locator_params("x", integer=True)
    if key != "log_likelihood":
        axes.set_ylim(bottom=0)
    if len(axes.lines) > 1:
        axes.legend()


def _points(records: Records, key: str) -> list[tuple[int, float]]:
    return [(record["epoch"], record[key]) for record in records if record.get(key) is not None]
