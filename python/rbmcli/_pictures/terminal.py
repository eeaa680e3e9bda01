"""Images drawn in text, two pixels to a character."""

import math

import numpy as np

from rbmcli._data.binarization import Units
from rbmcli._data.layout import Layout

_BLOCKS = " \N{UPPER HALF BLOCK}\N{LOWER HALF BLOCK}\N{FULL BLOCK}"
_PLAIN = " ',#"
_GAP = "  "


def draw_in_text(rows: Units, layout: Layout, columns: int, unicode: bool) -> str:
    """The images side by side, wrapped to `columns` and thinned if one alone is wider."""
    stride = math.ceil(layout.shape.width / columns)
    images = layout.to_images(rows > 0.5)[:, ::stride, ::stride]
    images = np.pad(images, ((0, 0), (0, images.shape[1] % 2), (0, 0)))
    characters = np.array(list(_BLOCKS if unicode else _PLAIN))[
        images[:, ::2] + 2 * images[:, 1::2]
    ]
    across = (columns + len(_GAP)) // (images.shape[2] + len(_GAP))
    bands = [characters[first : first + across] for first in range(0, len(images), across)]
    return "\n".join(
        "".join(_GAP.join(map("".join, line)) + "\n" for line in band.transpose(1, 0, 2))
        for band in bands
    )
