"""The kernels of a model of a table, as a heat map that names its columns and categories."""

import io
from collections.abc import Sequence

import numpy as np

from rbmcli._parameters.machine import Floats
from rbmcli._pictures.figures import drawing
from rbmcli._pictures.kernels import strongest
from rbmcli._system.text import printable

_WIDEST = 200  # cells
_INCHES_A_CELL = 0.2


def named_sheet(products: Sequence[Floats], count: int, names: Sequence[str]) -> bytes:
    """For each (visible, hidden) product, the `count` units of largest L1 norm."""
    shown = [strongest(each, count) for each in products]
    widths = [2 + _INCHES_A_CELL * min(len(units), _WIDEST) for units in shown]
    file = io.BytesIO()
    with drawing(2 + sum(widths), 1.5 + _INCHES_A_CELL * max(len(names), 6), "png", file) as figure:
        (panels,) = figure.subplots(1, len(shown), sharey=True, squeeze=False, width_ratios=widths)
        for depth, (axes, product, units) in enumerate(
            zip(panels, products, shown, strict=True), 1
        ):
            limit = np.abs(product[:, units]).max() or 1
            cells = axes.imshow(product[:, units], "RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
            axes.set_xticks(range(len(units)), map(str, units), rotation=90, fontsize=8)
            axes.set(title=f"Depth {depth}", xlabel="hidden unit")
            figure.colorbar(cells, label="weight")
        labels = [printable(name)[:40] for name in names]
        panels[0].set_yticks(range(len(names)), labels, fontsize=9, parse_math=False)
    return file.getvalue()
