"""A sheet of kernels: one labelled panel for each depth, on a diverging scale centred at zero."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rbmcli._data.layout import Layout
from rbmcli._parameters.groups import Indices
from rbmcli._parameters.machine import Floats
from rbmcli._pictures import encoding
from rbmcli._pictures.grid import Pixels, arrange, drawn_layout

_SIDE = 784
_MARGIN = 28
_TITLE_HEIGHT = 52
_SCALE_HEIGHT = 62
_LEAST_WIDTH = 620  # what the title needs
_INK = (30, 30, 30)
_FAINT_INK = (105, 105, 105)
# From most negative to most positive. Blue and red stay apart under the common colour blindnesses.
_COLOURS = np.array(
    [
        (10, 45, 105),
        (55, 125, 190),
        (165, 203, 228),
        (246, 246, 246),
        (245, 180, 150),
        (205, 75, 60),
        (110, 5, 30),
    ]
)
# The scale ends here, so that a few extreme weights do not wash out the rest.
_QUANTILE = 0.995


def kernel_sheet(products: Sequence[Floats], count: int, layout: Layout | None) -> bytes:
    """Draws, from each (visible, hidden) product, the `count` columns of largest L1 norm."""
    layout = drawn_layout(layout, len(products[0]))
    panels = [_panel(product, depth, count, layout) for depth, product in enumerate(products, 1)]
    width = sum(panel.width + _MARGIN for panel in panels) + _MARGIN
    sheet = Image.new("RGB", (width, max(panel.height for panel in panels) + _MARGIN), "white")
    left = _MARGIN
    for panel in panels:
        sheet.paste(panel, (left, _MARGIN // 2))
        left += panel.width + _MARGIN
    return encoding.still(np.asarray(sheet))


def strongest(product: Floats, count: int) -> Indices:
    """The columns of largest L1 norm, from the largest down."""
    return np.argsort(-np.abs(product).sum(axis=0, dtype=np.float64), kind="stable")[:count]


def diverging(values: Floats) -> Pixels:
    """Colours for values from -1 to 1; those beyond get the colours of the ends."""
    stops = np.linspace(-1, 1, len(_COLOURS))
    channels = [np.interp(values, stops, channel) for channel in _COLOURS.T]
    return np.stack(channels, axis=-1).round().astype(np.uint8)


def _panel(product: Floats, depth: int, count: int, layout: Layout | None) -> Image.Image:
    kernels = product[:, strongest(product, count)].T
    sizes = np.abs(kernels)
    limit = float(f"{np.quantile(sizes, _QUANTILE) or sizes.max() or 1:.2g}")
    grid = Image.fromarray(arrange(diverging(kernels / limit), layout, _SIDE, background=255))

    size = (max(grid.width, _LEAST_WIDTH), _TITLE_HEIGHT + grid.height + _SCALE_HEIGHT)
    panel = Image.new("RGB", size, "white")
    panel.paste(grid, ((panel.width - grid.width) // 2, _TITLE_HEIGHT))
    units = product.shape[1]
    shown = (
        f"all {units:,} units" if count >= units else f"the {count:,} strongest of {units:,} units"
    )
    _draw_title(panel, depth, shown)
    _draw_scale(panel, limit)
    return panel


def _draw_title(panel: Image.Image, depth: int, shown: str) -> None:
    pen = ImageDraw.Draw(panel)
    large, small = ImageFont.load_default(30), ImageFont.load_default(19)
    baseline = _TITLE_HEIGHT - 16
    # The font has no subscripts, so they are drawn small and low.
    parts = [(f"Depth {depth}:  ", large, 0)]
    for layer in range(depth) if depth <= 4 else (0, depth - 1):
        parts += [("...W" if depth > 4 and layer else "W", large, 0), (str(layer), small, 6)]
    left = 0.0
    for text, font, drop in parts:
        pen.text((left, baseline + drop), text, _INK, font, "ls")
        left += pen.textlength(text, font)
    pen.text((panel.width - 1, baseline), shown, _FAINT_INK, small, "rs")


def _draw_scale(panel: Image.Image, limit: float) -> None:
    length, top = 321, panel.height - _SCALE_HEIGHT + 16
    left = (panel.width - length) // 2
    bar = diverging(np.linspace(-1, 1, length, dtype=np.float32))
    panel.paste(Image.fromarray(bar[None].repeat(14, axis=0)), (left, top))
    pen = ImageDraw.Draw(panel)
    for share, label in ((0, f"-{limit:g}"), (0.5, "0"), (1, f"+{limit:g}")):
        pen.text((left + share * length, top + 20), label, _INK, ImageFont.load_default(19), "mt")
