"""The size of an image. It imports nothing heavy, because options are parsed into it."""

from typing import NamedTuple


class Shape(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def pixels(self) -> int:
        return self.width * self.height
