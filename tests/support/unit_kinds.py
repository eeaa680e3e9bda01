"""Small machines with categorical and Gaussian units, in plain NumPy: more expected values."""

import itertools
import json
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.special import expit, logsumexp, softmax

from rbmcli._parameters.machine import Machine
from support import exact

# Binary units, the categories of each site, and Gaussian units.
SHAPES = {"categorical": (0, (3, 4, 2), 0), "gaussian": (0, (), 2), "mixed": (1, (3,), 1)}
_EDGES = np.array([-1.5, -0.5, 0, 0.5, 1.5])
_SPACING = 0.25


def random_machine(rng, kind, hidden=3, scale=0.7):
    binary, categories, gaussians = SHAPES[kind]
    parts = exact.random_machine(rng, binary + sum(categories) + gaussians, hidden, scale)
    precisions = rng.uniform(1, 3, gaussians).astype(np.float32)
    return Machine(*parts, categories=categories, precisions=precisions)


def saved(machine, path="tiny.json"):
    entries = machine.parts | {"categories": machine.categories, "precisions": machine.precisions}
    Path(path).write_text(
        json.dumps({k: np.asarray(v).tolist() for k, v in entries.items() if len(v)})
    )
    return path


def _sizes(machine):
    """Of each column that is not Gaussian."""
    binary = len(machine.visible_bias) - sum(machine.categories) - len(machine.precisions)
    return binary, [2] * binary + list(machine.categories)


def units(machine, cells):
    binary, sizes = _sizes(machine)
    sites = [np.eye(sizes[at])[cells[:, at].astype(int)] for at in range(binary, len(sizes))]
    return np.hstack([cells[:, :binary], *sites, cells[:, len(sizes) :]])


def random_cells(rng, machine, count):
    columns = [rng.integers(size, size=count) for size in _sizes(machine)[1]]
    return np.column_stack(columns + [rng.normal(size=count) for _ in machine.precisions])


def unnormalised(machine, cells):
    """log P(v) + log Z."""
    own = cells[:, len(_sizes(machine)[1]) :] ** 2 @ machine.precisions / 2
    return exact.unnormalised(machine[:3], units(machine, cells)) - own


def log_z(machine):
    """Summed over the visible layer. The trapezoid rule is exact to 1e-30 for such bell curves."""
    axes = [range(size) for size in _sizes(machine)[1]]
    axes += [np.arange(-9, 9, _SPACING)] * len(machine.precisions)
    cells = np.array(list(itertools.product(*axes)), float)
    return logsumexp(unnormalised(machine, cells)) + len(machine.precisions) * np.log(_SPACING)


def outcomes(machine, cells):
    """A number for each row, with each Gaussian value in one of six bins."""
    sizes = _sizes(machine)[1]
    places = np.hstack([cells[:, : len(sizes)], np.searchsorted(_EDGES, cells[:, len(sizes) :])])
    return np.ravel_multi_index(places.astype(int).T, sizes + [6] * len(machine.precisions))


def outcome_table(machine, temperature=1):
    """Their probabilities, with an axis for each column: a mixture over the hidden states."""
    binary, sizes = _sizes(machine)
    tables, logs = [], []
    for hidden in exact.all_states(len(machine.hidden_bias)):
        fields = (machine.weights @ hidden + machine.visible_bias) / temperature
        own, *sites, real = np.split(fields, binary + np.cumsum([0, *sizes[binary:]]))
        precisions = machine.precisions / temperature
        columns = [[1 - on, on] for on in expit(own)] + [softmax(site) for site in sites]
        for field, precision in zip(real, precisions, strict=True):
            below = stats.norm.cdf(_EDGES, field / precision, precision**-0.5)
            columns.append(np.diff(np.r_[0, below, 1]))
        table = np.ones(())
        for column in columns:
            table = np.multiply.outer(table, column)
        tables.append(table)
        summed_out = np.logaddexp(0, own).sum() + sum(map(logsumexp, sites))
        summed_out += (real**2 / precisions).sum() / 2
        logs.append(summed_out + hidden @ machine.hidden_bias / temperature)
    return np.tensordot(softmax(logs), tables, 1)
