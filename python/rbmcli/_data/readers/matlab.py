"""MATLAB's .mat: through SciPy up to version 7, and as HDF5 from 7.3."""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content
from rbmcli._data.readers import arrays, hdf5, sparse
from rbmcli._data.reading import Reading
from rbmcli._system.errors import RbmError

_NOT_NUMBERS = {"cell", "char", "function", "object", "opaque", "unknown"}


def recognises(head: bytes) -> bool:
    return head.startswith(b"MATLAB ") and head[126:128] in (b"IM", b"MI") and b"\0" in head


def read(content: Content, part: str | None, reading: Reading) -> Iterator[Block]:
    if hdf5.recognises(content.head):
        yield from _read_as_hdf5(content, part, reading)
        return
    scipy_io = arrays.library("scipy.io", "matlab", content)
    with content.naming_failures(), warnings.catch_warnings(action="ignore"):
        variables = scipy_io.whosmat(content.seekable())
        shapes = {name: shape for name, shape, kind in variables if kind not in _NOT_NUMBERS}
        name = arrays.choose(content, shapes, part)
        kind = next(kind for other, _, kind in variables if other == name)
        if kind == "struct":
            raise RbmError(f"{content.name}: is a struct. Save its fields by `save -struct`.")
        if kind != "sparse":
            content.check_claim(math.prod(shapes[name]))
        array = scipy_io.loadmat(content.seekable(), variable_names=[name])[name]
    if not isinstance(array, np.ndarray):
        yield from sparse.blocks(content, array, reading)
        return
    rows = array.transpose(_rows_first(array.shape, content))
    yield from arrays.blocks(
        content,
        rows.shape,
        rows.dtype,
        lambda first, count: np.ascontiguousarray(rows[first : first + count]),
        reading,
    )


def _read_as_hdf5(content: Content, part: str | None, reading: Reading) -> Iterator[Block]:
    """MATLAB stores the axes in reverse."""
    with hdf5.datasets(content) as found:
        shapes = {
            name: dataset.shape[::-1]
            for name, dataset in found.items()
            if not name.startswith("#") and dataset.attrs.get("MATLAB_class") != b"char"
        }
        name = arrays.choose(content, shapes, part)
        axes = [len(shapes[name]) - 1 - axis for axis in _rows_first(shapes[name], content)]
        yield from hdf5.blocks(content, found[name], axes, reading)


def _rows_first(shape: Sequence[int], content: Content) -> list[int]:
    """MATLAB's habit is (height, width, images), with any colour channels before the images."""
    axes = list(range(len(shape)))
    square_stack = len(shape) == 3 and shape[0] == shape[1] != shape[2]
    if square_stack or (len(shape) == 4 and shape[2] in (1, 3) and shape[3] > 4):
        content.remarks.append("images along the last axis")
        return [axes[-1], *axes[:-1]]
    return axes
