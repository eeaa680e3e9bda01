"""IDX, the format of MNIST: a type, big-endian sizes, and the values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content, NotData
from rbmcli._data.readers import arrays
from rbmcli._data.reading import Reading
from rbmcli._system.errors import RbmError

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def recognises(head: bytes) -> bool:
    return len(head) > 3 and head[:2] == b"\0\0" and head[2] in _TYPES and 1 <= head[3] <= 4


def header(content: Content) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """As npy.header gives it."""
    magic = content.read(4)
    if not recognises(magic) or len(sizes := content.read(4 * magic[3])) < 4 * magic[3]:
        raise RbmError(f"{content.name}: is damaged, or is not an IDX file.")
    return tuple(np.frombuffer(sizes, ">u4").tolist()), False, np.dtype(_TYPES[magic[2]])


def read(content: Content, reading: Reading) -> Iterator[Block]:
    shape, _, dtype = header(content)
    if len(shape) == 1:
        raise NotData(
            f"{content.name}: holds labels, not rows. Give the file of images. See --labels."
        )
    take = arrays.following_rows(content, shape, dtype)
    yield from arrays.blocks(content, shape, dtype, take, reading)
    if content.read(1):
        raise RbmError(f"{content.name}: goes on after its array of {tuple(shape)}.")
