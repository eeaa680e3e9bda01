"""What a table's rows look like, by which its titles and its header are told from them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.reading import Reading
from rbmcli._data.tables.names import read_name
from rbmcli._data.tables.sample import Record
from rbmcli._system.errors import RbmError

# Numbers in order are a sign of something other than data once there are this many of them.
TELLING_RUN = 8


class Body:
    """Learnt from the later half of the sample's rows, which is past whatever leads them."""

    def __init__(self, bearing: Sequence[Record], name: str, reading: Reading) -> None:
        """`bearing` is the records that have some value."""
        self._name, self._reading = name, reading
        widths: Counter[int] = Counter()
        for record in bearing:
            widths[len(record.cells)] += 100 + int(10 * np.isfinite(record.values).mean())
        self.width = widths.most_common(1)[0][0]
        full = [record for record in bearing if len(record.cells) == self.width]
        self.rows = full[len(full) // 2 :]
        self._matrix = np.stack([record.values for record in self.rows])

        # Where two values are needed, any other is a sign of a name. Identifiers are on the left.
        right = self._matrix[:, self.width // 2 :]
        found, counts = np.unique(right[np.isfinite(right)], return_counts=True)
        self._usual = [0, 1, -1, *found[np.argsort(-counts, kind="stable")[:2]]]
        self._of_values = self.foreign(self._matrix).sum(axis=0) <= self._native(self._matrix).sum(
            axis=0
        )
        if not self._of_values.any():
            self._of_values[:] = True
        self._ends_vacant = not any(record.cells[-1] for record in self.rows)

    @property
    def value_count(self) -> int:
        return int(self._of_values.sum()) - self._ends_vacant

    def foreign(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        """The cells that are there but could not be values of this table."""
        cells: NDArray[np.bool_] = ~np.isnan(values) & ~self._native(values)
        return cells

    def is_row(self, record: Record) -> bool:
        """Whether it is a row beyond doubt, unless it is a header of numbers."""
        if len(record.cells) != self.width:
            return False
        native, foreign = self._counts(record)
        if self._reading.missing_cells and native and not foreign:
            return True
        return 2 * native > self.value_count or record is self.rows[-1]

    def is_faulty_row(self, record: Record) -> bool:
        """Whether a line before the first good row is a bad row, and so must not be skipped."""
        native, foreign = self._counts(record)
        has_text = bool(np.isinf(record.values).any())
        if len(record.cells) == self.width:
            # A name with nothing after it is a title, unless such rows are wanted.
            may_be_name = self._reading.missing_cells and b" " not in record.cells[0]
            says_missing = not foreign and (any(record.cells[1:]) or may_be_name)
            return not has_text or says_missing or native >= max(foreign, 1)
        return not foreign and native > (has_text and self.value_count > 3)

    def is_header(self, record: Record, following: Sequence[Record]) -> bool:
        short = len(record.cells) == self.width - 1 and not self._ends_vacant
        values = np.r_[[np.nan] * short, record.values][: self.width]
        values = values[self._of_values[: len(values)]]
        values = values[~np.isnan(values)]
        if 2 * np.isinf(values).sum() > len(values):
            return True
        names = list(filter(None, record.cells))
        if not following or len(set(names)) < len(names):
            return False
        if len(values) > 1 and 2 * self.foreign(values).sum() > len(values):
            return True
        known = self._reading.columns
        if known and len(known.names) > 2 and set(known.names) <= set(map(read_name, names)):
            return True
        return self._has_empty_corner(record, following) or self._numbers_columns(record, following)

    def _native(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.isfinite(values) if self._reading.any_number else np.isin(values, self._usual)

    def _counts(self, record: Record) -> tuple[int, int]:
        values = record.values[: self.width][self._of_values[: len(record.values)]]
        return int(self._native(values).sum()), int(self.foreign(values).sum())

    def _has_empty_corner(self, record: Record, following: Sequence[Record]) -> bool:
        """As pandas and R write, above the row names."""
        return (
            len(record.cells) == self.width not in self._reading.widths
            and not record.cells[0]
            and all(record.cells[1:])
            and all(row.cells[0] for row in following)
        )

    def _numbers_columns(self, record: Record, following: Sequence[Record]) -> bool:
        """Whether it is 0, 1, 2, ... or such as years. Raises an error where that is in doubt."""
        numbers = record.values[np.isfinite(record.values)]
        if len(numbers) < max(3, self.value_count - 1):
            return False
        rising = bool((np.diff(numbers) > 0).all())
        counting = numbers.min() in (0, 1) and bool((np.diff(np.sort(numbers)) == 1).all())
        if not self._reading.any_number:
            return counting
        rows = self._matrix[:, self._of_values]
        if (np.diff(np.nan_to_num(rows, posinf=0), axis=1) > 0).all(axis=1).all() and not counting:
            return False
        fractions = (rows[np.isfinite(rows)] % 1).any()
        if counting and (len(numbers) >= TELLING_RUN or (fractions and rising)):
            return True
        later = np.concatenate([row.values[-len(numbers) :] for row in following])
        largest = np.abs(later[np.isfinite(later)]).max(initial=1)
        apart = len(following) > 1 and numbers[0] > largest
        if rising and apart and numbers[0] > 10 * largest:
            return True
        doubtful = rising and (
            len(numbers) >= TELLING_RUN or apart or (counting and numbers[0] == 0)
        )
        if doubtful and self._reading.request.header is None:
            raise RbmError(
                f"{self._name}, line {record.line}: its rising numbers may name the columns or be "
                "a row. Give --header or --no-header."
            )
        return False
