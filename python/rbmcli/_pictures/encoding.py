"""Pixels to the bytes of a picture file."""

from collections.abc import Sequence
from typing import Any

import imageio.v3 as iio
import numpy as np

from rbmcli._pictures.grid import Pixels
from rbmcli._system.errors import RbmError

_LONGEST_SIDE = {"gif": 65535, "webp": 16383}


def still(pixels: Pixels) -> bytes:
    return iio.imwrite("<bytes>", pixels, plugin="pillow", extension=".png")


def looping(frames: Sequence[Pixels], milliseconds: Sequence[int], format: str) -> bytes:
    """An animation of grey frames. GIF keeps time in steps of 10 milliseconds."""
    if max(frames[0].shape) > _LONGEST_SIDE[format]:
        raise RbmError(
            f"the picture is {max(frames[0].shape):,} pixels long, but {format} holds only "
            f"{_LONGEST_SIDE[format]:,}. Write a .png instead."
        )
    options: dict[str, Any] = {"lossless": True, "method": 1} if format == "webp" else {}
    content: bytes = iio.imwrite(
        "<bytes>",
        np.stack(frames),
        plugin="pillow",
        extension=f".{format}",
        is_batch=True,
        duration=list(milliseconds) if len(frames) > 1 else milliseconds[0],
        loop=0,
        **options,
    )
    return content
