"""What a piece of a block becomes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Units
from rbmcli._data.block import Block
from rbmcli._data.variable_coding import Cells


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
