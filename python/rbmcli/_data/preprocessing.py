"""The settled way from the user's files to rows of visible units. A model carries it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import BY_COLUMN, TWO_VALUED, Binarization
from rbmcli._data.coding import USUAL, ZERO_ONE, Coding
from rbmcli._data.columns import Columns
from rbmcli._data.layout import Layout
from rbmcli._data.reading import DECIDING_ROWS, Reading
from rbmcli._data.request import PreprocessingRequest, ReadingRequest
from rbmcli._data.shape import Shape
from rbmcli._data.variables import Variables
from rbmcli._parameters.groups import UnitGroups


@dataclass(frozen=True)
class Preprocessing:
    width: int  # in cells
    binarization: Binarization
    coding: Coding = ZERO_ONE
    layout: Layout | None = None  # if the rows are images
    table_shape: Shape | None = None  # of the images in a table's rows, before any resizing
    resize_asked: bool = False
    black_and_white: tuple[float, float] | None = None  # in place of the readers' guesses
    columns: Columns | None = None  # of a table that was more than its values
    words: tuple[str, str] | None = None  # that stood for the coding in text
    variables: Variables | None = None  # unless all the units are binary, in one coding

    @classmethod
    def bare(cls, groups: UnitGroups) -> "Preprocessing":
        """For a model that says nothing of its data."""
        if groups.all_binary:
            return cls(groups.width, Binarization(TWO_VALUED))
        return cls.of(Variables.numbered(groups))

    @classmethod
    def of(cls, variables: Variables) -> "Preprocessing":
        return cls(len(variables.columns), Binarization(BY_COLUMN), variables=variables)

    @property
    def groups(self) -> UnitGroups:
        return self.variables.groups if self.variables else UnitGroups(self.width)

    @property
    def alphabet(self) -> str | None:
        return self.variables.alphabet if self.variables else None

    @property
    def log_scale(self) -> float:
        """What a log-density of the units loses in the user's own."""
        return float(np.log(self.variables.scales).sum()) if self.variables else 0

    def shown(self, units: NDArray[Any]) -> NDArray[Any]:
        """From 0 for black to 1 for white. A table's measurements span six deviations."""
        if (variables := self.variables) is None:
            return units
        levels = units.astype(np.float32)
        real = levels[:, variables.groups.real]
        if self.black_and_white is None:
            real[:] = 0.5 + real / 6
        else:
            black, white = self.black_and_white
            real[:] = (variables.means + variables.scales * real - black) / (white - black)
        return levels.clip(0, 1)[:, variables.units_by_column]

    @property
    def raw_width(self) -> int:
        """Of a table's rows, before any resizing."""
        return self.table_shape.pixels if self.table_shape else self.width

    @property
    def resizes_tables(self) -> bool:
        return self.layout is not None and self.table_shape not in (None, self.layout.shape)

    @property
    def column_names(self) -> list[str]:
        """Those of the cells, if the data had any."""
        return self.columns.names if self.columns and not self.resizes_tables else []

    @property
    def unit_names(self) -> list[str]:
        return self.column_names or [f"v{unit}" for unit in range(self.width)]

    def as_request(self) -> PreprocessingRequest:
        """The options that settle it again on the same data."""
        rule, layout = self.binarization, self.layout
        return PreprocessingRequest(
            "auto" if rule.method in (TWO_VALUED, BY_COLUMN) else rule.method,
            rule.window,
            rule.niblack_k,
            rule.threshold,
            layout.shape if layout and self.resize_asked else None,
            self.table_shape,
            layout is not None and layout.transposed,
            self.variables.units if self.variables else None,
        )

    def option_against(self, asked: PreprocessingRequest) -> str | None:
        """The first option that is given, and is not as it was settled."""
        own = {"units": "binary"} | self.as_request().given()
        differing = (name for name, value in asked.given().items() if value != own.get(name))
        return next((f"--{name}" for name in differing), None)

    def reading(self, request: ReadingRequest, missing_cells: bool = False) -> Reading:
        """How later files are read."""
        two_valued = self.binarization.method == TWO_VALUED
        return Reading(
            request,
            (self.raw_width, self.width),
            self.columns,
            any_number=not two_valued,
            words=self.variables.words
            if self.as_request().takes_words and self.variables
            else None,
            missing_cells=missing_cells,
            # Other pairs may share a value with a usual one and mean the opposite by it.
            deciding_rows=1 if two_valued and self.coding in USUAL else DECIDING_ROWS,
        )
