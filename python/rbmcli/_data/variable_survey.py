"""Settles what each column is, from all the rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.block import Block
from rbmcli._data.doubtful_categories import doubt_about
from rbmcli._data.files.paths import natural_order
from rbmcli._data.lexicon import Lexicon, are_words
from rbmcli._data.variables import Category, Variable, Variables
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted, listed

MOST_CATEGORIES = 255
_FEW_NUMBERS = 10  # that `mixed` takes for categories, if they are whole
_MANY_COLUMNS = 20
_MOST_DOUBTS = 4
_LEAST_PIXEL_SCALE = 0.2  # of the median: a pixel that is flat in training may vary later
_CONSTANT_SCALE = 1e-3  # of the value


def decide_variables(
    blocks: Iterable[Block], units: str, of_images: bool, report: Reporter
) -> Variables:
    """The blocks are tables of one width."""
    survey = _Survey(units)
    for block in blocks:
        for piece in block.pieces():
            survey.add(piece)
    columns = [survey.variable(at) for at in range(len(survey.counts))]
    if of_images:
        scales = np.sqrt(survey.squares / survey.counts)
        least = _LEAST_PIXEL_SCALE * float(np.median(scales) or scales.mean() or 1)
        columns = [
            Variable("gaussian", (), column.mean, max(float(scale), least))
            for column, scale in zip(columns, scales, strict=True)
        ]
        return Variables(units, tuple(columns))
    variables = Variables(units, tuple(_shared(columns) if units == "categorical" else columns))
    survey.tell(variables, report)
    return variables


def _shared(columns: list[Variable]) -> list[Variable]:
    """Columns of one sort, such as genotypes, all get the categories that some of them lack."""
    fullest = max(columns, key=lambda column: len(column.values))
    is_usual = len(columns) >= _MANY_COLUMNS or 2 * columns.count(fullest) > len(columns)
    if is_usual and all(set(column.values) <= set(fullest.values) for column in columns):
        return [fullest] * len(columns)
    return columns


class _Survey:
    def __init__(self, units: str) -> None:
        self._units, self._lexicon = units, Lexicon()
        self._first: Block | None = None
        self._rows = 0
        self._word_blocks: dict[int, Block] = {}  # where each column first has a word
        # Each of these has an entry for each column. The moments are of its numbers.
        self.counts = self._means = self.squares = np.zeros(0)
        self._lowest = self._highest = np.zeros(0)
        self._distinct = np.zeros((0, 0))  # its lowest values, and then NaN

    def add(self, block: Block) -> None:
        values = block.values.astype(np.float64)
        self._rows += len(values)
        if (
            block.values.dtype.kind == "f"
            and block.values.itemsize < 8
            and self._units == "categorical"
        ):
            values = block.values.astype(str).astype(np.float64)  # so that float32 0.1 is 0.1
        if self._first is None:
            self._first, width = block.part(0, 1), values.shape[1]
            self.counts = self._means = self.squares = np.zeros(width)
            self._lowest = self._highest = np.full(width, np.nan)
            self._distinct = np.zeros((0, width))
        if block.lexicon is not None:
            values = self._lexicon.adopted(values, block.lexicon.words)
        words = are_words(values)
        for at in np.flatnonzero(words.any(axis=0)).tolist():
            if at not in self._word_blocks:
                self._word_blocks[at] = block.part(int(words[:, at].argmax()), 1)
        if self._units != "gaussian":
            self._add_distinct(values)
        self._add_moments(np.where(words, np.nan, values))

    def _add_distinct(self, values: NDArray[Any]) -> None:
        ordered = np.sort(np.vstack([self._distinct, values]), axis=0)
        ordered[1:][ordered[1:] == ordered[:-1]] = np.nan
        most = min(int((~np.isnan(ordered)).sum(axis=0).max()), MOST_CATEGORIES + 1)
        self._distinct = np.sort(ordered, axis=0)[:most]

    def _add_moments(self, numbers: NDArray[Any]) -> None:
        """As Chan, Golub and LeVeque (1979) merge them."""
        counts = (~np.isnan(numbers)).sum(axis=0)
        with np.errstate(over="ignore", invalid="ignore"):
            means = np.nansum(numbers, axis=0) / np.maximum(counts, 1)
            gaps, share = means - self._means, counts / np.maximum(self.counts + counts, 1)
            squares = np.nansum((numbers - means) ** 2, axis=0)
            self.squares = self.squares + squares + gaps * (gaps * self.counts * share)
        self._means, self.counts = self._means + gaps * share, self.counts + counts
        self._lowest = np.fmin(self._lowest, np.fmin.reduce(numbers))
        self._highest = np.fmax(self._highest, np.fmax.reduce(numbers))

    def variable(self, at: int) -> Variable:
        found = self._distinct[:, at]
        values = [self._lexicon.meaning(value) for value in found[~np.isnan(found)].tolist()]
        numbers = [int(v) if v % 1 == 0 else v for v in values if not isinstance(v, str)]
        words = sorted((v for v in values if isinstance(v, str)), key=natural_order)
        if not self.counts[at] and not words:
            raise self._error(at, "has only missing cells. Leave it out with --columns.")
        if self._units == "gaussian":
            return self._gaussian(at)
        categories: tuple[Category, ...] = (*numbers, *words)
        if self._units == "mixed":
            if len(categories) == 2 or set(categories) in ({0}, {1}):
                return Variable("binary", categories if len(categories) == 2 else (0, 1))
            is_few = len(numbers) <= min(_FEW_NUMBERS, self.counts[at] / 2)
            if not words and not (is_few and all(isinstance(n, int) for n in numbers)):
                return self._gaussian(at)
            if len(numbers) > _FEW_NUMBERS and not all(map(str.isdecimal, words)):
                block = self._word_blocks[at]
                raise block.bad_cell(
                    (np.arange(len(self.counts)) == at)[None],
                    "the rest of its column is measurements. A missing cell is empty, ? or NA.",
                )
        if len(categories) > MOST_CATEGORIES:
            remedy = "give --units gaussian or mixed"
            remedy = "leave it out with --columns or --id-columns" if words else remedy
            raise self._error(
                at,
                f"has over {MOST_CATEGORIES} different values, the limit for categories: {remedy}.",
            )
        return Variable("categorical", categories)

    def _gaussian(self, at: int) -> Variable:
        mean, scale = float(self._means[at]), float(np.sqrt(self.squares[at] / self.counts[at]))
        if self._lowest[at] == self._highest[at]:
            mean = float(self._lowest[at])
            scale = _CONSTANT_SCALE * (abs(mean) or 1)
        if not 0 < scale < np.inf:
            raise self._error(at, "has values too large or too small to compute with. Scale them.")
        return Variable("gaussian", (), mean, scale)

    def tell(self, variables: Variables, report: Reporter) -> None:
        report.note(f"columns: {variables.counts()}")
        names: dict[str, list[str]] = {}
        doubts = []
        for at, column in enumerate(variables.columns):
            size = f" with {len(column.values)} values" * (column.kind == "categorical")
            names.setdefault(column.kind, []).append(self._name(at) + size)
            if (doubt := doubt_about(column.values, self._rows)) is not None:
                doubts.append(f"{self._name(at)} {doubt}")
        for doubt in doubts[:_MOST_DOUBTS]:
            report.warn(doubt)
        if more := len(doubts[_MOST_DOUBTS:]):
            report.warn(f"{counted(more, 'more column')} also had doubtful categories.")
        for kind in names if self._units == "mixed" else ():
            report.note(f"{kind.replace('gauss', 'Gauss')}: {listed(names[kind], 12)}")
        flat = [at for at in variables.measured if self._lowest[at] == self._highest[at]]
        if flat:
            report.warn(
                f"{counted(len(flat), 'Gaussian column')} with one value, which makes a likelihood "
                f"arbitrary: {listed([self._name(at) for at in flat])}"
            )

    def _name(self, at: int) -> str:
        assert self._first is not None
        return self._first.column_name(at)

    def _error(self, at: int, problem: str) -> RbmError:
        assert self._first is not None
        return RbmError(f"{self._first.source}, {self._name(at)}: {problem}")
