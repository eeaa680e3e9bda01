"""How a row of units is an image."""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.shape import Shape

T = TypeVar("T", bound=np.generic)


@dataclass(frozen=True)
class Layout:
    shape: Shape
    # Rows run down the image's columns. They keep that order everywhere; only pictures are turned.
    transposed: bool = False

    def to_images(self, rows: NDArray[T]) -> NDArray[T]:
        if self.transposed:
            return rows.reshape(-1, self.shape.width, self.shape.height).transpose(0, 2, 1)
        return rows.reshape(-1, self.shape.height, self.shape.width)

    def to_rows(self, images: NDArray[T]) -> NDArray[T]:
        return (images.transpose(0, 2, 1) if self.transposed else images).reshape(len(images), -1)


def square(pixels: int) -> Shape | None:
    side = math.isqrt(pixels)
    return Shape(side, side) if side * side == pixels else None
