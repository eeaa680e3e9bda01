"""Data that a Python program hands over: an array, a data frame, a sparse matrix or sequences."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content
from rbmcli._data.lexicon import Lexicon
from rbmcli._data.readers import alignment, arrays, sparse
from rbmcli._data.reading import Reading
from rbmcli._data.tables.identifiers import PLINK, USUAL_NAMES
from rbmcli._native import core
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted


@dataclass(frozen=True)
class InMemory:
    name: str
    data: Any

    def open(self, reading: Reading) -> tuple[Content, Iterator[Block]]:
        content = Content(self.name, lambda _most: b"")
        if hasattr(self.data, "tocsr"):
            return content, sparse.blocks(content, self.data, reading)
        data = self.data
        if hasattr(data, "iloc") and data.ndim == 2:
            data = _values_of(data, content, reading)
        elif np.ma.isMaskedArray(data):
            data = np.ma.filled(
                data.astype(float if data.dtype.kind in "biuf" else object), math.nan
            )
        try:
            array = np.asarray(data)
        except ValueError as error:
            raise RbmError(f"{self.name}: its rows differ in length.") from error
        if _are_sequences(array, reading):
            text = "".join(f">{n}\n{row}\n" for n, row in enumerate(array, 1)).encode()
            content = Content(self.name, io.BytesIO(text).read)
            return content, alignment.read(content, reading)
        lexicon = None
        if array.dtype.kind in "OSU" and array.ndim:
            lexicon = None if reading.words is None else Lexicon()
            array = self._as_numbers(array, lexicon)
        header = list(map(str, getattr(data, "columns", ())))
        blocks = arrays.blocks(
            content,
            array.shape,
            array.dtype,
            lambda first, count: array[first : first + count],
            reading,
            header=header,
        )
        return content, (replace(block, lexicon=lexicon) for block in blocks)

    def _as_numbers(self, array: NDArray[Any], lexicon: Lexicon | None) -> NDArray[np.float64]:
        """Each cell is read as it would be in a table."""

        @cache
        def value(text: str) -> float:
            spelling, number = core.read_cell(text.encode())
            if spelling == core.Spelling.MISSING:
                return math.nan
            if lexicon is not None and core.names_category(text.encode()):
                return lexicon.value_of(text)
            if spelling == core.Spelling.TEXT:
                raise RbmError(
                    f"{self.name}: has {text[:40]!r}, but the values are numbers. For categories, "
                    "train with --units categorical or mixed."
                )
            return number

        cells = (array.astype(str) if array.dtype.kind == "S" else array).ravel().tolist()
        numbers = [math.nan if cell is None else value(str(cell).strip()) for cell in cells]
        return np.array(numbers).reshape(array.shape)


def _values_of(frame: Any, content: Content, reading: Reading) -> Any:
    """A data frame without the columns that the model lacks, or that name its rows."""
    header = list(map(str, frame.columns))
    if reading.columns is not None and (known := set(reading.columns.names)):
        return frame.loc[:, [name in known for name in header]] if known <= {*header} else frame
    leading = len(PLINK) if header[: len(PLINK)] == PLINK else 0
    while leading < len(header) - 1 and len(header) - leading not in reading.widths:
        column = frame.iloc[:, leading]
        is_text = all(isinstance(cell, str) for cell in column)
        if (
            not (is_text or USUAL_NAMES.fullmatch(header[leading]))
            or not column.is_unique
            or len(column) < 3
        ):
            break
        leading += 1
    content.remarks += [counted(leading, "identifier column")] * bool(leading)
    return frame.iloc[:, leading:]


def _are_sequences(array: NDArray[Any], reading: Reading) -> bool:
    """A list of words may also be one row of a model that has names for its categories."""
    are_words = array.ndim == 1 and all(isinstance(cell, str) and len(cell) > 1 for cell in array)
    return are_words and array.size > 0 and not any(len(word) > 1 for word in reading.words or ())
