"""A sampler's exact transition matrix over the joint states of a tiny machine.

State n has site i on where bit i of n is set, and the visible sites come first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbmcli._library.mixing import Doubles
from rbmcli._parameters.machine import Machine

MOST_SITES = 12
SAMPLERS = ("gibbs", "random-scan")


@dataclass(frozen=True)
class Transitions:
    matrix: Doubles  # from a row's state to a column's: one sweep, or one single-site update
    spectral_gap: float  # of that matrix
    detailed_balance_error: float


def exact_transitions(
    machine: Machine, sampler: str, temperature: float, site_weights: Sequence[float]
) -> Transitions:
    weights, visible_bias, hidden_bias = (part.astype(float) / temperature for part in machine[:3])
    visible, hidden = _states(len(visible_bias)), _states(len(hidden_bias))
    # As (hidden, visible), which flattens into the order of the states.
    logs = hidden @ weights.T @ visible.T + (hidden @ hidden_bias)[:, None] + visible @ visible_bias
    if sampler == "gibbs":
        matrix, second = _sweep(logs)
    else:
        matrix, second = _single_site(logs.ravel(), np.divide(site_weights, sum(site_weights)))
    flows = _normalised(logs.ravel(), 0)[:, None] * matrix
    return Transitions(matrix, max(1 - second, 0), float(np.abs(flows - flows.T).max()))


def _sweep(logs: Doubles) -> tuple[Doubles, float]:
    """The matrix, and its second eigenvalue."""
    up, down = _normalised(logs, 0), _normalised(logs, 1)
    # From visible state v to the joint state (h', v'), whatever the hidden state was.
    from_visible = (up.T[:, :, None] * down).reshape(logs.shape[1], -1)
    # Its eigenvalues other than 0 are the squared singular values of P(v, h) / sqrt(P(v) P(h)).
    second = np.linalg.svd(np.sqrt(up * down), compute_uv=False)[1] ** 2
    return np.tile(from_visible, (logs.shape[0], 1)), float(second)


def _single_site(logs: Doubles, chances: Doubles) -> tuple[Doubles, float]:
    """The matrix, and its second eigenvalue."""
    states = np.arange(len(logs))
    matrix = np.zeros((len(logs), len(logs)))
    for site, chance in enumerate(chances):
        flipped = states ^ (1 << site)
        stay, move = _normalised(np.array([logs, logs[flipped]]), 0)
        matrix[states, states] += chance * stay
        matrix[states, flipped] = chance * move
    # Under detailed balance this symmetric matrix has the same eigenvalues, and none is negative.
    return matrix, float(np.linalg.eigvalsh(np.sqrt(matrix * matrix.T))[-2])


def _states(units: int) -> Doubles:
    return ((np.arange(2**units)[:, None] >> np.arange(units)) & 1).astype(float)


def _normalised(logs: Doubles, axis: int) -> Doubles:
    values: Doubles = np.exp(logs - logs.max(axis=axis, keepdims=True))
    return np.asarray(values / values.sum(axis=axis, keepdims=True))
