"""Categorical, Gaussian and mixed machines, against enumeration and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax

import rbmcli
from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from support import exact, unit_kinds
from support.driving import first_gradient, randomised, sampler, trainer
from support.statistics import FALSE_ALARM, assert_follows

pytestmark = pytest.mark.usefixtures("every_instruction_set")
each_kind = pytest.mark.parametrize("kind", unit_kinds.SHAPES)
PARTS = ("layers.0.weights", "layers.0.visible_bias", "layers.0.hidden_bias")
DEVIATIONS = stats.norm.isf(FALSE_ALARM / 100)  # covers fifty normal errors


def tiny(kind, **sizes):
    machine = unit_kinds.random_machine(np.random.default_rng(0), kind, **sizes)
    return machine, rbmcli.load(unit_kinds.saved(machine))


@each_kind
@pytest.mark.parametrize("name", ["gibbs", "random-scan", "tempering"])
@pytest.mark.parametrize("temperature", [1, 0.7])
def test_samples_follow_the_closed_form(seed, kind, name, temperature):
    machine, model = tiny(kind)
    cells = model.sample(6000, steps=40, sampler=name, temperature=temperature, seed=seed)
    expected = unit_kinds.outcome_table(machine, temperature)
    assert_follows(unit_kinds.outcomes(machine, cells), expected.ravel())


@each_kind
@pytest.mark.parametrize("hidden", [1, 4, 9])
def test_log_z_and_log_probabilities_match_enumeration(rng, kind, hidden):
    machine, model = tiny(kind, hidden=hidden, scale=0.5)
    cells, log_z = unit_kinds.random_cells(rng, machine, 30), unit_kinds.log_z(machine)
    expected = unit_kinds.unnormalised(machine, cells) - log_z
    report = model.evaluate(cells)
    assert report["method"] == "exact"
    assert report["log_z"] == pytest.approx(log_z, abs=2e-5)
    assert report["log_likelihood"] == pytest.approx(expected.mean(), abs=2e-5)
    assert_allclose(model.score(cells, log_probability=True), expected, atol=3e-5)
    assert_allclose(
        model.encode(cells), exact.up(machine[:3], unit_kinds.units(machine, cells)), 1e-4
    )


@each_kind
def test_annealing_finds_log_z_both_ways(rng, seed, kind):
    machine, model = tiny(kind)
    cells = unit_kinds.random_cells(rng, machine, 50)
    report = model.evaluate(cells, method="ais", chains=1000, steps=200, seed=seed)
    assert report["standard_error"] < 0.01
    for name in ("log_z", "log_z_reverse"):
        assert report[name] == pytest.approx(unit_kinds.log_z(machine), abs=DEVIATIONS * 0.01)


def test_sites_of_any_size_are_drawn_by_their_softmax(rng, seed):
    sizes = (21, 1, 70, 5, 255, 2, 21)
    bias = rng.normal(0, 1, sum(sizes)).astype(np.float32)
    zeros = np.zeros((len(bias), 2), np.float32)
    machine = Machine(zeros, bias, zeros[0], categories=sizes)
    chains = sampler([machine], "GIBBS", np.tile(machine.groups.noise(0), (20_000, 1)), seed)
    chains.advance(1)
    cuts = np.cumsum(sizes)[:-1]
    for site, own in zip(np.hsplit(chains.states(), cuts), np.split(bias, cuts), strict=True):
        assert (site.sum(axis=1) == 1).all()
        if len(own) > 1:
            assert_follows(site.argmax(axis=1), softmax(own.astype(float)))


def test_gaussian_units_are_normal_far_into_the_tails(seed):
    zeros = np.zeros((101, 1), np.float32)
    machine = Machine(zeros, zeros[:, 0] + 2, zeros[0], precisions=zeros[:, 0] + 4)
    chains = sampler([machine], "GIBBS", np.zeros((20_000, 101)), seed)
    chains.advance(1)
    edges = np.linspace(-4, 4, 41)
    expected = np.diff(np.r_[0, stats.norm.cdf(edges), 1])
    assert_follows(np.searchsorted(edges, 2 * chains.states().ravel() - 1), expected)


@each_kind
def test_the_other_cells_are_drawn_given_a_held_one(seed, kind):
    machine, count = tiny(kind)[0], 8000
    start = unit_kinds.units(machine, np.ones((count, machine.groups.cells)))
    held = np.zeros(start.shape, np.float32)
    held[:, : machine.groups.sizes[0]] = 1
    chains = core.HeldChains([machine], seed, 2)
    chains.start(np.float32(start), held, range(count))
    chains.advance(40, counted=False)
    assert_array_equal(chains.states()[held == 1], start[held == 1])
    free = held[0] == 0
    rest = Machine(
        machine.weights[free],
        machine.visible_bias[free],
        machine.hidden_bias + (held * start)[0] @ machine.weights,
        categories=machine.categories[kind == "categorical" :],
        precisions=machine.precisions[int(kind == "gaussian") :],
    )
    cells = machine.groups.likeliest(chains.states())[:, 1:]
    assert_follows(unit_kinds.outcomes(rest, cells), unit_kinds.outcome_table(rest).ravel())


def one_update(machine, rows, seed, chains, weights=None):
    """The gradient that the core found, and the parameters that it was found at."""
    kinds = core.RowKinds(
        machine.categories, len(machine.precisions), np.isnan(rows).any(), weights
    )
    run = trainer(rows, [3], "PCD", seed, k=20, chains=chains, kinds=kinds)
    start = randomised(run, np.random.default_rng(0), *PARTS)
    if len(machine.precisions):
        run.arrays()["layers.0.precisions"][:] = 1
        start["layers.0.precisions"] = np.ones(len(machine.precisions))
    run.unsupervised_train(1)
    return run, start


def at(machine, parameters):
    """In the form of Hinton and Salakhutdinov, in which the core takes its steps: a Gaussian
    unit's weights and bias are in its own deviations."""
    precisions = parameters.get("layers.0.precisions", np.zeros(0))
    roots = np.r_[np.ones(len(machine.visible_bias) - len(precisions)), np.sqrt(precisions)]
    weights, visible_bias, hidden_bias = (parameters[name] for name in PARTS)
    parts = weights * roots[:, None], visible_bias * roots, hidden_bias
    return Machine(*parts, categories=machine.categories, precisions=precisions)


@each_kind
def test_the_expected_gradient_is_that_of_the_likelihood(rng, seed, kind):
    machine, chains = tiny(kind)[0], 100_000
    cells = unit_kinds.random_cells(rng, machine, 30)
    rows = unit_kinds.units(machine, cells)
    run, start = one_update(
        machine, np.uint8(rows) if kind == "categorical" else rows, seed, chains
    )

    def likelihood(parameters):
        own = at(machine, parameters)
        return unit_kinds.unnormalised(own, cells).mean() - unit_kinds.log_z(own)

    expected = exact.slopes(likelihood, start, start)
    # No statistic here has a deviation above 2. A step in the precision moves the other signs.
    for name, found in first_gradient(run, start).items():
        assert_allclose(abs(found), abs(expected[name]), atol=2 * DEVIATIONS / np.sqrt(chains))
    if kind != "categorical":
        clear = abs(expected["layers.0.precisions"]) > 0.05
        moved = run.arrays()["layers.0.precisions"] - 1
        assert_array_equal(np.sign(moved[clear]), np.sign(expected["layers.0.precisions"][clear]))


def test_missing_cells_and_weights_give_the_gradient_of_what_was_seen(seed):
    machine, count = tiny("categorical")[0], 60_000
    seen = np.array([[0, 1, 1], [2, 0, 0], [1, 3, 0]])  # the second row's second cell is missing
    rows = unit_kinds.units(machine, seen)
    rows[1, 3:7] = np.nan
    weights = np.float32([1, 0.5, 0.125])
    rows = rows.repeat(count // 3, axis=0)
    run, start = one_update(machine, rows, seed, count, weights.repeat(count // 3))

    def likelihood(parameters):
        table = unit_kinds.outcome_table(at(machine, parameters))
        logs = np.log([table[0, 1, 1], table[2, :, 0].sum(), table[1, 3, 0]])
        return np.average(logs, weights=weights)

    expected = exact.slopes(likelihood, start, PARTS)
    for name, found in first_gradient(run, start).items():
        assert_allclose(found, expected[name], atol=DEVIATIONS / np.sqrt(count))


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (130, 9), (70, 700)])
def test_similar_rows_are_those_that_a_plain_count_finds(rng, rows, columns):
    codes = rng.choice(np.uint8([0, 1, 255]), (rows, columns), p=[0.8, 0.1, 0.1])
    equal = (codes[:, None] == codes).sum(axis=2)
    least = int(np.median(equal))
    search = core.SimilarRows(codes, least, 2)
    assert search.counts(0, rows) == (equal >= least).sum(axis=1).tolist()
    some = [0, rows - 1]
    assert sorted(search.similar_to(some)) == np.flatnonzero((equal[some] >= least).any(0)).tolist()
