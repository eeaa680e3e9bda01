"""What readers are told: the user's options, and what the rows are for."""

from dataclasses import dataclass, field

from rbmcli._data.columns import Columns
from rbmcli._data.request import PreprocessingRequest, ReadingRequest

DECIDING_ROWS = 1000


@dataclass(frozen=True)
class Reading:
    request: ReadingRequest = field(default_factory=ReadingRequest)
    widths: tuple[int, ...] = ()  # that a table's rows may have, if that is known
    columns: Columns | None = None  # the model's, or those of the first table read
    any_number: bool = True  # False where a table must hold two values
    words: frozenset[str] | None = None  # the known names of categories, where text may be one
    has_gaps: bool = False  # whether missing cells are passed on, as NaN
    missing_cells: bool = False  # the same, where they are so much expected that a row may be empty
    label_column: str | None = None  # as the user named it
    may_be_stray: bool = False  # found in a folder or an archive, under no telling name
    # How many of a file's rows settle its scale and its coding. None is all, for training.
    deciding_rows: int | None = DECIDING_ROWS

    @classmethod
    def without_model(
        cls, request: ReadingRequest, asked: PreprocessingRequest, deciding_rows: int | None
    ) -> "Reading":
        widths = (asked.shape.pixels,) if asked.shape else ()
        return cls(
            request,
            widths,
            any_number=asked.takes_any_number,
            words=frozenset() if asked.takes_words else None,
            deciding_rows=deciding_rows,
        )
