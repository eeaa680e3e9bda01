"""How the classes that a model gave compare with the rows' own labels."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.labels.classes import NO_LABEL, Numbers
from rbmcli._library.report import Report
from rbmcli._system.text import counted, printable

_WIDEST_TABLE = 120  # characters
_MOST_PAIRS = 20
_LONGEST_NAME = 30


def report(truth: Numbers, found: Numbers, classes: Sequence[str], method: str) -> Report:
    """`classes` are the model's, and then any that only the labels have."""
    known = truth != NO_LABEL
    counts = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(counts, (truth[known], found[known]), 1)
    labelled = int(counts.sum())
    errors = labelled - int(counts.trace())
    rate = errors / labelled
    error = math.sqrt(rate * (1 - rate) / labelled)
    record = {
        "error_rate": rate,
        "standard_error": error,
        "errors": errors,
        "rows": len(truth),
        "labelled_rows": labelled,
        "method": method,
        "classes": list(classes),
        "confusion": counts.tolist(),
    }
    over = counted(labelled, "row" if known.all() else "labelled row")
    lines = {"error rate": f"{rate:.2%} +- {error:.2%}: {errors:,} of {over}", "by": method}
    names = [printable(name)[:_LONGEST_NAME] for name in classes]
    table = _table(counts, names)
    return Report(
        record, lines, table if len(table[-1]) <= _WIDEST_TABLE else _pairs(counts, names)
    )


def _table(counts: NDArray[np.int64], names: list[str]) -> list[str]:
    body = ([name, *map(str, row)] for name, row in zip(names, counts.tolist(), strict=True))
    return [
        "Each line is a label, and each column the class given:",
        *_aligned([["", *names], *body]),
    ]


def _pairs(counts: NDArray[np.int64], names: list[str]) -> list[str]:
    """For more classes than fit side by side."""
    wrong = np.where(np.eye(len(names), dtype=bool), 0, counts)
    order = np.argsort(-wrong, axis=None, kind="stable")[: min(_MOST_PAIRS, (wrong > 0).sum())]
    body = [
        [names[label], names[given], str(wrong[label, given]), str(counts[label].sum())]
        for label, given in zip(*np.unravel_index(order, wrong.shape), strict=True)
    ]
    title = "The commonest confusions; --json has the whole table:"
    return [title, *_aligned([["label", "given", "rows", "of"], *body])] if body else []


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, cells, widths)) for cells in rows]
