import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logit

from rbmcli._native import core
from support import exact
from support.driving import chains_of, first_gradient, machine_of, set_machine, trainer
from support.statistics import FALSE_ALARM, hoeffding

pytestmark = pytest.mark.usefixtures("every_instruction_set")

SIZES = [(1, 1, 1), (5, 3, 4), (67, 33, 17), (300, 130, 140)]


def articles_update(machine, v_plus, hidden_draws, visible_draws, k, lr, decay):
    weights, a, b = machine
    p_plus = exact.up(machine, v_plus)
    h_plus = hidden_draws < p_plus
    v_minus = exact.down(machine, h_plus)
    for _ in range(k):
        v_minus = exact.down(machine, exact.up(machine, v_minus))
    h_minus = exact.up(machine, v_minus)
    p_minus = exact.down(machine, h_minus)
    v_minus = (visible_draws < p_minus).astype(float)
    weights = (weights + lr * (v_plus.T @ h_plus - v_minus.T @ h_minus) / len(v_plus)) * (
        1 - lr * decay
    )
    closest = min(np.abs(hidden_draws - p_plus).min(), np.abs(visible_draws - p_minus).min())
    return (
        weights,
        a + lr * (v_plus - v_minus).mean(0),
        b + lr * (h_plus - h_minus).mean(0),
    ), closest


@pytest.mark.parametrize(("visible", "hidden", "rows"), SIZES)
@pytest.mark.parametrize("grey", [False, True])
def test_a_mean_field_update_is_the_articles(rng, seed, visible, hidden, rows, grey):
    data = rng.random((rows, visible), np.float32)
    data = data if grey else (data < 0.4).astype(np.uint8)
    closest = 0
    # A draw within float error of its probability could fall either way, so such a case is redrawn.
    while closest < 2e-6:
        machine = exact.random_machine(rng, visible, hidden, 0.1)
        draws = [
            core.uniform_draws(seed, purpose, [0, 0], 0, rows, width)
            for purpose, width in (
                (core.Purpose.POSITIVE_HIDDEN, hidden),
                (core.Purpose.NEGATIVE_VISIBLE, visible),
            )
        ]
        batch = data[core.epoch_order(seed, 0, 0, rows)].astype(float)
        expected, closest = articles_update(machine, batch, *draws, k=3, lr=0.5, decay=0.1)
    run = trainer(data, [hidden], "MEAN_FIELD", seed, k=3, lr=0.5, decay=0.1)
    set_machine(run, machine)
    run.unsupervised_train(1)
    for found, wanted in zip(machine_of(run), expected, strict=True):
        assert_allclose(found, wanted, atol=5e-6)


def test_mean_field_starts_as_the_article_does(seed):
    weights, a, b = machine_of(trainer(np.ones((2, 300), np.uint8), [101], "MEAN_FIELD", seed))
    assert stats.kstest(weights.ravel(), stats.norm(0, 0.008).cdf).pvalue > FALSE_ALARM
    assert not a.any()
    assert not b.any()


def test_with_zero_offsets_the_expected_pcd_gradient_is_the_exact_one(rng, seed):
    machine = exact.random_machine(np.random.default_rng(0), 5, 3)
    data = rng.integers(0, 2, (30, 5), dtype=np.uint8)
    marginal = exact.visible_marginal(machine)
    sweeps, chains = exact.steps_to_mix(exact.sweep_matrix(machine), marginal), 200_000
    run = trainer(data, [3], "PCD", seed, k=sweeps, chains=chains)
    set_machine(run, machine)
    run.arrays()["visible_offsets"][:] = 0
    run.arrays()["hidden_offsets"][:] = 0
    run.unsupervised_train(1)

    # The exact gradient, by central differences of the enumerated log-likelihood.
    def log_likelihood(part, index, change):
        moved = [values.astype(float) for values in machine]
        moved[part][index] += change
        return np.log(exact.visible_marginal(moved)[exact.numbers(data)]).mean()

    names = (f"layers.0.{part}" for part in ("weights", "visible_bias", "hidden_bias"))
    start = dict(zip(names, machine, strict=True))
    for part, found in enumerate(first_gradient(run, start).values()):
        for index in np.ndindex(found.shape):
            slope = (log_likelihood(part, index, 1e-5) - log_likelihood(part, index, -1e-5)) / 2e-5
            assert abs(found[index] - slope) < hoeffding(chains, means=23) + 3e-4


@pytest.mark.parametrize(("visible", "hidden", "rows"), SIZES)
@pytest.mark.parametrize(
    ("method", "chains"), [("PCD", 3), ("PCD", 200), ("TEMPERING", 9), ("CD", None)]
)
@pytest.mark.parametrize("grey", [False, True])
def test_updates_are_centred_rms_prop_on_the_chains_last_states(
    rng, seed, visible, hidden, rows, method, chains, grey
):
    data = rng.random((rows, visible), np.float32)
    data = data if grey else (data < rng.random(visible)).astype(np.uint8)
    run = trainer(data, [hidden], method, seed, updates=3, k=2, chains=chains, lr=0.05, decay=0.02)
    set_machine(run, exact.random_machine(rng, visible, hidden, 0.2))
    mu, lam = (data.sum(0, dtype=float) + 0.5) / (rows + 1), np.full(hidden, 0.5)

    for t, share in enumerate([1, 2 / 3, 1 / 3], 1):
        machine, squares = (
            [part.astype(float) for part in machine_of(run, name)]
            for name in ("layers.0", "mean_squares")
        )
        step = core.Stack([machine_of(run)]).rounding(1)[1]
        units = np.rint(machine_of(run)[0] * (np.float32(1) / np.float32(step)))
        rounded = (units.astype(float) * step, *machine[1:])
        run.unsupervised_train(1)

        v_plus, v_minus = data.astype(float), chains_of(run, visible)
        p_plus, p_minus = exact.up(machine if grey else rounded, v_plus), exact.up(rounded, v_minus)
        gradient = (
            (v_plus - mu).T @ (p_plus - lam) / rows
            - (v_minus - mu).T @ (p_minus - lam) / len(v_minus)
            - 0.02 * machine[0],
            v_plus.mean(0) - v_minus.mean(0),
            p_plus.mean(0) - p_minus.mean(0),
        )
        steps = []
        for g, v, found in zip(gradient, squares, machine_of(run, "mean_squares"), strict=True):
            v = 0.999 * v + 0.001 * g**2
            assert_allclose(np.sqrt(found), np.sqrt(v), atol=3e-7)
            steps.append(0.05 * share * g / (np.sqrt(v / (1 - 0.999**t)) + 1e-3))
        uncentred = (steps[0], steps[1] - steps[0] @ lam, steps[2] - mu @ steps[0])
        for found, before, change in zip(machine_of(run), machine, uncentred, strict=True):
            assert_allclose(found, before + change, atol=3e-4)
        lam = 0.99 * lam + 0.01 * p_plus.mean(0)


def test_cd_restarts_its_chains_at_the_batch_and_pcd_does_not(seed):
    # Each visible unit is locked to a hidden one, so a chain stays where it starts.
    locked = (60 * np.eye(4), np.full(4, -30), np.full(4, -30))
    for method, expected in (("CD", 1), ("PCD", 0)):
        run = trainer(np.ones((6, 4), np.uint8), [4], method, seed, k=3)
        set_machine(run, locked)
        run.unsupervised_train(1)
        assert (chains_of(run, 4) == expected).all()


def test_chains_that_are_trapped_far_from_the_data_are_restarted_at_it(rng, seed):
    locked = (60 * np.eye(4), np.full(4, -30), np.full(4, -30))
    data = rng.permuted(np.repeat(np.uint8([[0] * 4, [1] * 4]), 50, axis=0), axis=0)
    run = trainer(data, [4], "PCD", seed, updates=60, lr=0)
    set_machine(run, locked)
    run.unsupervised_train(1)
    assert not chains_of(run, 4).any()
    run.unsupervised_train(29)
    restarted = chains_of(run, 4)
    assert_array_equal(restarted.mean(axis=0), 0.5)
    run.unsupervised_train(30)
    assert_array_equal(chains_of(run, 4), restarted)


def test_visible_biases_start_at_the_smoothed_base_rates(rng, seed):
    data = (rng.random((53, 9)) < np.linspace(0, 1, 9)).astype(np.uint8)
    run = trainer(data, [2], "PCD", seed, batch=10)
    assert_allclose(machine_of(run)[1], logit((data.sum(0) + 0.5) / 54), atol=1e-5)


def test_each_epoch_visits_every_row_once_in_a_new_order(seed):
    # With chains locked as above, they show the rows of each batch.
    data = exact.all_states(6)[:53].astype(np.uint8)
    run = trainer(data, [6], "CD", seed, updates=12, batch=10, lr=0)
    set_machine(run, (60 * np.eye(6), np.full(6, -30), np.full(6, -30)))
    epochs = [[], []]
    for update, size in enumerate([9, 9, 9, 9, 9, 8] * 2):
        run.unsupervised_train(1)
        epochs[update // 6] += list(exact.numbers(chains_of(run, 6)[:size]))
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(53))
    assert list(range(53)) != epochs[0] != epochs[1]


@pytest.mark.parametrize(("method", "grey"), [("MEAN_FIELD", False), ("PCD", False), ("PCD", True)])
def test_an_upper_machine_learns_the_hidden_layer_below_it(rng, seed, method, grey):
    row = rng.random(70, np.float32)
    row = row if grey else (row < 0.5).astype(np.uint8)
    run = trainer(np.tile(row, (20_000, 1)), [67, 2], method, seed, batch=500, lr=0)
    lower = exact.random_machine(rng, 70, 67, 0.3)
    set_machine(run, lower)
    run.unsupervised_train(1)
    run.unsupervised_train(1)
    found = (run.arrays()["layers.1.base_rates"].astype(float) * 20_001 - 0.5) / 20_000
    if method == "MEAN_FIELD":
        assert_allclose(found, exact.up(lower, row), atol=1e-5)
    else:
        assert_allclose(found, exact.up(lower, row), atol=hoeffding(20_000, means=67) + 1e-3)
        assert_allclose(found * 20_000, np.rint(found * 20_000), atol=0.01)  # states, not means


def test_levels_that_are_probabilities_are_drawn_afresh_at_each_visit(seed):
    run = trainer(np.full((1, 200), 0.5), [200], "CD", seed, updates=2, lr=0, redraw=True)
    set_machine(run, (60 * np.eye(200), np.full(200, -30), np.full(200, -30)))
    visits = [(run.unsupervised_train(1), chains_of(run, 200))[1] for _ in range(2)]
    assert abs((visits[0] != visits[1]).mean() - 0.5) < hoeffding(200, means=1)


@pytest.mark.parametrize("method", ["PCD", "CD", "TEMPERING", "MEAN_FIELD"])
@pytest.mark.parametrize("rows", ["bits", "grey", "redrawn"])
def test_threads_and_pauses_change_no_bit(rng, seed, method, rows):
    data = rng.random((290, 270))
    data = (data < 0.3).astype(np.uint8) if rows == "bits" else data
    results = []
    for threads, stretch in ((1, 4), (2, 1), (5, 3)):
        run = trainer(
            data,
            [101, 30],
            method,
            seed,
            updates=4,
            k=2,
            batch=140,
            redraw=rows == "redrawn",
            threads=threads,
        )
        while run.unsupervised_train(stretch):
            pass
        results.append(
            np.concatenate([array.view(np.uint32).ravel() for array in run.arrays().values()])
        )
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])
