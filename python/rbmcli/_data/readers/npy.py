"""NumPy's .npy: one row, a table, or images. Nothing is unpickled."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.block import Block, from_array
from rbmcli._data.grey import luminance
from rbmcli._system.errors import RbmError

EXTENSIONS = frozenset({".npy"})


def read(stream: BinaryIO, name: str) -> Iterator[Block] | None:
    magic = np.lib.format.MAGIC_PREFIX
    return _arrays(stream, name) if stream.read(len(magic)) == magic else None


def _arrays(stream: BinaryIO, name: str) -> Iterator[Block]:
    """Several arrays may follow each other, as `cat` or repeated `numpy.save` leaves them."""
    end = stream.seek(0, 2)
    stream.seek(0)
    rows = 0
    while stream.tell() < end:
        try:
            array = np.lib.format.read_array(stream, allow_pickle=False)
        except OSError:
            raise
        except Exception as error:  # the header is Python source, and fails in as many ways
            pickled = "allow_pickle" in str(error)
            reason = "it holds Python objects, not numbers" if pickled else str(error)
            raise RbmError(f"{name}: cannot read the array: {reason}.") from error
        block = _block(array, name)
        yield replace(block, first_row=rows)
        rows += len(block)


def _block(array: NDArray[Any], name: str) -> Block:
    if array.dtype.kind not in "biuf":
        raise RbmError(
            f"{name}: holds values of type {array.dtype}, but rows must be real numbers."
        )
    if array.size == 0:
        raise RbmError(f"{name}: is empty: its shape is {array.shape}.")
    if array.ndim in (1, 2, 3):
        return from_array(name, np.atleast_2d(array))
    if array.ndim == 4 and min(array.shape[1], array.shape[3]) <= 4:
        channels = array if array.shape[3] <= 4 else np.moveaxis(array, 1, 3)
        if channels.shape[3] == 1:
            return from_array(name, channels[..., 0])
        block = from_array(name, channels.reshape(*channels.shape[:2], -1))
        return replace(block, values=luminance(channels, block.black_and_white[1]))
    raise RbmError(
        f"{name}: has shape {array.shape}, but an array must be (rows, columns) or "
        "(images, height, width), with up to four colour channels first or last."
    )
