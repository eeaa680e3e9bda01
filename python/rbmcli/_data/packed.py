"""Binary rows, eight to a byte, in a safetensors file with the preprocessing that made them.

docs/large-data.md is the specification. The safetensors library writes only what is in memory, so
the header is made here.
"""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from rbmcli._data import preprocessing_record
from rbmcli._data.binarization import Units
from rbmcli._data.choosing import selected
from rbmcli._data.columns import Columns
from rbmcli._data.files.content import NotData
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import ReadingRequest
from rbmcli._data.row_set import RowSet, packed_units
from rbmcli._parameters import tensor_file
from rbmcli._system.errors import RbmError, UsageError, file_error
from rbmcli._system.output import Output

VERSION = 1
_KEY = "rbm-rows"
_MOST_ROWS = 10**15  # that a header has room for


@dataclass(frozen=True)
class Header:
    preprocessing: Preprocessing
    rows: int
    fingerprint: str  # as RowSet has it

    @property
    def row_bytes(self) -> int:
        return -(-self.preprocessing.width // 8)

    def to_bytes(self, size: int = 0) -> bytes:
        """Padded to `size`, or else to whole words."""
        record = preprocessing_record.as_record(self.preprocessing)
        record |= {"format_version": VERSION, "rows": self.rows, "fingerprint": self.fingerprint}
        record["digest"] = tensor_file.checksum({}, record)
        shape, offsets = [self.rows, self.row_bytes], [0, self.rows * self.row_bytes]
        text = tensor_file.canonical(
            {
                "__metadata__": {_KEY: tensor_file.canonical(record)},
                "rows": {"dtype": "U8", "shape": shape, "data_offsets": offsets},
            }
        ).encode()
        text = text.ljust(size - 8 if size else -(-len(text) // 8) * 8)
        return len(text).to_bytes(8, "little") + text

    def require(self, fingerprint: str, name: str) -> None:
        if fingerprint != self.fingerprint:
            raise RbmError(f"{name}: is damaged: its rows do not match their checksum.")


def read_header(read: Callable[[int], bytes], name: str, asked: ReadingRequest) -> Header:
    """Options on columns are about the raw table, so --columns must be as it was in packing."""
    header = _parsed(read, name)
    width = header.preprocessing.width
    raw = header.preprocessing.columns or Columns(width, range(width))
    if asked.columns and selected(asked.columns, raw.count, raw.header, name) != list(raw.values):
        raise UsageError(
            f"{name}: was packed with other columns than --columns names. Give that option to "
            "`rbm binarize`."
        )
    return header


def _parsed(read: Callable[[int], bytes], name: str) -> Header:
    text = read(min(int.from_bytes(read(8), "little"), tensor_file.LARGEST_HEADER))
    try:
        if _KEY not in (metadata := json.loads(text).get("__metadata__") or {}):
            raise NotData(
                f"{name}: holds tensors, but not rows from `rbm binarize`. If it is a model, name "
                "it with --model or --from."
            )
        record = json.loads(metadata[_KEY])
        if (version := record["format_version"]) > VERSION:
            raise RbmError(
                f"{name}: has rows of format version {version}, but this rbm reads only up to "
                f"{VERSION}. Install a newer rbm."
            )
        if record.pop("digest") != tensor_file.checksum({}, record) or record["rows"] < 1:
            raise ValueError
        preprocessing = preprocessing_record.from_record(record)
        return Header(preprocessing, record["rows"], record["fingerprint"])
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise RbmError(f"{name}: is damaged: its header cannot be read.") from error


def wrong_length(name: str, header: Header) -> RbmError:
    return RbmError(f"{name}: is cut short, or goes on past its {header.rows:,} rows.")


def mapped(path: str, asked: ReadingRequest) -> tuple[Preprocessing, RowSet] | None:
    """The rows, left on the disk, if this is a plain file of them."""
    try:
        if path == "-" or not Path(path).is_file():
            return None
        with Path(path).open("rb") as file:
            if not tensor_file.recognises(file.peek(10)):
                return None
            header = read_header(file.read, path, asked)
            start = file.tell()
            if file.seek(0, 2) != start + header.rows * header.row_bytes:
                raise wrong_length(path, header)
            rows = _map(file, start, header)
    except OSError as error:
        raise file_error(path, "read", error) from error
    header.require(rows.fingerprint, path)
    return header.preprocessing, rows


def write(output: Output, states: Iterable[Units], preprocessing: Preprocessing) -> None:
    """The header comes first but is known last, so a stream's bytes wait in a temporary file."""
    start = len(Header(preprocessing, _MOST_ROWS, tensor_file.checksum({}, {})).to_bytes())
    with (
        output.open() as stream,
        tempfile.TemporaryFile() if output.is_stream() else nullcontext(stream) as file,
    ):
        file.seek(start)
        count = 0
        for units in states:
            file.write(packed_units(units).tobytes())
            count += len(units)
        file.flush()
        rows = _map(file, start, Header(preprocessing, count, ""))
        file.seek(0)
        file.write(Header(preprocessing, count, rows.fingerprint).to_bytes(start))
        if file is not stream:
            file.seek(0)
            shutil.copyfileobj(file, stream)


def _map(file: IO[bytes], start: int, header: Header) -> RowSet:
    rows = np.memmap(file, np.uint8, "r", start, (header.rows, header.row_bytes))
    return RowSet(np.asarray(rows), header.preprocessing.groups)
