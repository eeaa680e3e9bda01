"""Blocks become binary units."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import grey
from rbmcli._data.binarization import TWO_VALUED, States, Units
from rbmcli._data.block import Block
from rbmcli._data.coding import USUAL, ZERO_ONE, Decoder
from rbmcli._data.converting.conforming import Conformer, fitted_holes, without_holes
from rbmcli._data.converting.rows import Rows
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._system.reporter import Reporter

_OTHER_VALUES = (
    " If the rows are images, give --shape WxH. Otherwise binarise them by `threshold`, or, for "
    "values in [0, 1], by `sample`; or train with --units categorical, gaussian or mixed."
)
_TWELVE_BIT_WHITE = 4095


class BinaryConverter(Conformer):
    def __init__(self, preprocessing: Preprocessing, report: Reporter, from_model: bool) -> None:
        super().__init__(preprocessing, report)
        self._from_model = from_model
        self._decoder: Decoder | None = None  # of a source that is binary rows already

    def rows(self, blocks: Iterable[Block]) -> Iterator[Rows]:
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
            images if holes is None else without_holes(images, holes), self._scale_of(block)
        )
        if self._needs_fitting(block, images, layout):
            levels = grey.fit(levels, layout.shape)
            holes = None if holes is None else fitted_holes(holes, layout)
        units = layout.to_rows(self._settings.binarization.apply(levels))
        return Rows(units, block, None if holes is None else layout.to_rows(holes))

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
