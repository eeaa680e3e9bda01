"""Rows to CSV, .npy and FASTA."""

import io
import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import coding as codings
from rbmcli._data import variable_text
from rbmcli._data.coding import Coding
from rbmcli._data.labels import classes
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.tables.names import write_name
from rbmcli._data.variable_coding import Cells, as_means, from_units
from rbmcli._data.variables import Variables
from rbmcli._native import core
from rbmcli._system.errors import UsageError
from rbmcli._system.output import Output


class NamedRows(NamedTuple):
    units: NDArray[Any]  # or the number of a class for each row
    names: Sequence[str] = ()
    counters: NDArray[np.int64] | None = None  # whole numbers that lead each row
    kept: Cells | None = None  # to be written as they were read, wherever they are not NaN


class Style(NamedTuple):
    """What the columns are called, and how states are written."""

    header: Sequence[str] = ()
    coding: Coding = codings.ZERO_ONE
    words: tuple[str, str] | None = None  # in text, in place of the coding
    classes: Sequence[str] = ()  # if each row is the number of one
    variables: Variables | None = None
    means: bool = False  # whether those are written unit by unit, and not as their likeliest cells

    @classmethod
    def like_the_data(cls, preprocessing: Preprocessing, means: bool) -> "Style":
        names, variables = preprocessing.unit_names, preprocessing.variables
        if variables is not None and means:
            names = list(variables.unit_names(names))
        return cls(names, preprocessing.coding, preprocessing.words, (), variables, means)

    def check(self, format: str) -> None:
        if format == "fasta" and not (self.variables and self.variables.alphabet):
            raise UsageError("FASTA is for the sequences of a model of an alignment.")
        if format == "fasta" and self.means:
            raise UsageError("FASTA holds letters, so it cannot hold --probabilities.")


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
        style.check(self.output.format)
        with self.output.open() as stream:
            if self.output.format == "npy":
                with npy_rows(stream, count) as add_array:
                    yield lambda piece: add_array(as_array(piece, style))
                return
            if self.output.format == "fasta":
                numbers = itertools.count(1)
                yield lambda piece: _write_fasta(stream, piece, style, numbers)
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
        elif style.variables is not None and style.means:
            text = variable_text.means_as_csv(as_means(rows, style.variables), style.variables)
        elif style.variables is not None:
            text = variable_text.as_csv(_cells(piece, style.variables), style.variables)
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


def _cells(piece: NamedRows, variables: Variables) -> Cells:
    cells = from_units(piece.units, variables)
    return cells if piece.kept is None else np.where(np.isnan(piece.kept), cells, piece.kept)


def _write_fasta(stream: BinaryIO, piece: NamedRows, style: Style, numbers: Iterator[int]) -> None:
    assert style.variables is not None
    assert style.variables.alphabet is not None
    names = piece.names or [f"sample_{next(numbers)}" for _ in piece.units]
    if piece.counters is not None:
        names = [f"chain_{chain}_step_{step}" for chain, step in piece.counters.tolist()]
    cells = _cells(piece, style.variables)
    stream.write(variable_text.as_fasta(cells, names, style.variables.alphabet))
    stream.flush()


def as_array(piece: NamedRows, style: Style) -> NDArray[Any]:
    values: NDArray[Any] = piece.units
    if style.classes:
        return np.take(classes.as_array(style.classes), values)
    if style.variables is not None and style.means:
        values = as_means(values, style.variables)
    elif style.variables is not None:
        values = variable_text.as_numbers(_cells(piece, style.variables), style.variables)
    elif values.dtype == np.uint8:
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
