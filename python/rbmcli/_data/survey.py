"""What a pass over the data finds out, in constant memory, for preprocessing to be decided from."""

from collections import Counter

import numpy as np

from rbmcli._data.block import Block
from rbmcli._data.grey import WHITE, to_grey
from rbmcli._data.shape import Shape
from rbmcli._system.errors import RbmError


class Survey:
    def __init__(self, table_shape: Shape | None) -> None:
        self._table_shape = table_shape
        self.shapes: Counter[Shape] = Counter()
        self.tones = np.zeros(WHITE + 1, np.int64)  # how many pixels have each grey level
        self.has_pictures = False
        self.has_image_arrays = False
        self.table_width: int | None = None  # of the first table that is not images
        self.values: set[float] = set()  # those outside image files, up to the first three

    def add(self, block: Block) -> None:
        if block.picture_names:
            self.has_pictures = True
        else:
            self._add_values(block)
        shape = self._shape_of(block)
        if shape is None:
            self.table_width = self.table_width or block.values.shape[1]
            return
        self.has_image_arrays |= not block.picture_names
        self.shapes[shape] += len(block)
        for piece in block.pieces():
            levels = to_grey(piece.values, piece.black_and_white)
            self.tones += np.bincount(levels.ravel(), minlength=len(self.tones))

    def _shape_of(self, block: Block) -> Shape | None:
        if not block.is_table:
            return Shape(block.values.shape[2], block.values.shape[1])
        shape = self._table_shape
        if shape is not None and shape.pixels != block.values.shape[1]:
            raise RbmError(
                f"{block.source}: has rows of {block.values.shape[1]:,} values, "
                f"but --shape {shape} needs {shape.pixels:,}."
            )
        return shape

    def _add_values(self, block: Block) -> None:
        for piece in block.pieces():
            if len(self.values) > 2:
                return
            new = np.ones(piece.values.shape, bool)
            for value in self.values:
                new &= piece.values != value
            while len(self.values) <= 2 and new.any():
                value = piece.values.flat[new.argmax()]
                self.values.add(float(value))
                new &= piece.values != value
