"""Images as 16-bit grey levels, the one form in which they are resized and binarised."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from rbmcli._data.shape import Shape

WHITE = 65535
USUAL_WHITES = (1, 255, 65535)
OVERSHOOT = 0.05  # of white, as resampling leaves it

Grey = NDArray[np.uint16]  # (images, height, width)


def usual_white(darkest: float, lightest: float) -> float | None:
    """The first of the usual whites whose range holds these."""
    if darkest < -OVERSHOOT * abs(lightest):
        return None
    return next((white for white in USUAL_WHITES if lightest <= (1 + OVERSHOOT) * white), None)


def to_grey(images: NDArray[Any], black_and_white: tuple[float, float]) -> Grey:
    black, white = black_and_white
    if images.dtype.kind == "u" and black == 0 and white == np.iinfo(images.dtype).max <= WHITE:
        return images.astype(np.uint16) * np.uint16(WHITE // white)
    scaled = (images.astype(np.float64) - black) * (WHITE / (white - black))
    grey: Grey = np.rint(scaled).clip(0, WHITE).astype(np.uint16)
    return grey


def luminance(channels: NDArray[Any], white: float) -> NDArray[np.float64]:
    """Grey from a last axis of grey or RGB, then perhaps alpha, which is laid on white."""
    count = channels.shape[-1]
    # ITU-R BT.601, in whole numbers so that a grey picture saved in colour keeps its levels.
    weights = np.array([299.0, 587.0, 114.0] if count >= 3 else [1000.0])
    grey: NDArray[np.float64] = channels[..., : len(weights)] @ weights / 1000
    if count == len(weights):
        return grey
    on_white: NDArray[np.float64] = white + (grey - white) * (channels[..., -1] / white)
    return on_white


def fit(images: Grey, shape: Shape) -> Grey:
    """Crops the images about their centres to the proportions of `shape`, and resizes them."""
    size = (shape.width, shape.height)
    fitted = [
        np.asarray(
            ImageOps.fit(Image.fromarray(image.astype(np.float32)), size, Image.Resampling.BICUBIC)
        )
        for image in images
    ]
    return to_grey(np.stack(fitted), (0, WHITE))
