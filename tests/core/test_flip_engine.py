"""Near temperature 0 a sweep is deterministic, so the kernels can be compared unit by unit."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbmcli._native import core
from support.driving import sampler
from support.statistics import assert_rates

pytestmark = pytest.mark.usefixtures("every_instruction_set")

SIZES = [
    (1, 1, 1),
    (7, 9, 3),
    (64, 64, 8),
    (63, 65, 129),
    (256, 257, 5),
    (257, 255, 260),
    (700, 531, 37),
]


@pytest.mark.parametrize(("visible", "hidden", "count"), SIZES)
@pytest.mark.parametrize(("temperature", "bits"), [(0.02, 16), (1e-7, 32)])
def test_sweeps_match_plain_matrix_products(rng, seed, visible, hidden, count, temperature, bits):
    # Whole weights and half-whole biases keep every field 25 temperatures from 0. Few enough of
    # the weights are set for 16 bits to do.
    weights = rng.choice([-1, 1], (visible, hidden)) * (
        (np.arange(visible)[:, None] - rng.permutation(hidden)) % (max(visible, hidden) // 5 + 1)
        == 0
    )
    a, b = (rng.choice([-0.5, 0.5], units) for units in (visible, hidden))
    if bits == 32:
        weights = rng.integers(-9, 10, (visible, hidden)) | 1
    machine = tuple(part.astype(np.float32) for part in (weights, a, b))
    assert core.Stack([machine]).rounding(temperature)[0] == bits

    v = rng.random((count, visible)) < rng.random((count, 1))
    v[0], v[-1] = 0, 1
    chains = sampler([machine], "GIBBS", v, seed, temperature)
    chains.advance(4)
    for _ in range(4):
        h = v @ weights + b > 0
        v = h @ weights.T + a > 0
    assert_array_equal(np.hstack(chains.top_states()), np.hstack([v, h]))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("visible", "size"), [(3, 60), (1000, 0.25), (40_000, 0.003), (1000, 1e6)])
def test_the_largest_possible_field_does_not_overflow(seed, sign, visible, size):
    weights = np.full((visible, 2), sign * size, np.float32)
    machine = (weights, np.zeros(visible, np.float32), np.zeros(2, np.float32))
    chains = sampler([machine], "GIBBS", np.ones((4, visible)), seed)
    chains.advance(1)
    assert (chains.top_states()[1] == (sign > 0)).all()


@pytest.mark.parametrize(("visible", "size"), [(4000, 0.01), (16_000, 0.004)])
def test_the_rounding_errors_of_equal_weights_do_not_add_up(rng, seed, visible, size):
    # The start is aligned with the weights, and the bias cancels their sum exactly.
    weights = rng.choice(np.float32([-size, size]), (visible, 1))
    bias = -weights.clip(min=0).sum(axis=0, dtype=float).astype(np.float32)
    start = np.tile(weights.T > 0, (1000, 1))
    chains = sampler([(weights, np.zeros(visible, np.float32), bias)], "GIBBS", start, seed)
    chains.advance(1)
    assert_rates(chains.top_states()[1], 0.5)
