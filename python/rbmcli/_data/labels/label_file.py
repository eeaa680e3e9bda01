"""What a file of labels holds, before it is matched with any rows."""

import csv
import io
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.files import zip_archive
from rbmcli._data.files.compression import decompressed
from rbmcli._data.files.content import Content
from rbmcli._data.files.paths import Folder, find
from rbmcli._data.readers import arrays, format_of, idx, npy, npz
from rbmcli._data.readers import read as read_blocks
from rbmcli._data.reading import Reading
from rbmcli._data.tables.lines import decode, whole_lines
from rbmcli._data.tables.names import read_name
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter

_DELIMITERS = "\t,;| "


@dataclass(frozen=True)
class LabelFile:
    name: str
    path: str
    labels: list[str]  # if each line is one
    tables: list[list[list[str]]]  # its lines as cells, for each delimiter that cuts them evenly


def read(argument: str, report: Reporter) -> LabelFile:
    file = find(argument, again=False, report=report)
    if isinstance(file, Folder):
        raise RbmError(f"{argument}: is a folder. For its folders' names, give --label-folders.")
    with file.open() as packed:
        content = decompressed(packed)
        if not content.head:
            raise RbmError(f"{content.name} is empty.")
        if not zip_archive.recognises(content.head) and format_of(content) in (
            "table",
            "alignment",
        ):
            if file.part is not None:
                raise RbmError(f"{content.name}: is text, so `:{file.part}` chooses nothing.")
            return _from_text(content, file.path)
        labels = _from_array(_array(content, file.part), content.name)
        return LabelFile(content.name, file.path, labels, [])


def _array(content: Content, part: str | None) -> NDArray[Any]:
    if zip_archive.recognises(content.head):
        with npz.member(content, zip_archive.entries(content), part, "biufSU") as member:
            return _array(member, None)
    format = format_of(content)
    if format in ("mat", "hdf5"):
        return np.concatenate([block.values for block in read_blocks(content, part, Reading())])
    if format not in ("npy", "idx"):
        raise RbmError(f"{content.name}: is not text or an array, so it holds no labels.")
    shape, by_column, dtype = npy.header(content) if format == "npy" else idx.header(content)
    if dtype.kind not in "biufSU" or not dtype.itemsize or min(shape, default=0) < 1:
        raise RbmError(
            f"{content.name}: holds {dtype} of shape {shape}, but labels are a list of numbers or "
            "of text. In NumPy, save them after .astype(str)."
        )
    size = math.prod(shape) * dtype.itemsize
    if len(data := content.read(size)) < size:
        raise arrays.cut_short(content, shape)
    return np.ndarray(shape, dtype, data, order="F" if by_column else "C")


def _from_array(array: NDArray[Any], name: str) -> list[str]:
    if array.size != max(array.shape):
        if array.ndim != 2 or (labels := _from_one_hot(array)) is None:
            raise RbmError(
                f"{name}: has shape {array.shape}, but labels are a list, or rows with a single 1."
            )
        return labels
    values, places = np.unique(array.ravel(), return_inverse=True)
    texts = [decode(value) if isinstance(value, bytes) else str(value) for value in values]
    return [texts[place] for place in places.tolist()]


def _from_one_hot(rows: NDArray[Any]) -> list[str] | None:
    if rows.dtype.kind in "SU" or not np.isin(rows, (0, 1)).all() or rows.sum(axis=1).max() > 1:
        return None
    return np.where(rows.any(axis=1), rows.argmax(axis=1).astype(str), "").tolist()  # type: ignore[no-any-return]


def _from_text(content: Content, path: str) -> LabelFile:
    text = decode(b"".join(whole_lines(content))).lstrip("\ufeff").replace("\x1a", "")
    try:
        lines = ["".join(cells) for cells in _cut(text, "\0")]
        tables = [table for mark in _DELIMITERS if mark in text and (table := _table(text, mark))]
    except csv.Error as error:
        raise RbmError(f"{content.name}: cannot be read as labels: {error}.") from error
    for table in tables:
        if len(table) == 1:  # all on one line
            return LabelFile(content.name, path, table[0], tables)
        if len(table[0]) > 2 and (labels := _from_one_hot_text(table)):
            return LabelFile(content.name, path, labels, [])
    return LabelFile(content.name, path, lines, tables)


def _cut(text: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return [[_unguarded(cell.strip()) for cell in cells] for cells in reader]


def _unguarded(cell: str) -> str:
    return read_name(cell.encode()) if cell.startswith("'") else cell


def _table(text: str, delimiter: str) -> list[list[str]] | None:
    """Its lines that are not blank, if most have one number of cells. Short ones are filled up."""
    rows = [cells for cells in _cut(text, delimiter) if any(cells)]
    if not rows:
        return None
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if delimiter == " " and min(map(len, rows)) > 1 and len(set(map(len, rows))) > 1:
        return [[first, " ".join(rest)] for first, *rest in rows]  # a name, then words
    if width < 2:
        return None
    if len(rows[0]) == width - 1 and len(rows) > 1:  # R gives the row names no title
        rows[0] = ["", *rows[0]]
    # What is left over belongs to the last cell: a label with the delimiter in it.
    return [
        [*(cells + [""] * width)[: width - 1], delimiter.join(cells[width - 1 :])] for cells in rows
    ]


def _from_one_hot_text(table: list[list[str]]) -> list[str] | None:
    try:
        return _from_one_hot(np.array(table, float))
    except ValueError:
        return None
