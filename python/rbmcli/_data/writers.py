"""Rows to CSV and .npy."""

import io
import re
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
from rbmcli._system.errors import UsageError
from rbmcli._system.output import Output
from rbmcli._system.text import printable


class NamedRows(NamedTuple):
    units: Units
    names: Sequence[str] = ()


@dataclass(frozen=True)
class RowWriter:
    output: Output
    names: bool = False
    column_names: bool = False

    def __post_init__(self) -> None:
        if self.output.format != "csv" and (self.names or self.column_names):
            option = "--names" if self.names else "--column-names"
            raise UsageError(f"{option} is for CSV, not {self.output.format}.")

    def write(self, pieces: Iterable[NamedRows], coding: Coding, count: int | None = None) -> None:
        """States are written as the two values of `coding`. Give `count` if it is known."""
        with self.output.open() as stream:
            if self.output.format == "csv":
                self._write_csv(stream, pieces, coding)
            else:
                _write_npy(stream, (_values(piece.units, coding) for piece in pieces), count)

    def _write_csv(self, stream: BinaryIO, pieces: Iterable[NamedRows], coding: Coding) -> None:
        for number, (units, names) in enumerate(pieces):
            if number == 0 and self.column_names:
                columns = ["name"] * self.names + [f"v{unit}" for unit in range(units.shape[1])]
                stream.write(",".join(columns).encode() + b"\n")
            text = _lines(units, coding)
            if self.names:
                lines = zip(names, text.splitlines(keepends=True), strict=True)
                text = b"".join(_field(name) + b"," + line for name, line in lines)
            stream.write(text)
            stream.flush()


def _lines(units: Units, coding: Coding) -> bytes:
    if units.dtype != np.uint8:
        line = ",".join(["%.7g"] * units.shape[1]) + "\n"
        return "".join(line % tuple(row) for row in units.tolist()).encode()
    text = np.full((len(units), 2 * units.shape[1]), ord(","), np.uint8)
    text[:, -1] = ord("\n")
    if coding == codings.ZERO_ONE:
        text[:, ::2] = units + ord("0")
        return text.tobytes()
    text[:, ::2] = units
    off, on = (str(value).encode() for value in coding)
    return text.tobytes().replace(b"\0", off).replace(b"\1", on)


def _field(name: str) -> bytes:
    """A name as one CSV field, which a spreadsheet will not run as a formula."""
    text = printable(name)
    if re.match(r"\s*[-+=@']", text):
        text = f"'{text}"
    if re.search(r'[",;]', text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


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
