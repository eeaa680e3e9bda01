"""Rows of categories that are nearly the same: their shared weights, and a split that keeps them
together. Related sequences are not independent samples (Weigt and others 2009)."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.row_set import RowSet
from rbmcli._data.variable_survey import MOST_CATEGORIES
from rbmcli._library.pacing import Pacer
from rbmcli._library.requests import DEFAULT_IDENTITY
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._system.errors import UsageError

_QUERIES_AT_ONCE = 256


def settle_identity(asked: float | None, preprocessing: Preprocessing) -> float | None:
    """From --reweight, where 0 is none."""
    if asked is None:
        return DEFAULT_IDENTITY if preprocessing.alphabet else None
    if asked and (preprocessing.groups.gaussians or preprocessing.binarization.keeps_levels):
        raise UsageError("--reweight counts equal cells, so it is for states and categories.")
    return asked or None


def weighted(rows: RowSet, identity: float | None, run: Run) -> RowSet:
    """Each row's weight is 1 over the number of rows that are like it, itself included."""
    if identity is None:
        return rows
    search = _search(rows, identity, run)
    counts: list[int] = []
    with run.report.progress("weighting", len(rows), "rows") as advance:
        for done in Pacer().run(len(rows), lambda n: counts.extend(search.counts(len(counts), n))):
            advance(done)
    weights = np.ones(len(rows.stored), np.float32)
    weights[slice(None) if rows.chosen is None else rows.chosen] /= np.array(counts, np.float32)
    return replace(rows, weights=weights)


def whole_clusters(
    rows: RowSet, identity: float, order: NDArray[np.intp], most: int, run: Run
) -> NDArray[np.bool_]:
    """Marks up to `most` rows, none of which is like any of the others. The cluster of each row in
    `order` is taken if there is room for it."""
    search = _search(rows, identity, run)
    seen, taken = np.zeros(len(rows), bool), np.zeros(len(rows), bool)
    for first in order.tolist():
        if most == 0:
            break
        if seen[first]:
            continue
        cluster, searched, seen[first] = [first], 0, True
        while queries := cluster[searched : searched + _QUERIES_AT_ONCE]:
            run.ranks.check()
            searched += len(queries)
            found = np.array(search.similar_to(queries))
            cluster += found[~seen[found]].tolist()
            seen[found] = True
        if len(cluster) <= most:
            taken[cluster] = True
            most -= len(cluster)
    return taken


def _search(rows: RowSet, identity: float, run: Run) -> "core.SimilarRows":
    """Rows are alike if more than this share of their cells are equal, or all are."""
    groups = rows.groups
    codes = [
        np.where(
            np.isnan(piece[:, groups.starts]), MOST_CATEGORIES, groups.likeliest(piece)
        ).astype(np.uint8)
        for piece in rows.pieces()
    ]
    least = min(math.floor(round(identity * groups.cells, 9)) + 1, groups.cells)
    return core.SimilarRows(np.ascontiguousarray(np.concatenate(codes)), least, run.threads)
