import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbmcli._native import core
from support import exact
from support.driving import sampler
from support.statistics import assert_follows, assert_rates

pytestmark = pytest.mark.usefixtures("every_instruction_set")
each_exact_sampler = pytest.mark.parametrize("kind", ["GIBBS", "RANDOM_SCAN"])

CHAINS = 20_000


def joint_numbers(chains):
    return exact.numbers(np.hstack(chains.top_states()))


def steps_to_mix(machine, kind, temperature=1):
    if kind == "GIBBS":
        target = exact.visible_marginal(machine, temperature)
        return exact.steps_to_mix(exact.sweep_matrix(machine, temperature), target) + 1
    sites = sum(machine[0].shape)
    update = exact.single_site_matrix(machine, np.full(sites, 1 / sites), temperature)
    return exact.steps_to_mix(
        np.linalg.matrix_power(update, sites), exact.joint(machine, temperature)
    )


@each_exact_sampler
@pytest.mark.parametrize(
    ("visible", "hidden", "scale", "temperature"),
    [(1, 1, 2, 1), (5, 3, 1, 0.5), (5, 3, 1, 1), (5, 3, 1, 2.5), (3, 4, 4, 1), (3, 3, 30, 10)],
)
def test_chains_from_noise_reach_the_exact_distribution(
    seed, kind, visible, hidden, scale, temperature
):
    machine = exact.random_machine(np.random.default_rng(0), visible, hidden, scale)
    chains = sampler([machine], kind, np.full((CHAINS, visible), 0.15), seed, temperature)
    chains.advance(steps_to_mix(machine, kind, temperature))
    assert_follows(joint_numbers(chains), exact.joint(machine, temperature))


@each_exact_sampler
def test_one_huge_weight_moves_to_32_bits_and_spoils_no_other(seed, kind):
    weights, visible_bias, hidden_bias = machine = exact.random_machine(
        np.random.default_rng(0), 4, 3
    )
    always_off = (
        np.vstack([weights, np.float32([5e4, 0, 0])]),
        np.r_[visible_bias, np.float32(-1e5)],
        hidden_bias,
    )
    assert core.Stack([machine]).rounding(1)[0] == 16
    assert core.Stack([always_off]).rounding(1)[0] == 32
    chains = sampler([always_off], kind, np.zeros((CHAINS, 5)), seed)
    chains.advance(2 * steps_to_mix(machine, kind))
    assert_follows(
        exact.numbers(chains.states()), np.r_[exact.visible_marginal(machine), np.zeros(16)]
    )


@each_exact_sampler
@pytest.mark.parametrize("large_layer", ["visible", "hidden"])
@pytest.mark.parametrize(("large", "scale"), [(17, 1), (67, 0.5), (259, 0.25)])
def test_equilibrium_lasts_at_sizes_that_fill_no_vector(rng, seed, kind, large_layer, large, scale):
    small_first = exact.random_machine(np.random.default_rng(0), 3, large, scale)
    marginal = exact.visible_marginal(small_first)
    small = exact.all_states(3)[rng.choice(8, CHAINS // 2, p=marginal)]
    if large_layer == "hidden":
        chains = sampler([small_first], kind, small, seed)
    else:
        chains = sampler([exact.mirrored(small_first)], kind, exact.up(small_first, small), seed)
    chains.advance(4)
    after, wide = chains.top_states()[:: 1 if large_layer == "hidden" else -1]
    assert (after != small).any()
    assert_follows(exact.numbers(after), marginal)
    assert_rates(wide, marginal @ exact.up(small_first, exact.all_states(3)))


def test_one_sweep_has_the_exact_transition_probabilities(rng, seed):
    machine = exact.random_machine(rng, 3, 4)
    before = rng.integers(0, 8, 4 * CHAINS)
    chains = sampler([machine], "GIBBS", exact.all_states(3)[before], seed, temperature=0.7)
    chains.advance(1)
    expected = exact.sweep_matrix(machine, 0.7) / 8
    assert_follows(8 * before + exact.numbers(chains.states()), expected.ravel())


@pytest.mark.parametrize("updates", [1, 5])
def test_single_site_transitions_follow_the_second_articles_formula(rng, seed, updates):
    machine = exact.random_machine(rng, 3, 2)
    q = np.array([8, 1, 3, 0.5, 5])
    start = np.full((10 * CHAINS, 3), 0.5)
    chains = sampler([machine], "RANDOM_SCAN", start, seed, 0.8, q, updates_per_step=updates)
    before = joint_numbers(chains)
    chains.advance(1)
    # The start has uniform visible states, and hidden states drawn given them.
    starts = exact.state_probabilities(exact.up(machine, exact.all_states(3), 0.8)).T.ravel() / 8
    matrix = np.linalg.matrix_power(exact.single_site_matrix(machine, q / q.sum(), 0.8), updates)
    assert_follows(32 * before + joint_numbers(chains), (starts[:, None] * matrix).ravel())


@each_exact_sampler
def test_units_with_probability_0_or_1_are_certain(seed, kind):
    bias = np.tile(np.float32([-1e4, 1e4, -30, 30]), 5)
    chains = sampler(
        [(np.zeros((20, 20), np.float32), bias, bias)], kind, np.zeros((500, 20)), seed
    )
    chains.advance(40)
    for layer in chains.top_states():
        assert (layer == (bias > 0)).all()


def test_a_stack_is_sampled_at_the_top_and_passed_down_at_temperature_1(seed):
    rng = np.random.default_rng(0)
    machines = [exact.random_machine(rng, *shape, 2) for shape in ((4, 3), (3, 3), (3, 2))]
    chains = sampler(machines, "GIBBS", np.zeros((CHAINS, 4)), seed, temperature=0.6)
    chains.advance(steps_to_mix(machines[2], "GIBBS", 0.6))
    expected = exact.visible_marginal(machines[2], 0.6)
    for machine in (machines[1], machines[0]):
        expected = expected @ exact.state_probabilities(exact.down(machine, exact.all_states(3)))
    assert_follows(exact.numbers(chains.states()), expected)


@pytest.mark.parametrize("kind", ["GIBBS", "RANDOM_SCAN", "TEMPERING", "MEAN_FIELD"])
def test_threads_pauses_and_looks_change_nothing(rng, seed, kind):
    machines = [exact.random_machine(rng, *shape, 0.3) for shape in ((40, 270), (270, 70))]
    results = []
    for threads, stretches in ((1, [6]), (2, [1, 5]), (5, [2, 2, 2])):
        chains = sampler(machines, kind, np.full((301, 40), 0.15), seed, threads=threads)
        for steps in stretches:
            chains.probabilities()
            chains.advance(steps)
        results.append(chains.states())
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])
