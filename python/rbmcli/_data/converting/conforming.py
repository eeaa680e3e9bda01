"""Checks and fits blocks to a preprocessing, whatever its units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import grey
from rbmcli._data.block import Block
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.shape import Shape
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted


class Conformer:
    def __init__(self, preprocessing: Preprocessing, report: Reporter) -> None:
        self._settings = preprocessing
        self._report = report
        self._warned: set[str] = {"resizing"} if preprocessing.resize_asked else set()

    def _check_letters(self, block: Block) -> None:
        alphabet = self._settings.alphabet
        if block.is_alignment and alphabet is None:
            raise RbmError(
                f"{block.source}: is an alignment, but the model is not of one. To give a model "
                "from elsewhere its letters, see `rbm convert --alphabet`."
            )
        if block.alphabet not in (None, alphabet):
            raise RbmError(f"--alphabet is {block.alphabet}, but the model's is {alphabet}.")

    def _images(self, block: Block, layout: Layout) -> NDArray[Any]:
        if not block.is_table:
            return block.values
        shape = self._settings.table_shape or layout.shape
        if self._settings.variables and block.values.shape[1] == layout.shape.pixels:
            shape = layout.shape  # as `sample` writes them
        self._check_width(block, shape.pixels)
        return Layout(shape, layout.transposed).to_images(block.values)

    def _needs_fitting(self, block: Block, images: NDArray[Any], layout: Layout) -> bool:
        if (found := Shape(images.shape[2], images.shape[1])) != layout.shape:
            self._warn(
                "resizing",
                f"{block.row_names()[0]} is {found}: images that are not {layout.shape} are "
                "cropped about the centre and resized.",
            )
        return found != layout.shape

    def _warn(self, topic: str, text: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self._report.warn(text)

    @staticmethod
    def _check_width(block: Block, width: int) -> None:
        if (found := block.values[0].size) != width:
            raise RbmError(
                f"{block.source}: has rows of {counted(found, 'value')}, but {width:,} are needed."
                f"{block.surplus_hint(width)}"
            )


def without_holes(images: NDArray[Any], holes: NDArray[np.bool_]) -> NDArray[Any]:
    """The mean of the rest sways a local threshold least."""
    known = np.maximum((~holes).sum(axis=(1, 2), keepdims=True), 1)
    return np.where(holes, np.nansum(images, axis=(1, 2), keepdims=True) / known, images)


def fitted_holes(holes: NDArray[np.bool_], layout: Layout) -> NDArray[np.bool_]:
    return grey.fit(grey.to_grey(holes, (0, 1)), layout.shape) > grey.WHITE // 2
