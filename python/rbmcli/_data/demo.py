"""The demo set: cartoon faces that differ in pose, hair, eyes, glasses and mouth."""

import random

import numpy as np
from PIL import Image, ImageDraw

from rbmcli._data.block import Block

NAME = "the demo set"
_FACES = 3000
_SIDE = 64
_FINENESS = 2  # faces are drawn this much larger and averaged down, for smooth edges
_INK = 25
_EYE_WHITE = 250


def demo_faces() -> Block:
    """The same faces at every call."""
    chance = random.Random(1986)
    faces = np.stack([np.asarray(_Face(chance).draw()) for _ in range(_FACES)])
    return Block(NAME, faces, (0, 255), tuple(f"demo-{number}" for number in range(_FACES)))


class _Face:
    """Lengths are in pixels of the finished picture, from its centre."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._paper = chance.randint(205, 225)
        self._skin = self._paper - chance.randint(15, 25)
        self._hair = chance.randint(30, 100)
        self._turn = chance.choice((-5, 0, 5)) + chance.uniform(-0.6, 0.6)
        self._image = Image.new("L", (_SIDE * _FINENESS,) * 2, self._paper)
        self._pen = ImageDraw.Draw(self._image)

    def draw(self) -> Image.Image:
        self._head()
        self._eyes()
        self._nose()
        self._mouth()
        tilt = self._chance.choice((-9, 0, 9)) + self._chance.uniform(-1.5, 1.5)
        tilted = self._image.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=self._paper)
        return tilted.reduce(_FINENESS)

    def _head(self) -> None:
        half_width = self._chance.uniform(22.5, 24)
        style = self._chance.choice(("bald", "short", "parted", "long"))
        if style == "long":
            self._pen.rounded_rectangle(
                _box(0, 0, half_width + 5, 29),
                22 * _FINENESS,
                self._hair,
                corners=(True, True, False, False),
            )
        else:
            for side in (-1, 1):
                self._oval(side * (half_width + 1) - self._turn / 4, 1, 4, 5.5, self._skin, 2)
        self._oval(0, 1, half_width, 28, self._skin, 2.5)
        cap = _box(0, 0, half_width + 1, 29)
        if style == "parted":
            self._pen.chord(cap, 190, 290, self._hair)
            self._pen.chord(cap, 250, 350, self._hair)
        elif style != "bald":
            self._pen.chord(cap, 213, 327, self._hair)

    def _eyes(self) -> None:
        style = self._chance.choice(("dots", "wide", "wide", "shut", "wink", "glasses", "shades"))
        gaze = self._chance.choice((-2, 0, 2))
        for side in (-1, 1):
            x = self._turn + side * 9.5
            if style == "shut" or (style == "wink" and side == 1):
                self._pen.arc(_box(x, -1, 5.5, 4.5), 190, 350, _INK, _stroke(2.5))
            elif style == "shades":
                self._oval(x, -3, 7.5, 5.5, _INK)
            elif style in ("wide", "glasses"):
                radius = 7.5 if style == "glasses" else 5.5
                self._oval(x, -3, radius, radius, _EYE_WHITE, 1.8)
                self._oval(x + gaze * (style == "wide"), -3, 2.4, 2.4, _INK)
            else:
                self._oval(x, -3, 3, 3.8, _INK)
        if style in ("glasses", "shades"):
            self._pen.rectangle(_box(self._turn, -4, 3, 0.9), _INK)

    def _nose(self) -> None:
        self._pen.arc(_box(self._turn * 1.3, 5, 3.5, 3.5), 20, 160, _INK, _stroke(2))

    def _mouth(self) -> None:
        x = self._turn * 0.9
        half_width = self._chance.uniform(9, 11)
        match self._chance.choice(("smile", "laugh", "frown", "flat", "open")):
            case "smile":
                self._pen.arc(_box(x, 12, half_width + 1, 8), 15, 165, _INK, _stroke(3))
            case "laugh":
                self._pen.chord(_box(x, 13, half_width, 9), 0, 180, _INK)
            case "frown":
                self._pen.arc(_box(x, 21, half_width - 1, 7), 195, 345, _INK, _stroke(3))
            case "flat":
                self._pen.rectangle(_box(x, 17, half_width - 2, 1.3), _INK)
            case "open":
                self._oval(x, 17, 4.5, 5, _INK)

    def _oval(self, x: float, y: float, rx: float, ry: float, fill: int, edge: float = 0) -> None:
        self._pen.ellipse(_box(x, y, rx, ry), fill, _INK if edge else None, _stroke(edge))


def _box(x: float, y: float, rx: float, ry: float) -> tuple[int, ...]:
    return tuple(round((edge + _SIDE / 2) * _FINENESS) for edge in (x - rx, y - ry, x + rx, y + ry))


def _stroke(width: float) -> int:
    return round(width * _FINENESS)
