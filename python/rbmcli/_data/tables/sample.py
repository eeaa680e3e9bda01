"""The first lines of a table, cut into cells by the delimiter that suits them."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import limits
from rbmcli._data.files.content import Content
from rbmcli._data.reading import Reading
from rbmcli._data.tables.categories import mark_categories
from rbmcli._data.tables.names import read_name
from rbmcli._native import core
from rbmcli._system.errors import RbmError

# The sample ends at the first of these that it reaches: so many lines of data and so many bytes.
_ENOUGH = ((200, 0), (20, 1 << 18), (3, 1 << 21), (0, 1 << 24))
_MOST_COMMENTS = 100_000
_LINE = re.compile(rb"[^\r\n]+(\r\n|\r|\n)")
_BITS = re.compile(rb"[01?]{2,}")
_LETTERS = b"F T N Y f t n y".split()
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "", "|": "bars", " ": "spaces"}


class Record(NamedTuple):
    line: int
    offset: int
    cells: list[bytes]
    values: NDArray[np.float64]  # NaN for a missing cell, and infinity for text


def first_lines(texts: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The text of the sample, which does not depend on how it arrived, and the rest."""
    taken: list[bytes] = []
    size = rows = comments = 0
    for text in texts:
        ends = [(line.end(), line[0][:1] == b"#") for line in _LINE.finditer(text)]
        for end, is_comment in ends or [(len(text), True)]:
            comments += is_comment
            rows += not is_comment
            enough = any(rows >= least and size + end >= length for least, length in _ENOUGH)
            if enough or comments > _MOST_COMMENTS:
                return b"".join([*taken, text[:end]]), chain(filter(None, [text[end:]]), texts)
        taken.append(text)
        size += len(text)
    return b"".join(taken), texts


class Sample:
    def __init__(self, text: bytes, content: Content, reading: Reading) -> None:
        self._text, self._name = text, content.name
        self._values, self._words = _Values(), reading.words
        self.hash_starts_names = False
        asked = reading.request.delimiter
        self.delimiter = asked or self._likeliest_delimiter(reading.request.decimal_comma)
        self.packed = asked == "" or (asked is None and self._ends_in_bits())
        self.dialect = core.Dialect(self.delimiter, self.packed, limits.ROW_CELLS)
        if remark := ("bits with no separator" if self.packed else _DELIMITERS.get(self.delimiter)):
            content.remarks.append(remark)

        rows, comments = self._split(self.delimiter, self.packed)
        right = (cells[len(cells) // 2 :] for _, _, cells in rows[len(rows) // 2 :])
        self._values.drop_rare_letters(Counter(chain.from_iterable(right)))
        self.records = [Record(*row, self._values.of(row[2])) for row in rows]
        if reading.words is not None:
            mark_categories([(r.cells, r.values) for r in self.records], reading)
        self.comments = [Record(*comment, np.empty(0)) for comment in comments]

    def line_of(self, record: Record) -> bytes:
        """As it stands in the file."""
        line = _LINE.match(self._text, record.offset)
        return line[0].removeprefix(codecs.BOM_UTF8) if line else b""

    def _split(self, delimiter: str, packed: bool = False) -> "tuple[list[_Cut], list[_Cut]]":
        """The records that are not comments, and those that are."""
        found = core.split_records(self._text, core.Dialect(delimiter, packed, limits.ROW_CELLS))
        for line, _, _, cells in found:
            if len(cells) > limits.ROW_CELLS:
                raise RbmError(
                    f"{self._name}, line {line}: has over {limits.ROW_CELLS:,} cells, which is the "
                    "limit."
                )
        # Where every row would be a comment, they are rows named #1, #2, ...
        last = found[len(found) // 2 :]
        self.hash_starts_names = bool(last) and all(re.match(rb"#\w*\d", row[3][0]) for row in last)
        rows: list[_Cut] = []
        comments: list[_Cut] = []
        for line, offset, is_comment, cells in found:
            is_row = self.hash_starts_names and re.match(rb"#\S", cells[0])
            (comments if is_comment and not is_row else rows).append((line, offset, cells))
        return rows, comments

    def _later_rows(self, delimiter: str) -> list[list[bytes]]:
        """Past any title and header."""
        rows = self._split(delimiter)[0]
        return [cells for _, _, cells in rows[len(rows) // 2 :]]

    def _likeliest_delimiter(self, decimal_comma: bool) -> str:
        """The one that leaves the largest share of the cells as values."""
        best, best_share = "", 0.0
        texts: list[bytes] = []
        for delimiter in _DELIMITERS:
            if delimiter.encode() not in self._text or (delimiter == "," and decimal_comma):
                continue
            # Spaces are also within names, so they must explain what the others left as text.
            if delimiter == " " and best and not any(map(self._holds_values, texts)):
                continue
            rows = self._later_rows(delimiter)
            if 2 * sum(len(row) > 1 for row in rows) < len(rows):
                continue
            cells = Counter(filter(None, chain.from_iterable(rows)))
            others = [cell for cell in cells if not self._is_value(cell)]
            if self._words is not None:
                others = [c for c in others if cells[c] == 1 and read_name(c) not in self._words]
            share = 1 - sum(cells[cell] for cell in others) / max(cells.total(), 1)
            if cells and share > best_share:
                best, best_share, texts = delimiter, share, others
        return best or (";" if decimal_comma else ",")

    def _is_value(self, cell: bytes) -> bool:
        return not math.isinf(self._values[cell]) or _BITS.fullmatch(cell) is not None

    def _holds_values(self, text: bytes) -> bool:
        words = text.split()
        return len(words) > 1 and all(map(self._is_value, words[-2:]))

    def _ends_in_bits(self) -> bool:
        """Whether most rows are one run of bits, perhaps after a name."""
        rows = self._later_rows(self.delimiter)
        lengths = Counter(
            len(bits)
            for *names, bits in rows
            if re.fullmatch(rb"[01?]{2,}|[01?]*[^01?,.][01?]{7,}|[01?]{7,}[^01?,.][01?]*", bits)
            and (all(np.isinf(self._values.of(names))) or (len(names) == 1 and len(bits) >= 8))
        )
        return bool(lengths) and 2 * max(lengths.values()) >= len(rows)


_Cut = tuple[int, int, list[bytes]]  # line, offset and cells


class _Values(dict[bytes, float]):
    def __missing__(self, cell: bytes) -> float:
        spelling, value = core.read_cell(cell)
        self[cell] = math.inf if spelling == core.Spelling.TEXT else value
        return self[cell]

    def of(self, cells: Sequence[bytes]) -> NDArray[np.float64]:
        return np.fromiter(map(self.__getitem__, cells), np.float64, len(cells))

    def drop_rare_letters(self, cells: Counter[bytes]) -> None:
        """F or Y alone is more often a name or a sex than a value, unless most values are such."""
        values = sum(count for cell, count in cells.items() if math.isfinite(self[cell]))
        if 2 * sum(cells[letter] for letter in _LETTERS) <= values:
            self.update(dict.fromkeys(_LETTERS, math.inf))
