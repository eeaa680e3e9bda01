"""The figure of `rbm compare`. Each sequence holds the real rows' values, then the generated."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._pictures.figures import BLUE, GREY, ORANGE, drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Sides = Sequence[NDArray[Any]]

_SIDES = {"real": BLUE, "generated": ORANGE}
_MOST_POINTS = 20_000
_MOST_ROWS = 3000
_MOST_BINS = 60


def comparison_figure(
    moments: Mapping[str, Sides],
    scores: Sides,
    nearest: Sides,
    unit: str,
    copying: bool,
    format: str,
) -> bytes:
    """`moments` has two kinds by their titles, and `scores` a column for each component."""
    file = io.BytesIO()
    with drawing(9.5, 8.5, format, file) as figure:
        top, bottom = figure.subplots(2, 2)
        for axes, (title, sides) in zip(top, moments.items(), strict=True):
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
            _scatter(axes, np.column_stack(sides), _MOST_POINTS, "black")
            axes.set(title=title, xlabel="real", ylabel="generated")
            axes.set_aspect("equal", adjustable="datalim")
        _components(bottom[0], scores)
        _distances(bottom[1], nearest)
        bottom[1].set(
            xlabel=unit, title=f"Nearest real row: {'copying' if copying else 'no copying'}"
        )
    return file.getvalue()


def _scatter(axes: "Axes", points: NDArray[Any], most: int, colour: str) -> None:
    points = points[:: max(1, -(-len(points) // most))]
    size, alpha = (20, 0.8) if len(points) < 300 else (5, 0.35)
    x, y = points.T
    axes.scatter(x, y, s=size, color=colour, alpha=alpha, linewidths=0, rasterized=True)


def _components(axes: "Axes", scores: Sides) -> None:
    for score, (side, colour) in zip(scores, _SIDES.items(), strict=True):
        _scatter(axes, np.pad(score, ((0, 0), (0, 1)))[:, :2], _MOST_ROWS, colour)
        axes.plot([], [], "o", color=colour, label=side)
    axes.set(title="The real rows' principal components", xlabel="first", ylabel="second")
    axes.legend()


def _distances(axes: "Axes", nearest: Sides) -> None:
    largest = max(int(side.max()) for side in nearest)
    width = largest // _MOST_BINS + 1
    edges = np.arange(0, largest + width + 1, width) - 0.5
    for distances, (side, colour) in zip(nearest, _SIDES.items(), strict=True):
        shares = np.histogram(distances, edges)[0] / len(distances)
        axes.stairs(shares, edges, color=colour, fill=True, alpha=0.5, label=side)
    axes.set(ylabel="share of rows")
    axes.locator_params("x", integer=True)
    axes.legend()
