"""Rows as a reader found them, in the file's own units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.columns import Columns
from rbmcli._data.lexicon import Lexicon
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._system.errors import RbmError

# Work on a block goes in pieces of about this many values, to keep its copies small.
PIECE_VALUES = 1 << 19


@dataclass(frozen=True)
class Block:
    source: str
    # A table (rows, columns), or grey images (images, height, width). A missing cell is NaN.
    # Readers may add a last axis of colour channels, which `settle` removes.
    values: NDArray[Any]
    numbers: NDArray[np.int64]  # of each row in its source, from 1; in text, of its line
    # The values that they would be in an image. Readers leave None where the file does not say.
    black_and_white: tuple[float, float] | None = None
    extremes: tuple[float, float] | None = None  # its values', if black and white are a guess
    names: Sequence[str] = ()  # one for each row: its identifiers, or its image file
    labels: Sequence[str] = ()  # one for each row: the cell of its label column
    is_pictures: bool = False  # from image files
    is_text: bool = False
    columns: Columns | None = None  # of a table
    words: tuple[str, str] | None = None  # that stood for 0 and 1 in a table
    continues: bool = False  # the source of the block before
    made_by: Preprocessing | None = None  # of packed rows, which are states already
    lexicon: Lexicon | None = None  # of a table whose text may be values
    is_alignment: bool = False
    alphabet: str | None = None  # of that, if the user gave it

    @classmethod
    def of_pictures(
        cls, values: NDArray[Any], names: Sequence[str], white: float | None, source: str
    ) -> "Block":
        scale = None if white is None else (0, white)
        numbers = np.arange(1, len(values) + 1)
        return cls(source, values, numbers, scale, names=names, is_pictures=True)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_table(self) -> bool:
        return self.values.ndim == 2

    @property
    def scale(self) -> tuple[float, float]:
        assert self.black_and_white is not None, "the block is not settled"
        return self.black_and_white

    def missing(self) -> NDArray[np.bool_] | None:
        """The missing cells, if there are any."""
        if self.values.dtype.kind != "f":
            return None
        cells: NDArray[np.bool_] = np.isnan(self.values)
        return cells if cells.any() else None

    def part(self, first: int, count: int) -> "Block":
        rows = slice(first, first + count)
        return replace(
            self,
            values=self.values[rows],
            numbers=self.numbers[rows],
            names=self.names[rows],
            labels=self.labels[rows],
        )

    def pieces(self) -> Iterator["Block"]:
        rows = max(1, PIECE_VALUES // self.values[0].size)
        return (self.part(first, rows) for first in range(0, len(self), rows))

    def row_names(self) -> Sequence[str]:
        return self.names or [f"{self.source}:{number}" for number in self.numbers.tolist()]

    def surplus_hint(self, width: int) -> str:
        """What to do about a table that is wider than this."""
        if not self.is_table or self.values.shape[1] <= width:
            return ""
        count = self.columns.count if self.columns else self.values.shape[1]
        return f" Choose them with --columns, or give --id-columns {count - width}."

    def column_name(self, value: int) -> str:
        """Of a table, by its place among the values."""
        columns = self.columns or Columns(self.values.shape[1], range(self.values.shape[1]))
        return columns.describe(columns.values[value])

    def bad_cell(self, bad: NDArray[np.bool_], problem: str) -> RbmError:
        """An error that names the first of the cells that `bad` marks."""
        row, *within = map(int, np.unravel_index(bad.argmax(), bad.shape))
        where = [f"{axis} {at + 1}" for axis, at in zip(("row", "column"), within, strict=False)]
        if self.is_table:
            where = [self.column_name(within[0])]
        unit = "line" if self.is_text else "row" if self.is_table else "image"
        place = (
            self.names[row] if self.is_pictures else f"{self.source}, {unit} {self.numbers[row]}"
        )
        value = self.values[row, *within]
        found = "a missing cell" if np.isnan(value) else str(value).removesuffix(".0")
        if self.lexicon is not None and isinstance(word := self.lexicon.meaning(float(value)), str):
            found = repr(word[:40])
        return RbmError(f"{', '.join([place, *where])}: found {found}, but {problem}")


def joined(blocks: Sequence[Block]) -> Block:
    """The rows of like blocks, in one."""
    if len(blocks) == 1:
        return blocks[0]
    return replace(
        blocks[0],
        values=np.concatenate([block.values for block in blocks]),
        numbers=np.concatenate([block.numbers for block in blocks]),
        names=[name for block in blocks for name in block.names],
        labels=[label for block in blocks for label in block.labels],
    )
