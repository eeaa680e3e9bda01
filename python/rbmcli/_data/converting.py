"""Applies a preprocessing: blocks in the file's units become rows of visible units."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import grey
from rbmcli._data.alphabets import count_letters, unknown_letters
from rbmcli._data.binarization import TWO_VALUED, States, Units
from rbmcli._data.block import Block
from rbmcli._data.coding import USUAL, ZERO_ONE, Decoder
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.shape import Shape
from rbmcli._data.variable_coding import Cells, cells_of, to_units
from rbmcli._data.variables import Variables
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted, listed

_OTHER_VALUES = (
    " If the rows are images, give --shape WxH. Otherwise binarise them by `threshold`, or, for "
    "values in [0, 1], by `sample`; or train with --units categorical, gaussian or mixed."
)
_TWELVE_BIT_WHITE = 4095
_FEW_UNKNOWN = 0.02


class Rows(NamedTuple):
    units: Units
    origin: Block
    missing: NDArray[np.bool_] | None  # the units that have no value, if there are any
    cells: Cells | None = None  # where there are variables

    def parts(self, most: int) -> Iterator["Rows"]:
        for first in range(0, len(self.units), most):
            rows = slice(first, first + most)
            missing = None if self.missing is None else self.missing[rows]
            cells = None if self.cells is None else self.cells[rows]
            yield Rows(self.units[rows], self.origin.part(first, most), missing, cells)


class Converter:
    def __init__(self, preprocessing: Preprocessing, report: Reporter, from_model: bool) -> None:
        """With `from_model`, the rows may be what `rbm binarize` made by the same settings."""
        self._settings = preprocessing
        self._report = report
        self._from_model = from_model
        self._warned: set[str] = {"resizing"} if preprocessing.resize_asked else set()
        self._decoder: Decoder | None = None  # of a source that is binary rows already

    def rows(self, blocks: Iterable[Block]) -> Iterator[Rows]:
        if (variables := self._settings.variables) is not None:
            return self._of_variables(blocks, variables)
        return self._of_binary_units(blocks)

    def as_tables(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Pieces with a column for each cell, still in the user's units."""
        for block in blocks:
            self._check_letters(block)
            for piece in block.pieces():
                if (layout := self._settings.layout) is None:
                    self._check_width(piece, self._settings.width)
                    yield replace(piece, values=piece.values.reshape(len(piece), -1))
                else:
                    yield replace(
                        piece, values=layout.to_rows(self._grey_values(piece, layout)), columns=None
                    )

    def _of_variables(self, blocks: Iterable[Block], variables: Variables) -> Iterator[Rows]:
        letters = np.zeros(256, np.intp)
        for piece in self.as_tables(blocks):
            letters += count_letters(piece.values) if piece.is_alignment else 0
            cells = cells_of(piece, variables)
            missing = np.isnan(cells)[:, variables.order]
            gaps = variables.groups.of_units(missing) if missing.any() else None
            yield Rows(to_units(cells, variables), piece, gaps, cells)
        if variables.alphabet and (unknown := unknown_letters(letters, variables.alphabet)):
            count = sum(unknown.values())
            tell = self._report.warn if count > _FEW_UNKNOWN * letters.sum() else self._report.note
            tell(
                f"{counted(count, 'letter')} outside the {variables.alphabet} alphabet, read as "
                f"gaps: {listed(list(unknown), 8)}"
            )

    def _check_letters(self, block: Block) -> None:
        alphabet = self._settings.alphabet
        if block.is_alignment and alphabet is None:
            raise RbmError(
                f"{block.source}: is an alignment, but the model is not of one. To give a model "
                "from elsewhere its letters, see `rbm convert --alphabet`."
            )
        if block.alphabet not in (None, alphabet):
            raise RbmError(f"--alphabet is {block.alphabet}, but the model's is {alphabet}.")

    def _grey_values(self, block: Block, layout: Layout) -> NDArray[np.float64]:
        """Images that say what their white is are brought to the model's."""
        assert self._settings.black_and_white is not None
        black, white = scale = self._settings.black_and_white
        images = self._images(block, layout).astype(np.float64)
        if block.extremes is None and block.scale != scale:
            images = black + images * ((white - black) / block.scale[1])
        if not self._needs_fitting(block, images, layout):
            return images
        holes = np.isnan(images)
        levels = grey.fit(grey.to_grey(_without_holes(images, holes), scale), layout.shape)
        fitted = black + levels * ((white - black) / grey.WHITE)
        return np.where(_fitted_holes(holes, layout), np.nan, fitted) if holes.any() else fitted

    def _of_binary_units(self, blocks: Iterable[Block]) -> Iterator[Rows]:
        for block in blocks:
            self._check_letters(block)
            states = self._packed(block) if block.made_by else self._as_states(block)
            done = 0
            for piece in block.pieces():
                missing = piece.missing()
                missing = None if missing is None else missing.reshape(len(piece), -1)
                if states is not None:
                    yield Rows(states[done : done + len(piece)], piece, missing)
                elif self._settings.layout is None:
                    yield Rows(self._from_table(piece), piece, missing)
                else:
                    yield self._from_images(piece, self._settings.layout, missing is not None)
                done += len(piece)

    def _packed(self, block: Block) -> States:
        own, theirs = self._settings, block.made_by
        assert theirs is not None
        self._check_width(block, own.width)
        both_binarise = TWO_VALUED not in (own.binarization.method, theirs.binarization.method)
        if both_binarise and (own.binarization, own.layout) != (theirs.binarization, theirs.layout):
            self._warn(
                "packed",
                f"{block.source} was packed with other settings than those in use: "
                f"{theirs.binarization}, not {own.binarization}, or another shape.",
            )
        return np.ascontiguousarray(block.values).view(np.uint8)

    def _as_states(self, block: Block) -> States | None:
        """A block that is binary rows already. One source has one coding, never a mixture."""
        two_valued = self._settings.binarization.method == TWO_VALUED
        if not block.continues:
            self._decoder = (
                self._decoder_for(block) if two_valued or self._may_pass(block) else None
            )
        if self._decoder is None:
            return None
        self._check_width(block, self._settings.width)
        if (states := self._decoder.decode(block.values)) is not None:
            if not two_valued and self._settings.layout is None:
                self._warn(
                    "passing",
                    f"{block.source} holds only 0 and 1, so it is taken as binarised already, not "
                    f"cut at the model's threshold of {self._settings.binarization.threshold:g}.",
                )
            if self._settings.coding[0] == 1 and not block.continues and (block.values == 1).all():
                reading = "on" if states.any() else "off"
                self._warn(
                    "ones", f"{block.source} starts with only 1s, which are read as {reading}."
                )
            return states.reshape(len(block), -1)
        if not two_valued and not block.continues:
            self._decoder = None
            return None
        (off, on), outside = self._decoder.nearest(block.values)
        if not two_valued:
            raise block.bad_cell(outside, f"the first rows had only {off:g} and {on:g}.")
        raise block.bad_cell(
            outside, f"binary units need {off:g} or {on:g}.{self._hint(block, outside)}"
        )

    def _decoder_for(self, block: Block) -> Decoder:
        if block.is_pictures:
            return Decoder(block.scale)
        by_threshold = (
            self._settings.binarization.method == "threshold" and not self._settings.layout
        )
        if block.words or block.values.dtype == bool or by_threshold:
            return Decoder(ZERO_ONE)
        return Decoder(self._settings.coding, *USUAL)

    def _may_pass(self, block: Block) -> bool:
        """Whether binary rows would be changed by what is meant for raw ones, and so skip it."""
        settings, threshold = self._settings, self._settings.binarization.threshold
        if not block.is_table or block.values.shape[1] != settings.width:
            return False
        if settings.layout is None:
            return self._from_model and threshold is not None and not 0 <= threshold < 1
        if settings.binarization.keeps_levels:
            differs = settings.black_and_white is not None or settings.raw_width != settings.width
            return self._from_model and differs
        return not (settings.resizes_tables and settings.raw_width == settings.width)

    def _from_table(self, block: Block) -> Units:
        self._check_width(block, self._settings.width)
        values = block.values.reshape(len(block), -1)
        if (threshold := self._settings.binarization.threshold) is not None:
            if block.extremes == (0, 1) and not block.continues and not 0 <= threshold < 1:
                self._warn(
                    "threshold",
                    f"{block.source} runs from 0 to 1, but the threshold is {threshold:g}.",
                )
            with np.errstate(over="ignore"):  # the threshold may be past what the type holds
                return (values > threshold).astype(np.uint8)
        if (bad := (block.values < 0) | (block.values > 1)).any():
            raise block.bad_cell(bad, f"levels must be in [0, 1].{self._hint(block, bad)}")
        return np.nan_to_num(values.astype(np.float32), copy=False)

    def _from_images(self, block: Block, layout: Layout, has_holes: bool) -> Rows:
        images = self._images(block, layout)
        holes = np.isnan(images) if has_holes else None
        levels = grey.to_grey(
            images if holes is None else _without_holes(images, holes), self._scale_of(block)
        )
        if self._needs_fitting(block, images, layout):
            levels = grey.fit(levels, layout.shape)
            holes = None if holes is None else _fitted_holes(holes, layout)
        units = layout.to_rows(self._settings.binarization.apply(levels))
        return Rows(units, block, None if holes is None else layout.to_rows(holes))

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

    def _scale_of(self, block: Block) -> tuple[float, float]:
        black, white = block.scale
        if block.extremes is None:
            binarization = self._settings.binarization
            relative = (
                binarization.method in ("niblack", "otsu") or (binarization.threshold or 1) < 1 / 16
            )
            if white == grey.WHITE and not relative and 0 < block.values.max() <= _TWELVE_BIT_WHITE:
                self._warn(
                    "dark",
                    f"{block.names[0]} is nearly black for a 16-bit image. If it has 12 bits, "
                    "scale it up, or binarise by niblack or otsu.",
                )
            return black, white
        if self._settings.black_and_white is not None:
            return self._settings.black_and_white
        margin = grey.OVERSHOOT * white
        outside = block.extremes[0] < -margin or block.extremes[1] > white + margin
        if outside and black == 0 and white in grey.USUAL_WHITES:
            bad = (block.values < -margin) | (block.values > white + margin)
            if bad.any():
                raise block.bad_cell(bad, f"the first rows made white {white:g} and black 0.")
        return black, white

    def _hint(self, block: Block, bad: NDArray[np.bool_]) -> str:
        if not block.is_table or self._from_model:
            return ""
        if bad.shape[1] > 1 and not bad[:, 1:].any() and bad.sum() > 1:
            first = block.columns.values[0] if block.columns else 0
            return f" If that column names the rows, give --id-columns {first + 1}."
        return _OTHER_VALUES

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


def _without_holes(images: NDArray[Any], holes: NDArray[np.bool_]) -> NDArray[Any]:
    """The mean of the rest sways a local threshold least."""
    known = np.maximum((~holes).sum(axis=(1, 2), keepdims=True), 1)
    return np.where(holes, np.nansum(images, axis=(1, 2), keepdims=True) / known, images)


def _fitted_holes(holes: NDArray[np.bool_], layout: Layout) -> NDArray[np.bool_]:
    return grey.fit(grey.to_grey(holes, (0, 1)), layout.shape) > grey.WHITE // 2
