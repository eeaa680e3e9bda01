"""NumPy's .npy: one row, a table, or images. Nothing is unpickled."""

import io
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content
from rbmcli._data.readers import arrays
from rbmcli._data.reading import Reading
from rbmcli._system.errors import RbmError

_LONGEST_HEADER = 10_000
# An array stored column by column costs a read for each column, so it is taken in long stretches.
_STRETCH_ROWS = 1024
_STRETCH_BYTES = 1 << 28


def recognises(head: bytes) -> bool:
    return head.startswith(npy_format.MAGIC_PREFIX)


def read(content: Content, reading: Reading) -> Iterator[Block]:
    """Several arrays may follow each other, as `cat` or repeated `numpy.save` leaves them."""
    rows = 0
    while first_byte := content.read(1):
        content.put_back(first_byte)
        shape, by_column, dtype = header(content)
        if by_column and len(shape) > 1:
            blocks = _by_column(content, shape, dtype, reading)
        else:
            take = arrays.following_rows(content, shape, dtype)
            blocks = arrays.blocks(content, shape, dtype, take, reading)
        for block in blocks:
            yield replace(block, numbers=block.numbers + rows)
        rows += shape[0] if len(shape) > 1 else 1
        content.remarks[:] = dict.fromkeys(content.remarks)


def header(content: Content) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether it is stored column by column, and the type."""
    try:
        first_version = npy_format.read_magic(io.BytesIO(content.read(8))) == (1, 0)
        length = content.read(2 if first_version else 4)
        text = content.read(min(int.from_bytes(length, "little"), _LONGEST_HEADER))
        parse = (
            npy_format.read_array_header_1_0 if first_version else npy_format.read_array_header_2_0
        )
        with warnings.catch_warnings(action="ignore"):  # of headers that Python 2 wrote
            return parse(io.BytesIO(length + text))
    except RbmError:
        raise
    except Exception as error:  # the header is Python source, and fails in as many ways
        raise RbmError(f"{content.name}: cannot read the array: {str(error)[:100]}.") from error


def _by_column(
    content: Content, shape: tuple[int, ...], dtype: np.dtype[Any], reading: Reading
) -> Iterator[Block]:
    arrays.check(content.name, shape, dtype)
    width, item = math.prod(shape[1:]), dtype.itemsize
    if (read_at := content.take_stretch(shape[0] * width * item)) is None:
        raise arrays.cut_short(content, shape)

    def take(first: int, count: int) -> NDArray[Any]:
        if count == shape[0]:
            data = read_at(0, count * width * item)
        else:
            starts = range(first, width * shape[0], shape[0])
            data = b"".join(read_at(start * item, count * item) for start in starts)
        return np.ascontiguousarray(np.ndarray((count, *shape[1:]), dtype, data, order="F"))

    least_rows = max(1, min(_STRETCH_ROWS, _STRETCH_BYTES // (width * item)))
    return arrays.blocks(content, shape, dtype, take, reading, least_rows)
