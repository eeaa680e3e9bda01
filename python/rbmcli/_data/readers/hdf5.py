"""HDF5, through h5py."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content
from rbmcli._data.readers import arrays
from rbmcli._data.reading import Reading

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MOST_CHUNK_VALUES = 1 << 26


def recognises(head: bytes) -> bool:
    return _SIGNATURE in (head[:8], head[512:520])


def read(content: Content, part: str | None, reading: Reading) -> Iterator[Block]:
    with datasets(content) as found:
        shapes = {name: dataset.shape for name, dataset in found.items()}
        dataset = found[arrays.choose(content, shapes, part and part.lstrip("/"))]
        yield from blocks(content, dataset, list(range(dataset.ndim)), reading)


@contextmanager
def datasets(content: Content) -> Iterator[dict[str, Any]]:
    """Those that hold numbers. Links to other files are not followed."""
    h5py = arrays.library("h5py", "hdf5", content)
    found = {}

    def add(name: str, item: Any) -> None:
        of_numbers = isinstance(item, h5py.Dataset) and item.shape and item.dtype.kind in "biuf"
        if of_numbers and not item.is_virtual and not item.external:
            found[name] = item

    with content.naming_failures():
        file = h5py.File(content.seekable(), "r")
    with file:
        with content.naming_failures():
            file.visititems(add)
        yield found


def blocks(content: Content, dataset: Any, axes: list[int], reading: Reading) -> Iterator[Block]:
    """The dataset with its axes in this order."""
    shape = [dataset.shape[axis] for axis in axes]
    content.check_claim(math.prod(shape))  # a byte for each value: wide types are mostly zeros

    def take(first: int, count: int) -> NDArray[Any]:
        with content.naming_failures():
            values = dataset[(slice(None),) * axes[0] + (slice(first, first + count),)]
        return np.ascontiguousarray(values.transpose(axes))

    # A chunk is unpacked whole at each read that touches it.
    least_rows = dataset.chunks[axes[0]] if dataset.chunks else 1
    least_rows = max(1, min(least_rows, _MOST_CHUNK_VALUES // max(math.prod(shape[1:]), 1)))
    return arrays.blocks(content, shape, dataset.dtype, take, reading, least_rows)
