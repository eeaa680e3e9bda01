"""Rows to CSV and .npy."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import coding as codings
from rbmcli._data.coding import Coding
from rbmcli._data.labels import classes
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.tables.names import write_name
from rbmcli._native import core
from rbmcli._system.errors import UsageError
from rbmcli._system.output import Output


class NamedRows(NamedTuple):
    units: NDArray[Any]  # or the number of a class for each row
    names: Sequence[str] = ()
    counters: NDArray[np.int64] | None = None  # whole numbers that lead each row


class Style(NamedTuple):
    """What the columns are called, and how states are written."""

    header: Sequence[str] = ()
    coding: Coding = codings.ZERO_ONE
    words: tuple[str, str] | None = None  # in text, in place of the coding
    classes: Sequence[str] = ()  # if each row is the number of one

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
        with self.open(style, count) as add:
            for piece in pieces:
                add(piece)

    @contextmanager
    def open(self, style: Style, count: int | None) -> Iterator[Callable[[NamedRows], None]]:
        """Gives a way to add rows."""
        with self.output.open() as stream:
            if self.output.format == "npy":
                with npy_rows(stream, count) as add_array:
                    yield lambda piece: add_array(_values(piece, style))
                return
            names = ["name"] * self.names + list(style.header)
            header = b",".join(map(write_name, names)) + b"\n" if self.column_names else b""

            def add(piece: NamedRows) -> None:
                nonlocal header
                stream.write(header)
                stream.write(self._as_csv(piece, style))
                stream.flush()
                header = b""

            yield add

    def _as_csv(self, piece: NamedRows, style: Style) -> bytes:
        words = style.words or (str(style.coding[0]), str(style.coding[1]))
        rows: NDArray[Any] = np.ascontiguousarray(piece.units)
        if style.classes:  # a name may have a line break in it only as an escape
            lines = [classes.as_field(name) + b"\n" for name in style.classes]
            text = b"".join(map(lines.__getitem__, rows.tolist()))
        elif rows.dtype == np.uint8:
            text = core.print_states(rows, words)
        else:
            text = core.print_numbers(rows)
        leads: Iterable[bytes]
        if piece.counters is not None:
            leads = (",".join(map(str, numbers)).encode() for numbers in piece.counters.tolist())
        elif self.names:
            leads = map(write_name, piece.names)
        else:
            return text
        return b"".join(b"%b,%b" % pair for pair in zip(leads, io.BytesIO(text), strict=True))


def _values(piece: NamedRows, style: Style) -> NDArray[Any]:
    values: NDArray[Any] = piece.units
    if style.classes:
        return np.take(classes.as_array(style.classes), values)
    if values.dtype == np.uint8:
        values = codings.encode(values, style.coding)
    return values if piece.counters is None else np.hstack([piece.counters, values])


@contextmanager
def npy_rows(stream: BinaryIO, count: int | None) -> Iterator[Callable[[NDArray[Any]], None]]:
    """The header holds the number of rows, so if that is unknown they wait in a temporary file."""
    written, like = 0, np.empty((0, 0))

    def add(array: NDArray[Any]) -> None:
        nonlocal written, like
        if count is not None and written == 0:
            stream.write(_npy_header(array, count))
        (waiting if count is None else stream).write(array.tobytes())
        written, like = written + len(array), array

    with tempfile.SpooledTemporaryFile(max_size=1 << 24) as waiting:
        yield add
        if count is None:
            stream.write(_npy_header(like, written))
            waiting.seek(0)
            shutil.copyfileobj(waiting, stream)


def _npy_header(like: NDArray[Any], rows: int) -> bytes:
    header = io.BytesIO()
    fields = {"descr": like.dtype.str, "fortran_order": False, "shape": (rows, *like.shape[1:])}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()
