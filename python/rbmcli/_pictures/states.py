"""Pictures of states or probabilities: a contact sheet, and an animation of chains."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rbmcli._data.binarization import Levels, Units
from rbmcli._data.layout import Layout
from rbmcli._pictures import encoding
from rbmcli._pictures.class_names import with_names
from rbmcli._pictures.grid import Pixels, arrange, drawn_layout

_SIDE = 1024
_BACKGROUND = 68
_MARGIN = 8
_CAPTION_HEIGHT = 40
_CAPTION_WIDTH = 640

_EVERY_STEP_UP_TO = 10
_LATER_FRAMES = 20
# Sixteen greys look the same as 256 at this pace, in a file of under half the size.
_FEW_GREYS = [round(level / 17) * 17 for level in range(256)]


def contact_sheet(rows: Units, layout: Layout | None, classes: Sequence[str] = ()) -> bytes:
    """With `classes`, the rows are equally many of each in turn."""
    return encoding.still(_grid(rows, layout, classes))


def frame_steps(steps: int) -> list[int]:
    """Each of the first steps, where most changes, and then ever larger strides to the last."""
    early = min(steps, _EVERY_STEP_UP_TO)
    shares = (frame / _LATER_FRAMES for frame in range(_LATER_FRAMES + 1))
    later = (round(early * (steps / max(early, 1)) ** share) for share in shares)
    return sorted({*range(early + 1), *later, steps})


def animation(
    frames: Mapping[int, Levels],
    layout: Layout | None,
    caption: str,
    format: str,
    classes: Sequence[str] = (),
) -> bytes:
    """`frames` has the chains at each step shown."""
    font = ImageFont.load_default(22)
    last = max(frames)
    pictures = []
    for step, rows in frames.items():
        # The caption also keeps equal frames apart, which the encoders would merge.
        grid = _grid(rows, layout, classes)
        grid = np.pad(
            grid,
            ((_CAPTION_HEIGHT - _MARGIN, 0), (0, max(0, _CAPTION_WIDTH - grid.shape[1]))),
            constant_values=_BACKGROUND,
        )
        image = Image.fromarray(grid)
        pen = ImageDraw.Draw(image)
        middle = _CAPTION_HEIGHT / 2
        pen.text((_MARGIN, middle), f"step {step:,} of {last:,}", 255, font, "lm")
        pen.text((image.width - _MARGIN, middle), caption, 200, font, "rm")
        pictures.append(np.asarray(image.point(_FEW_GREYS)))
    return encoding.looping(pictures, [_milliseconds(step, last) for step in frames], format)


def _milliseconds(step: int, last: int) -> int:
    if step == last:
        return 2000
    return 600 - 40 * step if step <= _EVERY_STEP_UP_TO else 150


def _grid(rows: Units, layout: Layout | None, classes: Sequence[str]) -> Pixels:
    levels = np.rint(rows * np.float32(255)).astype(np.uint8)
    across = len(rows) // len(classes) if classes else None
    grid = arrange(levels, drawn_layout(layout, rows.shape[1]), _SIDE, _BACKGROUND, across)
    grid = with_names(grid, classes, _BACKGROUND) if classes else grid
    return np.pad(grid, _MARGIN, constant_values=_BACKGROUND)
