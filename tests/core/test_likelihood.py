import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp

from rbmcli._native import core
from support import exact
from support.statistics import FALSE_ALARM

pytestmark = pytest.mark.usefixtures("every_instruction_set")


@pytest.mark.parametrize(
    ("visible", "hidden", "scale"), [(1, 1, 1), (3, 67, 1), (13, 5, 1), (5, 1100, 0.1), (4, 9, 500)]
)
def test_enumeration_gives_log_z(rng, visible, hidden, scale):
    machine = exact.random_machine(rng, visible, hidden, scale)
    enumeration = core.Enumeration(machine, 2)
    found = logsumexp(enumeration.log_sums(0, enumeration.parts))
    assert found == pytest.approx(exact.log_z(machine), rel=1e-6, abs=1e-6)


def assert_mean_is_one(weights):
    """They are bounded and very many, so their mean is normal."""
    error = weights.std() / np.sqrt(len(weights))
    assert abs(weights.mean() - 1) < stats.norm.isf(FALSE_ALARM / 2) * error < 0.05


@pytest.mark.parametrize("bend", [0, 0.5, 1])
@pytest.mark.parametrize(("visible", "hidden", "scale"), [(4, 3, 1), (3, 70, 0.1), (70, 3, 0.1)])
def test_even_a_short_annealing_is_unbiased_both_ways(rng, seed, bend, visible, hidden, scale):
    chains, fixed = 20_000, np.random.default_rng(0)
    machine = exact.random_machine(fixed, visible, hidden, scale)
    rates = fixed.uniform(0.3, 0.7, visible).astype(np.float32)
    log_ratio = exact.log_z(machine) - hidden * np.log(2) + np.log1p(-rates.astype(float)).sum()
    betas = np.linspace(0, 1, 30) ** 1.5
    annealing = core.Annealing(machine, rates, bend, chains, 2)

    annealing.start(np.zeros((chains, visible), np.float32), 0, seed, 0)
    annealing.advance(betas[1:])
    assert_mean_is_one(np.exp(annealing.log_weights() + annealing.unrounding() - log_ratio))

    small = machine if visible < hidden else exact.mirrored(machine)
    states = exact.all_states(3)[rng.choice(8, chains, p=exact.visible_marginal(small))]
    if visible > hidden:
        states = rng.random((chains, visible)) < exact.down(machine, states)
    annealing.start(states.astype(np.float32), 1, seed, 1)
    annealing.advance(betas[-2::-1])
    assert_mean_is_one(np.exp(annealing.log_weights() + log_ratio))


def test_the_last_step_gives_back_what_rounding_took(rng, seed):
    weights = rng.uniform(0, 1, (90, 40)).astype(np.float32)
    all_on = (weights, np.full(90, 20, np.float32), np.zeros(40, np.float32))
    step = np.float32(core.Stack([all_on]).rounding(1)[1])
    weights[...] = step * (np.floor(weights / step) + 0.3)
    step = core.Stack([all_on]).rounding(1)[1]
    lost = (weights.astype(float) - step * np.rint(weights / step)).sum()
    annealing = core.Annealing(all_on, np.full(90, 0.5, np.float32), 0.5, 3, 2)
    annealing.start(np.ones((3, 90), np.float32), 1, seed, 0)
    assert_allclose(annealing.unrounding(), lost, atol=5e-3)


def test_threads_and_pauses_change_no_weight(rng, seed):
    machine = exact.random_machine(rng, 70, 270, 0.2)
    results = []
    for threads, cuts in ((1, []), (2, [1]), (5, [2, 3])):
        annealing = core.Annealing(machine, np.full(70, 0.3, np.float32), 0.5, 301, threads)
        annealing.start(np.zeros((301, 70), np.float32), 0, seed, 0)
        for betas in np.split(np.linspace(0.2, 1, 5), cuts):
            annealing.advance(betas)
        results.append(annealing.log_weights() + annealing.unrounding())
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])
