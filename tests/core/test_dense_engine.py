import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from rbmcli._native import core
from support import exact
from support.driving import sampler
from support.statistics import assert_follows

pytestmark = pytest.mark.usefixtures("every_instruction_set")

SIZES = [(1, 1, 1), (3, 5, 2), (65, 17, 33), (300, 131, 130), (513, 97, 7)]


@pytest.mark.parametrize(("visible", "hidden", "rows"), SIZES)
def test_energy_matches_the_formula(rng, visible, hidden, rows):
    machine = exact.random_machine(rng, visible, hidden)
    v, h = (rng.integers(0, 2, (rows, n)).astype(np.float32) for n in (visible, hidden))
    found = core.Stack([machine]).energy(v, h, 2)
    assert_allclose(found, exact.energy(machine, v, h), rtol=1e-4, atol=2e-3)


@pytest.mark.parametrize(("visible", "hidden", "rows"), SIZES)
def test_mean_field_passes_probabilities_at_the_temperature(rng, seed, visible, hidden, rows):
    machine = exact.random_machine(rng, visible, hidden, 0.1)
    expected = rng.integers(0, 2, (rows, visible))
    chains = sampler([machine], "MEAN_FIELD", expected, seed, temperature=0.8)
    chains.advance(5)
    for _ in range(5):
        expected = exact.down(machine, exact.up(machine, expected, 0.8), 0.8)
    assert_allclose(chains.probabilities(), expected, atol=1e-4)


def test_the_sigmoid_is_accurate_far_into_its_tail():
    fields = np.linspace(-40, 40, 4001, dtype=np.float32)
    machine = (np.zeros((len(fields), 1), np.float32), fields, np.zeros(1, np.float32))
    found = core.Stack([machine]).up_and_down(np.zeros((1, len(fields)), np.float32), 1)[0]
    assert_allclose(found, expit(fields.astype(float)), rtol=5e-6)


def test_deep_kernels_are_the_products_of_the_weights(rng):
    machines = [exact.random_machine(rng, *shape) for shape in ((270, 261), (261, 99), (99, 3))]
    w0, w1, w2 = (machine[0].astype(float) for machine in machines)
    for found, expected in zip(
        core.Stack(machines).deep_kernels(2), (w0, w0 @ w1, w0 @ w1 @ w2), strict=True
    ):
        assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


def test_random_draws_are_uniform_and_unrelated_along_and_across_rows(seed):
    draws = core.uniform_draws(seed, core.Purpose.BINARIZE, [], 0, 2000, 66)
    assert 0 < draws.min() <= draws.max() < 1
    bins = (draws * 8).astype(int)
    for first, second in (
        (bins[::2], bins[1::2]),
        (bins[:, ::2], bins[:, 1::2]),
        (bins[:, :16], bins[:, 16:32]),
    ):
        assert_follows((8 * first + second).ravel(), np.full(64, 1 / 64))
