"""Applies a preprocessing: blocks in the file's units become rows of visible units."""

from collections.abc import Iterable, Iterator

from rbmcli._data.block import Block
from rbmcli._data.converting.binary import BinaryConverter
from rbmcli._data.converting.rows import Rows
from rbmcli._data.converting.variables import VariableConverter
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._system.reporter import Reporter

__all__ = ["Rows", "to_rows"]


def to_rows(
    blocks: Iterable[Block], preprocessing: Preprocessing, report: Reporter, from_model: bool
) -> Iterator[Rows]:
    """With `from_model`, the rows may be what `rbm binarize` made by the same settings."""
    if (variables := preprocessing.variables) is not None:
        return VariableConverter(preprocessing, report).rows(blocks, variables)
    return BinaryConverter(preprocessing, report, from_model).rows(blocks)
