"""The name of each class, beside its band of a picture."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rbmcli._pictures.grid import Pixels
from rbmcli._system.text import printable

_LONGEST = 24
_GAP = 12


def with_names(picture: Pixels, classes: Sequence[str], background: int) -> Pixels:
    """The classes have equal shares of its height."""
    band = len(picture) / len(classes)
    font = _font(int(np.clip(0.8 * band, 6, 26)))
    names = [
        name if len(name) <= _LONGEST else f"{name[: _LONGEST - 3]}..."
        for name in map(printable, classes)
    ]
    width = int(max(map(font.getlength, names))) + _GAP
    margin = Image.new("L", (width + _GAP, len(picture)), background)
    pen = ImageDraw.Draw(margin)
    for number, name in enumerate(names):
        pen.text((width, (number + 0.5) * band), name, 255, font, "rm")
    return np.hstack([np.asarray(margin), picture])


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Matplotlib's, which has far more letters than Pillow's. Importing it would be slow."""
    spec = find_spec("matplotlib")
    path = Path(spec.origin or "" if spec else "").parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, size) if path.is_file() else ImageFont.load_default(size)
