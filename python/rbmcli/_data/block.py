"""Rows as a reader found them, in the file's own units."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._system.errors import RbmError

# Work on a block goes in pieces of about this many values, to keep its copies small.
_PIECE_VALUES = 1 << 20


@dataclass(frozen=True)
class Block:
    source: str
    values: NDArray[Any]  # a table (rows, columns), or grey images (images, height, width)
    black_and_white: tuple[float, float]  # the values that they would be in an image
    picture_names: tuple[str, ...] = ()  # one for each image, if they are from image files
    first_row: int = 0  # within the source
    extremes: tuple[float, float] | None = None  # its values', if black and white are a guess

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_table(self) -> bool:
        return self.values.ndim == 2

    def part(self, first: int, count: int) -> "Block":
        rows = slice(first, first + count)
        return replace(
            self,
            values=self.values[rows],
            picture_names=self.picture_names[rows],
            first_row=self.first_row + first,
        )

    def pieces(self) -> Iterator["Block"]:
        rows = max(1, _PIECE_VALUES // self.values[0].size)
        return (self.part(first, rows) for first in range(0, len(self), rows))

    def row_name(self, row: int) -> str:
        if self.picture_names:
            return self.picture_names[row]
        return f"{self.source}:{self.first_row + row + 1}"

    def bad_cell(self, bad: NDArray[np.bool_], problem: str) -> RbmError:
        """An error that names the first of the cells that `bad` marks."""
        cell = np.unravel_index(bad.argmax(), bad.shape)
        axes = ("row", "column") if self.is_table else ("image", "row", "column")
        numbers = [self.first_row + int(cell[0]), *map(int, cell[1:])]
        places = [f"{axis} {number + 1}" for axis, number in zip(axes, numbers, strict=True)]
        where = (
            [self.row_name(int(cell[0])), *places[1:]]
            if self.picture_names
            else [self.source, *places]
        )
        return RbmError(f"{', '.join(where)}: found {self.values[cell]!s}, but {problem}")


def usual_white(darkest: float, lightest: float) -> float | None:
    """The first of the usual whites whose range holds these, but for a resampling's overshoot."""
    if darkest < -0.05 * abs(lightest):
        return None
    return next((white for white in (1, 255, 65535) if lightest <= 1.05 * white), None)


def from_array(source: str, values: NDArray[Any], picture_names: tuple[str, ...] = ()) -> Block:
    """A block of numbers whose type does not say which of them is white."""
    darkest, lightest = float(values.min()), float(values.max())
    white = usual_white(darkest, lightest)
    scale = (0, white) if white else (darkest, lightest if lightest > darkest else darkest + 1)
    block = Block(source, values, scale, picture_names, extremes=(darkest, lightest))
    if not np.isfinite([darkest, lightest]).all():
        raise block.bad_cell(~np.isfinite(values), "every value must be a finite number.")
    return block


def join_pictures(blocks: Iterable[Block]) -> Iterator[Block]:
    """Joins runs of like pictures, so that later steps work on many at once."""
    run: list[Block] = []
    for block in blocks:
        if run and (not _alike(run[0], block) or len(run) * block.values.size > _PIECE_VALUES):
            yield _joined(run)
            run = []
        run.append(block)
    if run:
        yield _joined(run)


def _alike(a: Block, b: Block) -> bool:
    same_kind = (a.values.shape, a.values.dtype) == (b.values.shape, b.values.dtype)
    return (
        bool(a.picture_names and b.picture_names)
        and same_kind
        and (a.black_and_white, a.extremes) == (b.black_and_white, b.extremes)
    )


def _joined(run: list[Block]) -> Block:
    if len(run) == 1:
        return run[0]
    return replace(
        run[0],
        values=np.concatenate([block.values for block in run]),
        picture_names=tuple(name for block in run for name in block.picture_names),
    )
