"""The classes that a run learns, from the labels of its rows."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbmcli._data.labels import classes as names
from rbmcli._data.row_set import RowSet
from rbmcli._library.model import Labels
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted, listed

_MOST_CLASSES = 10_000
_FEW_HELD_OUT = 50


def settle_classes(
    labels: Sequence[str], known: tuple[str, ...], source: str, report: Reporter
) -> tuple[str, ...]:
    """`known` are those of a model that the run goes on from, and stay if they cover the labels."""
    counts = Counter(filter(None, labels))
    found = names.in_order(counts)
    if not found:
        raise RbmError(f"{source}: gives no row a label, but two classes at least are needed.")
    if len(found) == 1:
        raise RbmError(
            f"{source}: gives only one class, {found[0]!r}, but two at least are needed."
        )
    if len(found) > _MOST_CLASSES:
        raise RbmError(
            f"{source}: gives {len(found):,} classes, but the limit is {_MOST_CLASSES:,}. They may "
            f"be names or measurements: {listed(found)}"
        )
    without = len(labels) - counts.total()
    report.note(
        f"{len(found):,} classes: {listed(found, 10)}"
        + (f"; {counted(without, 'row')} with no label" if without else "")
    )
    if 2 * len(found) > len(labels) > 20:
        report.warn(f"{source}: gives most rows a class of their own. Are those labels?")
    if len(found) > 2 and 2 * counts["-1"] > counts.total():
        report.warn("-1 is a class like any other. For a row with no label, write NA or nothing.")
    if alike := [
        name for name, n in Counter(map(str.casefold, found)).items() if n > 1 < len(name)
    ]:
        report.warn(f"classes that differ only in case are kept apart: {listed(alike)}")
    return known if set(found) <= set(known) else found


def with_labels(
    rows: RowSet, labels: Sequence[str], classes: tuple[str, ...], report: Reporter
) -> RowSet:
    """Only held-out rows can have other labels than the classes."""
    if unknown := names.in_order(set(labels) - set(classes)):
        report.warn(
            f"held-out rows of a class with no training row are not scored: {listed(unknown)}"
        )
        labels = ["" if label in unknown else label for label in labels]
    return replace(rows, labels=names.numbered(labels, classes))


def record(
    classes: tuple[str, ...], rows: RowSet, valid: RowSet | None, report: Reporter
) -> Labels:
    """Also checks what a split has left."""
    if len(np.unique(rows.labelled().own_labels())) < 2:
        raise RbmError("--valid-fraction leaves too few labels to train on: under two classes.")
    if valid is not None and 0 < len(valid.labelled()) < _FEW_HELD_OUT:
        report.warn(
            f"only {counted(len(valid.labelled()), 'held-out row')} with a label will choose the "
            "model, which is then mostly chance."
        )
    digest = hashlib.sha256()
    for part in (rows, valid):
        if part is not None and part.labels is not None:
            digest.update(part.own_labels().astype("<i4").data)
    return Labels(classes, len(rows.labelled()), f"sha256:{digest.hexdigest()}")
