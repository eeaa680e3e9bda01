"""The settled way from the user's files to rows of visible units. A model carries it."""

from dataclasses import dataclass

from rbmcli._data.binarization import TWO_VALUED, Binarization
from rbmcli._data.coding import USUAL, ZERO_ONE, Coding
from rbmcli._data.columns import Columns
from rbmcli._data.layout import Layout
from rbmcli._data.reading import DECIDING_ROWS, Reading
from rbmcli._data.request import PreprocessingRequest, ReadingRequest
from rbmcli._data.shape import Shape


@dataclass(frozen=True)
class Preprocessing:
    width: int
    binarization: Binarization
    coding: Coding = ZERO_ONE
    layout: Layout | None = None  # if the rows are images
    table_shape: Shape | None = None  # of the images in a table's rows, before any resizing
    resize_asked: bool = False
    black_and_white: tuple[float, float] | None = None  # in place of the readers' guesses
    columns: Columns | None = None  # of a table that was more than its values
    words: tuple[str, str] | None = None  # that stood for the coding in text

    @property
    def raw_width(self) -> int:
        """Of a table's rows, before any resizing."""
        return self.table_shape.pixels if self.table_shape else self.width

    @property
    def resizes_tables(self) -> bool:
        return self.layout is not None and self.table_shape not in (None, self.layout.shape)

    @property
    def column_names(self) -> list[str]:
        """Those of the units, if the data had any."""
        return self.columns.names if self.columns and not self.resizes_tables else []

    @property
    def unit_names(self) -> list[str]:
        return self.column_names or [f"v{unit}" for unit in range(self.width)]

    def as_request(self) -> PreprocessingRequest:
        """The options that settle it again on the same data."""
        rule, layout = self.binarization, self.layout
        return PreprocessingRequest(
            "auto" if rule.method == TWO_VALUED else rule.method,
            rule.window,
            rule.niblack_k,
            rule.threshold,
            layout.shape if layout and self.resize_asked else None,
            self.table_shape,
            layout is not None and layout.transposed,
        )

    def option_against(self, asked: PreprocessingRequest) -> str | None:
        """The first option that is given, and is not as it was settled."""
        own = self.as_request().given()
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
            missing_cells=missing_cells,
            # Other pairs may share a value with a usual one and mean the opposite by it.
            deciding_rows=1 if two_valued and self.coding in USUAL else DECIDING_ROWS,
        )
