"""The demo set: cartoon faces that differ in pose, hair, eyes, brows and mouth.

Every trait varies smoothly. Separate kinds of face, such as with and without long hair, would be
modes between which Gibbs chains do not cross, and all the samples would be of one kind.
"""

import math
import random

import numpy as np
from PIL import Image, ImageDraw

from rbmcli._data.block import Block

NAME = "the demo set"
_FACES = 4000
_SIDE = 64
_FINENESS = 3  # faces are drawn this much larger and averaged down, for smooth edges
_INK = 25
_HEAD = (28.5, 30.5)  # half its width and height


def demo_faces() -> Block:
    """The same faces at every call."""
    chance = random.Random(1986)
    faces = np.stack([np.asarray(_Face(chance).draw()) for _ in range(_FACES)])
    return Block.of_pictures(faces, [f"demo-{number}" for number in range(_FACES)], 255, NAME)


class _Face:
    """Lengths are in pixels of the finished picture, from its centre."""

    def __init__(self, chance: random.Random) -> None:
        self._between = chance.triangular
        self._paper = round(self._between(200, 240))
        self._turn = self._between(-5, 5)
        self._nod = self._between(-3, 3)
        self._image = Image.new("L", (_SIDE * _FINENESS,) * 2, self._paper)
        self._pen = ImageDraw.Draw(self._image)

    def draw(self) -> Image.Image:
        self._head()
        for side in (-1, 1):
            self._eye(side)
        self._pen.arc(_box(self._turn * 1.3, 5 + self._nod, 3.5, 3.5), 10, 170, _INK, _fine(2.2))
        self._mouth()
        return self._image.reduce(_FINENESS)

    def _head(self) -> None:
        self._pen.ellipse(_box(0, 0, *_HEAD), self._paper - 15, _INK, _fine(2.5))
        hair = round(self._between(30, 90))
        for middle in (230, 270, 310):
            reach = self._between(20, 48)
            angles = (math.radians(middle + reach * step / 6) for step in range(-6, 7))
            lock = [(_HEAD[0] * math.cos(angle), _HEAD[1] * math.sin(angle)) for angle in angles]
            self._pen.polygon(_points(lock), hair)

    def _eye(self, side: int) -> None:
        x = self._turn + side * 10.5
        self._pen.ellipse(
            _box(x, self._nod - 3, self._between(3, 6), self._between(0.6, 6.5)), _INK
        )
        inner, outer = (self._nod + self._between(-15, -9) for _ in range(2))
        self._pen.line(_points([(x - side * 5, inner), (x + side * 6, outer)]), _INK, _fine(2.6))

    def _mouth(self) -> None:
        half_width = self._between(6, 16)
        smile = self._between(-6, 9)
        smirk = self._between(-3, 3)
        opening = self._between(0, 5, 0)

        def lip(side: int) -> list[tuple[float, float]]:
            return [
                (
                    self._turn + along * half_width,
                    17
                    + self._nod / 2
                    + smile * (0.5 - along**2)
                    + smirk * along
                    + side * (1.4 + opening * (1 - along**2)),
                )
                for along in (side * step / 5 for step in range(-5, 6))
            ]

        self._pen.polygon(_points(lip(-1) + lip(1)), _INK)


def _fine(length: float) -> int:
    return round(length * _FINENESS)


def _points(points: list[tuple[float, float]]) -> list[tuple[int, int]]:
    return [(_fine(x + _SIDE / 2), _fine(y + _SIDE / 2)) for x, y in points]


def _box(x: float, y: float, half_width: float, half_height: float) -> list[tuple[int, int]]:
    return _points([(x - half_width, y - half_height), (x + half_width, y + half_height)])
