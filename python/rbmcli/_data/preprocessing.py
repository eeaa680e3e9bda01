"""The settled way from the user's files to rows of visible units. A model carries it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbmcli._data import coding as codings
from rbmcli._data import grey
from rbmcli._data.binarization import TWO_VALUED, Binarization, Units
from rbmcli._data.block import Block
from rbmcli._data.coding import Coding
from rbmcli._data.layout import Layout
from rbmcli._data.shape import Shape
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter

_OTHER_VALUES = (
    "If the rows are images, give --shape WxH. Otherwise binarise them by `threshold`, or, for "
    "values in [0, 1], by `sample`."
)


class Rows(NamedTuple):
    units: Units
    origin: Block


@dataclass(frozen=True)
class Preprocessing:
    width: int
    binarization: Binarization
    coding: Coding = codings.ZERO_ONE
    layout: Layout | None = None  # if the rows are images
    table_shape: Shape | None = None  # of the images in a table's rows, before any resizing
    resize_asked: bool = False
    black_and_white: tuple[float, float] | None = None  # in place of the readers' guesses

    def apply(self, blocks: Iterable[Block], report: Reporter) -> Iterator[Rows]:
        warned = self.resize_asked
        for block in blocks:
            # One source has one coding, never a mixture.
            coding = self._coding_of(block)
            threshold = self.binarization.threshold
            if block.extremes == (0, 1) and threshold is not None and not 0 <= threshold < 1:
                report.warn(f"{block.source} runs from 0 to 1, but the threshold is {threshold:g}.")
            for piece in block.pieces():
                if coding is not None:
                    yield Rows(codings.decode(piece.values.reshape(len(piece), -1), coding), piece)
                    continue
                if self.layout is None:
                    yield Rows(self._from_table(piece), piece)
                    continue
                images = self._grey_images(piece)
                found, wanted = Shape(images.shape[2], images.shape[1]), self.layout.shape
                if found != wanted:
                    if not warned:
                        report.warn(
                            f"{piece.row_name(0)} is {found}: images that are not {wanted} are "
                            "cropped about the centre and resized."
                        )
                        warned = True
                    images = grey.fit(images, wanted)
                yield Rows(self.layout.to_rows(self.binarization.apply(images)), piece)

    def _grey_images(self, block: Block) -> grey.Grey:
        assert self.layout is not None
        images = block.values
        if block.is_table:
            shape = self.table_shape or self.layout.shape
            self._check_width(block, shape.pixels)
            images = Layout(shape, self.layout.transposed).to_images(images)
        own = self.black_and_white if block.extremes else None
        return grey.to_grey(images, own or block.black_and_white)

    def _coding_of(self, block: Block) -> Coding | None:
        """The coding of a block that is binary rows already, and so passes unchanged."""
        if self.binarization.method != TWO_VALUED:
            if self._may_pass(block):
                return codings.fitting_coding(block.values, self.coding)
            return None
        self._check_width(block, self.width)
        if block.picture_names:
            coding = block.black_and_white
        else:
            coding = codings.fitting_coding(block.values, self.coding) or self.coding
        if (bad := codings.outside(block.values, coding)).any():
            needed = f"binary units need {coding[0]:g} or {coding[1]:g}."
            raise block.bad_cell(bad, f"{needed} {_OTHER_VALUES}" if block.is_table else needed)
        return coding

    def _may_pass(self, block: Block) -> bool:
        if self.layout is None or self.binarization.keeps_levels or not block.is_table:
            return False
        raw = self.table_shape or self.layout.shape
        reshaped = raw != self.layout.shape and raw.pixels == self.width
        return block.values.shape[1] == self.width and not reshaped

    def _from_table(self, block: Block) -> Units:
        self._check_width(block, self.width)
        values = block.values.reshape(len(block), -1)
        if self.binarization.threshold is not None:
            with np.errstate(over="ignore"):  # the threshold may be past what the type holds
                return (values > self.binarization.threshold).astype(np.uint8)
        if (bad := (block.values < 0) | (block.values > 1)).any():
            raise block.bad_cell(bad, f"levels must be in [0, 1]. {_OTHER_VALUES}")
        return values.astype(np.float32)

    @staticmethod
    def _check_width(block: Block, width: int) -> None:
        if (found := block.values[0].size) != width:
            raise RbmError(
                f"{block.source}: has rows of {found:,} values, but {width:,} are needed."
            )
