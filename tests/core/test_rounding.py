"""What rounding the weights to 16 bits does to the likelihood, by enumerating the hidden layer."""

import numpy as np
import pytest
from scipy.special import logsumexp

from rbmcli._native import core
from support import exact
from support.driving import machine_of, trainer


def mean_log_likelihood(machine, rows):
    weights, a, b = (part.astype(float) for part in machine)
    hidden = exact.all_states(len(b))
    log_z = logsumexp(hidden @ b + np.logaddexp(0, hidden @ weights.T + a).sum(axis=1))
    return (rows @ a + np.logaddexp(0, rows @ weights + b).sum(axis=1)).mean() - log_z


@pytest.mark.parametrize("visible", [16, 784])
def test_rounding_moves_a_trained_machines_likelihood_by_under_a_ten_thousandth(rng, seed, visible):
    causes = rng.random((2000, 6)) < 0.5
    rows = (
        rng.random((2000, visible)) < exact.down(exact.random_machine(rng, visible, 6, 0.5), causes)
    ).astype(np.uint8)
    run = trainer(rows, [10], "PCD", seed, updates=1000, k=5, batch=100)
    run.unsupervised_train(1000)
    weights, a, b = machine = machine_of(run)
    bits, step = core.Stack([machine]).rounding(1)
    assert bits == 16
    rounded = (np.rint(weights / step) * step, a, b)
    assert mean_log_likelihood(rounded, rows) == pytest.approx(
        mean_log_likelihood(machine, rows), rel=1e-4
    )
