"""What the formats of arrays share: shapes and types, the choice among several, and blocks."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data import limits
from rbmcli._data.block import PIECE_VALUES, Block
from rbmcli._data.choosing import choose_columns
from rbmcli._data.files.content import Content, NotData
from rbmcli._data.reading import Reading
from rbmcli._system import extras, standard_input
from rbmcli._system.errors import RbmError
from rbmcli._system.text import listed

# take(first, count) gives those entries of an array's first axis. They are asked for in order.
Take = Callable[[int, int], NDArray[Any]]


def blocks(
    content: Content,
    shape: Sequence[int],
    dtype: np.dtype[Any],
    take: Take,
    reading: Reading,
    least_rows: int = 1,
    header: Sequence[str] = (),
) -> Iterator[Block]:
    """An array of one axis is one row. `least_rows` is how many are worth taking at once."""
    check(content.name, tuple(shape), dtype)
    rows, row_shape = (1, tuple(shape)) if len(shape) == 1 else (shape[0], tuple(shape[1:]))
    columns = None
    if len(row_shape) == 1:
        if shape[-1] > limits.ROW_CELLS and (reading.request.columns or reading.request.id_columns):
            raise RbmError(
                f"{content.name}: has {shape[-1]:,} columns, but the limit for choosing among them "
                f"is {limits.ROW_CELLS:,}."
            )
        columns = choose_columns(
            shape[-1], header, reading.request.id_columns or 0, content, reading
        )
    fitting = max(1, PIECE_VALUES // math.prod(row_shape))
    step = -(-fitting // least_rows) * least_rows
    for first in range(0, rows, step):
        count = min(step, rows - first)
        values = take(0, shape[0])[None] if len(shape) == 1 else take(first, count)
        names, labels = [], []
        if columns is not None and not columns.is_plain:
            cells = values[:, columns.identifiers].tolist() if columns.identifiers else []
            names = [" ".join(str(cell).removesuffix(".0") for cell in row) for row in cells]
            labels = [] if columns.label is None else list(map(str, values[:, columns.label]))
            values = values[:, columns.values]
        if values.ndim == 4:
            values = values if values.shape[3] <= 4 else np.moveaxis(values, 1, 3)
            values = values[..., 0] if values.shape[3] == 1 else values
        numbers = np.arange(first + 1, first + count + 1)
        yield Block(content.name, values, numbers, names=names, labels=labels, columns=columns)


def following_rows(content: Content, shape: Sequence[int], dtype: np.dtype[Any]) -> Take:
    """For an array whose rows come next in the content."""

    def take(first: int, count: int) -> NDArray[Any]:
        size = math.prod(shape[1:]) * dtype.itemsize
        if len(data := content.read(count * size)) < count * size:
            raise cut_short(content, shape)
        return np.frombuffer(data, dtype).reshape(count, *shape[1:])

    return take


def cut_short(content: Content, shape: Sequence[int]) -> RbmError:
    return RbmError(f"{content.name}: is cut short: it ends within its array of {tuple(shape)}.")


def choose(content: Content, shapes: Mapping[str, Sequence[int]], part: str | None) -> str:
    """The name that `file:name` gives, or the only one. The content takes on that name."""
    if not shapes:
        raise NotData(f"{content.name}: holds no array of numbers.")
    by_size = sorted(shapes, key=lambda name: -math.prod(shapes[name]))
    choices = listed([f"{name} ({'x'.join(map(str, shapes[name]))})" for name in by_size], 12)
    if part is None and len(shapes) > 1:
        path = "/dev/stdin" if content.name == standard_input.NAME else content.name
        raise RbmError(
            f"{content.name}: holds several arrays: {choices}. Choose one, as in "
            f"{path}:{by_size[0]}."
        )
    if part is None:
        return by_size[0]
    if part not in shapes:
        raise RbmError(f"{content.name}: has no array of numbers named {part!r}. It has {choices}.")
    content.name = f"{content.name}:{part}"
    return part


def library(module: str, extra: str, content: Content) -> ModuleType:
    """A module that an extra provides."""
    return extras.library(module, extra, f"{content.name}: reading it")


def check(name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.hasobject:
        raise RbmError(f"{name}: cannot read the array: it holds Python objects, not numbers.")
    if dtype.kind not in "biuf":
        raise RbmError(f"{name}: holds values of type {dtype}, but rows must be real numbers.")
    if min(shape, default=1) <= 0:
        raise RbmError(f"{name}: is empty: its shape is {shape}.")
    if not (1 <= len(shape) <= 3 or (len(shape) == 4 and min(shape[1], shape[3]) <= 4)):
        raise RbmError(
            f"{name}: has shape {shape}, but an array must be (rows, columns) or "
            "(images, height, width), with up to four colour channels first or last."
        )
    if (size := math.prod(shape[1:] or shape)) > limits.IMAGE_PIXELS:
        raise RbmError(
            f"{name}: has rows of {size:,} values, but the limit is {limits.IMAGE_PIXELS:,}."
        )
