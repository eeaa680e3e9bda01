"""Rows to CSV and .npy."""

import io
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import coding as codings
from rbmcli._data.binarization import Units
from rbmcli._data.coding import Coding
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.tables.names import write_name
from rbmcli._native import core
from rbmcli._system.errors import UsageError
from rbmcli._system.output import Output


class NamedRows(NamedTuple):
    units: Units
    names: Sequence[str] = ()


class Style(NamedTuple):
    """What the columns are called, and how states are written."""

    header: Sequence[str] = ()
    coding: Coding = codings.ZERO_ONE
    words: tuple[str, str] | None = None  # in text, in place of the coding

    @classmethod
    def like_the_data(cls, preprocessing: Preprocessing) -> "Style":
        return cls(preprocessing.unit_names, preprocessing.coding, preprocessing.words)


@dataclass(frozen=True)
class RowWriter:
    output: Output
    names: bool = False
    column_names: bool = False

    def __post_init__(self) -> None:
        if self.output.format != "csv" and (self.names or self.column_names):
            option = "--names" if self.names else "--column-names"
            raise UsageError(f"{option} is for CSV, not {self.output.format}.")

    def write(self, pieces: Iterable[NamedRows], style: Style, count: int | None = None) -> None:
        """Give `count` if it is known."""
        with self.output.open() as stream:
            if self.output.format == "csv":
                self._write_csv(stream, pieces, style)
            else:
                _write_npy(stream, (_values(piece.units, style.coding) for piece in pieces), count)

    def _write_csv(self, stream: BinaryIO, pieces: Iterable[NamedRows], style: Style) -> None:
        words = style.words or (str(style.coding[0]), str(style.coding[1]))
        for number, (units, names) in enumerate(pieces):
            if number == 0 and self.column_names:
                header = ["name"] * self.names + list(style.header)
                stream.write(b",".join(map(write_name, header)) + b"\n")
            rows: NDArray[Any] = np.ascontiguousarray(units)
            text = (
                core.print_states(rows, words)
                if rows.dtype == np.uint8
                else core.print_numbers(rows)
            )
            if self.names:
                lines = zip(names, io.BytesIO(text), strict=True)
                text = b"".join(b"%b,%b" % (write_name(name), line) for name, line in lines)
            stream.write(text)
            stream.flush()


def _values(units: Units, coding: Coding) -> NDArray[Any]:
    return codings.encode(units.view(np.uint8), coding) if units.dtype == np.uint8 else units


def _write_npy(stream: BinaryIO, arrays: Iterable[NDArray[Any]], count: int | None) -> None:
    """The header holds the number of rows, so if that is unknown they wait in a temporary file."""
    if count is not None:
        for number, array in enumerate(arrays):
            stream.write((_npy_header(array, count) if number == 0 else b"") + array.tobytes())
        return
    with tempfile.SpooledTemporaryFile(max_size=1 << 24) as waiting:
        count = 0
        for array in arrays:
            waiting.write(array.tobytes())
            count += len(array)
        stream.write(_npy_header(array, count))
        waiting.seek(0)
        shutil.copyfileobj(waiting, stream)


def _npy_header(like: NDArray[Any], rows: int) -> bytes:
    header = io.BytesIO()
    fields = {"descr": like.dtype.str, "fortran_order": False, "shape": (rows, like.shape[1])}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()
