"""Blocks become units that are not all binary."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import grey
from rbmcli._data.alphabets import count_letters, likeliest_alphabet, unknown_letters
from rbmcli._data.block import Block
from rbmcli._data.converting.conforming import Conformer, fitted_holes, without_holes
from rbmcli._data.converting.rows import Rows
from rbmcli._data.layout import Layout
from rbmcli._data.variable_coding import cells_of, to_units
from rbmcli._data.variables import Variables
from rbmcli._system.text import counted, listed

_FEW_UNKNOWN = 0.02
_TELLING_LETTERS = 20


class VariableConverter(Conformer):
    def rows(self, blocks: Iterable[Block], variables: Variables) -> Iterator[Rows]:
        letters = np.zeros(256, np.intp)
        for piece in self.as_tables(blocks):
            letters += count_letters(piece.values) if piece.is_alignment else 0
            cells = cells_of(piece, variables)
            missing = np.isnan(cells)[:, variables.order]
            gaps = variables.groups.of_units(missing) if missing.any() else None
            yield Rows(to_units(cells, variables), piece, gaps, cells)
        is_nucleic = (
            letters[ord("A") :].sum() >= _TELLING_LETTERS
            and likeliest_alphabet(letters) != "protein"
        )
        if variables.alphabet == "protein" and is_nucleic:
            self._report.warn("the sequences look like DNA or RNA, but are read as proteins.")
        if variables.alphabet and (unknown := unknown_letters(letters, variables.alphabet)):
            count = sum(unknown.values())
            tell = self._report.warn if count > _FEW_UNKNOWN * letters.sum() else self._report.note
            tell(
                f"{counted(count, 'letter')} outside the {variables.alphabet} alphabet, read as "
                f"gaps: {listed(list(unknown), 8)}"
            )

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
        levels = grey.fit(grey.to_grey(without_holes(images, holes), scale), layout.shape)
        fitted = black + levels * ((white - black) / grey.WHITE)
        return np.where(fitted_holes(holes, layout), np.nan, fitted) if holes.any() else fitted
