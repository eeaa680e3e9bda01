"""SciPy's sparse matrices, from .npz and MATLAB files. Only a few rows are dense at a time."""

from collections.abc import Iterator
from typing import Any

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content
from rbmcli._data.readers import arrays
from rbmcli._data.reading import Reading


def read_npz(content: Content, reading: Reading) -> Iterator[Block]:
    scipy_sparse = arrays.library("scipy.sparse", "matlab", content)
    with content.naming_failures():
        matrix = scipy_sparse.load_npz(content.seekable())  # it refuses pickles
    return blocks(content, matrix, reading)


def blocks(content: Content, matrix: Any, reading: Reading) -> Iterator[Block]:
    with content.naming_failures():
        if hasattr(matrix, "check_format"):
            matrix.check_format()  # SciPy's kernels trust the indices
        rows = matrix.tocsr()
    return arrays.blocks(
        content,
        rows.shape,
        rows.dtype,
        lambda first, count: rows[first : first + count].toarray(),
        reading,
    )
