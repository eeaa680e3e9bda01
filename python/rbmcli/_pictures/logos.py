"""The kernels of a model of an alignment as sequence logos, drawn by Logomaker."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rbmcli._data.request import ALPHABETS
from rbmcli._parameters.machine import Floats
from rbmcli._pictures.figures import GREY, drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LETTERS_A_SITE = 8  # more could not be read, and each takes a millisecond
_SMALLEST = 0.06  # as a share of a unit's largest weight
_INCHES_A_SITE, _WIDEST, _ROW_INCHES, _TALLEST = 0.2, 40, 1.5, 300
_SIDE_BY_SIDE = 50  # sites, up to which one depth gets two columns


def logo_sheet(products: Sequence[Floats], count: int, alphabet: str) -> bytes:
    """For each (visible, hidden) product, the `count` units of largest norm."""
    letters = ALPHABETS[alphabet]
    sites = len(products[0]) // len(letters)
    across = 2 if len(products) == 1 and sites <= _SIDE_BY_SIDE else 1
    down = -(-min(count, max(product.shape[1] for product in products)) // across)
    width = min(1.5 + _INCHES_A_SITE * max(sites, 12), _WIDEST)
    file = io.BytesIO()
    with drawing(
        width * across * len(products), min(0.5 + _ROW_INCHES * down, _TALLEST), "png", file
    ) as figure:
        for depth, product in enumerate(products):
            # Adding a number to all of a site's weights changes only the hidden bias.
            weights = product.T.reshape(-1, sites, len(letters)).astype(float)
            weights -= weights.mean(axis=2, keepdims=True)
            strongest = np.argsort(-(weights**2).sum(axis=(1, 2)), kind="stable")[:count]
            for place, unit in enumerate(strongest.tolist()):
                axes = figure.add_subplot(
                    down, across * len(products), place * len(products) + depth + 1
                )
                _logo(axes, weights[unit], letters, alphabet)
                axes.set_title(f"Depth {depth + 1}, unit {unit}", loc="left", fontsize=10)
        figure.supxlabel("site")
        figure.supylabel("weight")
    return file.getvalue()


def _logo(axes: "Axes", weights: Floats, letters: str, alphabet: str) -> None:
    import logomaker
    import pandas

    sizes = np.abs(weights)
    ranks = (-sizes).argsort(axis=1).argsort(axis=1)
    shown = (sizes > _SMALLEST * sizes.max()) & (ranks < _LETTERS_A_SITE)
    table = pandas.DataFrame(weights * shown, range(1, len(weights) + 1), list(letters))
    scheme = logomaker.src.colors.get_color_dict(
        "chemistry" if alphabet == "protein" else "classic", list(letters[1:])
    )
    if shown.any():
        logomaker.Logo(
            table,
            color_scheme=scheme | {"-": GREY},
            flip_below=False,
            font_name="DejaVu Sans",
            ax=axes,
        )
    axes.locator_params("x", integer=True)
