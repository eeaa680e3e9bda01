"""Which of a table's columns are values, identifiers and the label. A model carries this."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Columns:
    count: int
    values: Sequence[int]  # positions from 0, in the order of the units
    identifiers: Sequence[int] = ()
    header: Sequence[str] = ()  # every column's name, if they have names
    label: int | None = None

    @property
    def names(self) -> list[str]:
        """Those of the values."""
        return [self.header[position] for position in self.values] if self.header else []

    @property
    def is_plain(self) -> bool:
        """Whether the table is nothing but values."""
        return not self.header and len(self.values) == self.count

    def describe(self, position: int) -> str:
        name = self.header[position] if position < len(self.header) else ""
        return f"column {position + 1}" + (f" ({name[:40]})" if name else "")
