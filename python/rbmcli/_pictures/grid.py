"""Rows laid out as one picture, enlarged by whole pixels so that nothing blurs."""

import math

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.layout import Layout, square

Pixels = NDArray[np.uint8]  # (height, width) for grey, with a last axis of 3 for colour

_MOST_LINES_IN_VIEW = 16  # a taller grid is scrolled


def drawn_layout(layout: Layout | None, width: int) -> Layout | None:
    """Rows of unknown shape are drawn square if they can be. None stands for a heat map."""
    shape = square(width)
    return layout or (Layout(shape) if shape else None)


def arrange(
    rows: Pixels, layout: Layout | None, side: int, background: int, across: int | None = None
) -> Pixels:
    """A grid of images, or a heat map of the rows, about `side` pixels across if it can be.

    `rows` is (rows, units) for grey, or (rows, units, 3) for colour.
    """
    if rows.ndim == 3:
        return np.dstack(
            [arrange(rows[..., i], layout, side, background, across) for i in range(3)]
        )
    if layout is None:
        cell_width = max(1, side // rows.shape[1])
        cell_height = max(1, min(side // len(rows), max(cell_width, 12)))
        return rows.repeat(cell_height, axis=0).repeat(cell_width, axis=1)

    across = across or math.ceil(math.sqrt(len(rows)))
    down = math.ceil(len(rows) / across)
    scale = max(1, side // (max(across, min(down, _MOST_LINES_IN_VIEW)) * max(layout.shape)))
    gap = min(6, max(2, scale * max(layout.shape) // 32))
    width, height = (scale * length for length in layout.shape)
    sheet = np.full(
        (down * (height + gap) - gap, across * (width + gap) - gap), background, np.uint8
    )
    for number, image in enumerate(layout.to_images(rows)):
        top, left = number // across * (height + gap), number % across * (width + gap)
        sheet[top : top + height, left : left + width] = image.repeat(scale, 0).repeat(scale, 1)
    return sheet
