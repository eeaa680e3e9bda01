"""What a pass over the data finds out, in constant memory, for preprocessing to be decided from."""

from collections import Counter

import numpy as np

from rbmcli._data.alphabets import count_letters
from rbmcli._data.block import Block
from rbmcli._data.grey import WHITE, to_grey
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.shape import Shape
from rbmcli._system.errors import RbmError


class Survey:
    def __init__(self, table_shape: Shape | None) -> None:
        self._table_shape = table_shape
        self.shapes: Counter[Shape] = Counter()
        self.tones = np.zeros(WHITE + 1, np.int64)  # how many pixels have each grey level
        self.has_pictures = False
        self.has_image_arrays = False
        self.extremes: tuple[float, float] | None = None  # of images whose white is a guess
        self.values: set[float] = set()  # those outside image files, up to the first three
        self.first_table: Block | None = None  # its first rows
        self.first_packed: tuple[Preprocessing, str] | None = None  # with its source
        self.first_alignment: Block | None = None  # its first rows
        self.letters = np.zeros(256, np.intp)  # how often alignments have each
        self.scales: Counter[tuple[float, float]] = Counter()  # the black and white of images

    def add(self, block: Block) -> None:
        if block.made_by is not None:
            self.first_packed = self.first_packed or (block.made_by, block.source)
            return
        if block.is_alignment:
            self.first_alignment = self.first_alignment or block.part(0, 1)
            self.letters += count_letters(block.values)
            return
        if block.is_pictures:
            self.has_pictures = True
        else:
            self._add_values(block)
        if block.is_table and self.first_table is None:
            self.first_table = next(block.pieces())
        shape = self._shape_of(block)
        if shape is None:
            return
        self.has_image_arrays |= not block.is_pictures
        self.shapes[shape] += len(block)
        self.scales[block.scale] += len(block)
        if block.extremes is not None:
            ends = (*block.extremes, *(self.extremes or ()))
            self.extremes = (min(ends), max(ends))
        for piece in block.pieces():
            missing = piece.missing()
            levels = to_grey(
                piece.values if missing is None else piece.values[~missing], piece.scale
            )
            self.tones += np.bincount(levels.ravel(), minlength=len(self.tones))

    def check_no_new_tone(self, block: Block) -> None:
        """For a later block, where the images were taken to have only the tones seen so far."""
        if self._shape_of(block) is None:
            return
        for piece in block.pieces():
            if (new := self.tones[to_grey(piece.values, piece.scale)] == 0).any():
                raise piece.bad_cell(new, "the first rows had no such level. Give a --method.")

    def _shape_of(self, block: Block) -> Shape | None:
        if not block.is_table:
            return Shape(block.values.shape[2], block.values.shape[1])
        shape = self._table_shape
        if shape is not None and shape.pixels != block.values.shape[1]:
            raise RbmError(
                f"{block.source}: has rows of {block.values.shape[1]:,} values, "
                f"but --shape {shape} needs {shape.pixels:,}.{block.surplus_hint(shape.pixels)}"
            )
        return shape

    def _add_values(self, block: Block) -> None:
        for piece in block.pieces():
            if len(self.values) > 2:
                return
            new = piece.values == piece.values  # which a missing cell is not
            for value in self.values:
                new &= piece.values != value
            while len(self.values) <= 2 and new.any():
                value = piece.values.flat[new.argmax()]
                self.values.add(float(str(value + 0)))  # through text: float32 0.1 is 0.1
                new &= piece.values != value
