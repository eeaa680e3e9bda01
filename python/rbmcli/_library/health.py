"""Checks on a run, so that a model that has gone wrong is not handed over in silence."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rbmcli._data.row_set import RowSet, unpacked
from rbmcli._library.classifying import Classifier
from rbmcli._library.model import Model
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.tensor_file import LARGEST_BYTES, Tensors
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.resources import memory_limit

_CHECKED_ROWS = 500
_CHECKED_LABELS = 2000


class Errors(NamedTuple):
    """The mean difference between training rows and their likelier values after one pass up and
    down the first machine, and the same for a guess from the base rates alone."""

    reconstruction_error: float
    base_rate_error: float


def check_size(layers: tuple[int, ...], of_images: bool, copies: int) -> None:
    """Fine-tuning adds so many `copies` of the weights."""
    weights = sum(visible * hidden for visible, hidden in pairwise(layers))
    # In training a weight has 4 bytes of its own, 4 of its mean square and up to 8 of roundings.
    # A checkpoint takes 8 more as it is written.
    needed, memory = 24 * weights * (1 + copies), memory_limit()
    if needed > memory or 4 * (1 + copies) * (weights + 3 * sum(layers)) > LARGEST_BYTES:
        problem = f"makes a model of over {LARGEST_BYTES >> 30} GiB, which is the limit"
        if needed > memory:
            problem = (
                f"needs about {needed / 1e9:,.1f} GB, but may use {memory / 1e9:,.1f} GB of memory"
            )
        smaller = ", or smaller images as with --size 64x64" if of_images else ""
        raise RbmError(
            f"training {'-'.join(map(str, layers))} {problem}. Ask for fewer units{smaller}."
        )


def check_chains(arrays: Tensors, layer: int, inputs: int, label: str, report: Reporter) -> None:
    """Warns if the chains' means are five standard errors from the data's, in root mean square."""
    rates = arrays[f"layers.{layer}.base_rates"][:inputs]
    chains = unpacked(arrays["chains"], len(rates))
    means = chains.mean(axis=0)
    # One chain more or less is never significant, however rare the unit.
    variances = rates * (1 - rates) / len(chains) + 1 / len(chains) ** 2
    if (real := arrays.get("chains.real", np.empty(0))).size:
        means[-real.shape[1] :], variances[-real.shape[1] :] = real.mean(axis=0), 1 / len(chains)
    if ((means - rates) ** 2 / variances).mean() > 5**2:
        report.warn(
            f"{label}: its chains do not look like its data. The rows may fall into separate "
            "kinds that Gibbs sampling cannot cross; try --method tempering, or another --lr."
        )


def check_model(model: Model, data: RowSet, run: Run) -> Errors:
    rows = data.spread(_CHECKED_ROWS).patched().levels()
    passed = core.Stack(model.up_to(1)).up_and_down(rows, run.threads)
    error, base_error = (
        data.groups.error(rows, guess)
        for guess in (passed, model.tensors["layers.0.base_rates"][None, : data.width])
    )
    result = (
        f"gets {error:.1%} of the training values wrong (a guess from base rates: {base_error:.1%})"
    )
    if data.groups.gaussians:
        result = (
            f"is off by {error:.2f} deviations in a cell (a guess from the means: {base_error:.2f})"
        )
    run.report.note(f"one pass up and down the first machine {result}")
    if error > 1.1 * base_error + 0.01:
        run.report.warn(
            "the model does worse than a guess from base rates. Try another --lr, or more --epochs."
        )
    if len(data) > 1 and data.all_alike():
        run.report.warn("all the rows are the same. If they should not be, try another --binarize.")
    if model.classes:
        _check_classifier(model, data.labelled().spread(_CHECKED_LABELS).patched(), run)
    return Errors(error, base_error)


def _check_classifier(model: Model, rows: RowSet, run: Run) -> None:
    error = Classifier(model.machines, model.tensors, run).error_rate(rows)
    guessing = 1 - np.bincount(rows.own_labels()).max() / len(rows)
    run.report.note(
        f"it gives {error:.1%} of the labelled training rows the wrong class (always the "
        f"commonest: {guessing:.1%})"
    )
    if error >= guessing > 0:
        run.report.warn(
            "the model tells the classes apart no better than a guess. Check that the labels are "
            "in the rows' order, and try more --epochs or another --binarize."
        )
