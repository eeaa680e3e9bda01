import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_softmax

from rbmcli._native import core
from support import exact
from support.driving import first_gradient, randomised, trainer
from support.statistics import hoeffding

pytestmark = pytest.mark.usefixtures("every_instruction_set")


def network_logs(parameters, rows, masks):
    for level, mask in enumerate(masks):
        weights, bias = (parameters[f"classifier.{level}.{part}"] for part in ("weights", "bias"))
        fields = (rows * mask) @ weights + bias
        rows = expit(fields)
    return log_softmax(fields, axis=1)


@pytest.mark.parametrize("dropout", [(0, 0, 0), (0.2, 0.3, 0.5)])
@pytest.mark.parametrize(("sizes", "count"), [((5, 4, 3), 7), ((131, 67, 70), 150)])
def test_backprop_gradients_match_finite_differences(rng, seed, dropout, sizes, count):
    rows, labels = rng.random((count + 3, sizes[0]), np.float32), rng.integers(4, size=count + 3)
    labels[:3] = -1  # these take no part
    settings = {"classes": 4, "tuning": "BACKPROP", "dropout": dropout}
    run = trainer(rows, sizes[1:], "PCD", seed, labels=labels, **settings)
    run.begin_stage(2)
    start = randomised(run, rng, "classifier")
    machines = {name: array.copy() for name, array in run.arrays().items() if "layers" in name}
    run.unsupervised_train(1)

    order = 3 + np.array(core.epoch_order(seed, 2, 0, count))
    masks = [
        (core.uniform_draws(seed, core.Purpose.DROPOUT, [2, 0, level], 0, count, units) >= rate)
        / (1 - rate)
        for level, (units, rate) in enumerate(zip(sizes, np.float32(dropout), strict=True))
    ]

    def objective(parameters):
        return network_logs(parameters, rows[order], masks)[np.arange(count), labels[order]].mean()

    for name, found in first_gradient(run, start).items():
        # Every entry of a small array, and of a large one its corners and some others.
        entries = {0, found.size - 1, *rng.permutation(found.size)[:20]}
        for entry in entries:
            change = 1e-5 * (np.arange(found.size) == entry).reshape(found.shape)
            ahead, behind = (objective(start | {name: start[name] + s * change}) for s in (1, -1))
            assert found.flat[entry] == pytest.approx((ahead - behind) / 2e-5, rel=1e-3, abs=1e-6)
    for name, before in machines.items():
        assert_array_equal(run.arrays()[name], before)


def test_a_backprop_step_is_centred_and_a_dropped_unit_shows_its_mean(rng, seed):
    rows, labels = rng.random((40, 150), np.float32), rng.integers(3, size=40)
    settings = {"classes": 3, "tuning": "BACKPROP", "dropout": (0.25, 0)}
    run = trainer(rows, [70], "PCD", seed, lr=0.01, labels=labels, **settings)
    run.begin_stage(1)
    start, arrays = randomised(run, rng, "classifier"), run.arrays()
    mu = arrays["layers.0.base_rates"][:150] = rng.random(150, np.float32)
    run.unsupervised_train(1)

    order = core.epoch_order(seed, 1, 0, 40)
    kept = core.uniform_draws(seed, core.Purpose.DROPOUT, [1, 0, 0], 0, 40, 150) >= 0.25
    centred = kept * (rows[order] - mu) / 0.75
    hidden = expit((mu + centred) @ start["classifier.0.weights"] + start["classifier.0.bias"])
    misses = np.eye(3)[labels[order]] - np.exp(network_logs(start, mu + centred, [1, 1]))
    errors = misses @ start["classifier.1.weights"].T * hidden * (1 - hidden)
    step, bias_step = (
        0.01 * g / (abs(g) + 1e-4) for g in (centred.T @ errors / 40, errors.mean(0))
    )
    assert_allclose(arrays["classifier.0.weights"], start["classifier.0.weights"] + step, atol=1e-5)
    assert_allclose(
        arrays["classifier.0.bias"], start["classifier.0.bias"] + bias_step - mu @ step, atol=1e-4
    )


def test_the_network_gives_the_softmax_of_its_layers(rng):
    shapes = [(70, 130), (130, 9), (9, 101)]
    layers = [
        (np.float32(rng.normal(0, 0.5, s)), np.float32(rng.normal(size=s[1]))) for s in shapes
    ]
    parameters = {
        f"classifier.{level}.{part}": array.astype(float)
        for level, layer in enumerate(layers)
        for part, array in zip(("weights", "bias"), layer, strict=True)
    }
    rows = rng.random((150, 70), np.float32)
    expected = np.exp(network_logs(parameters, rows, [1, 1, 1]))
    assert_allclose(core.Network(layers).classify(rows, 2), expected, atol=1e-5)


def carried(parameters, name, units):
    """For each state that it starts from: each unit's probability, and each state's."""
    on = expit(exact.all_states(units) @ parameters[f"{name}.weights"] + parameters[f"{name}.bias"])
    return on, exact.state_probabilities(on)


def delta_rule(parameters, name, pairs):
    """The expected gradient, given the probability of each pair of states (from, to)."""
    sources, targets = (exact.all_states(int(np.log2(count))) for count in pairs.shape)
    errors = (
        pairs @ targets
        - pairs.sum(axis=1)[:, None] * carried(parameters, name, sources.shape[1])[0]
    )
    return {f"{name}.weights": sources.T @ errors, f"{name}.bias": errors.sum(axis=0)}


@pytest.mark.parametrize(("method", "k"), [("CD", 2), ("PCD", 30)])
def test_the_expected_up_down_update_matches_enumeration(rng, seed, method, k):
    sizes, classes, count = (3, 2, 3, 2), 2, 120_000
    kinds, kind_labels = rng.integers(0, 2, (6, 3), dtype=np.uint8), np.arange(6) % 2
    rows, labels = np.tile(kinds, (count // 6, 1)), np.tile(kind_labels, count // 6)
    run = trainer(rows, sizes[1:], method, seed, k=k, labels=labels, classes=2, tuning="UP_DOWN")
    run.begin_stage(3)
    start = randomised(run, np.random.default_rng(0), "recognition", "generative", "layers.2")
    run.unsupervised_train(1)

    # Wake: `awake` is the probability of each state of a layer together with each class.
    expected, awake = {}, np.zeros((8, classes))
    np.add.at(awake, (exact.numbers(kinds), kind_labels), 1 / 6)
    for level in range(2):
        upward = carried(start, f"recognition.{level}", sizes[level])[1]
        pairs = awake.sum(axis=1)[:, None] * upward
        expected |= delta_rule(start, f"generative.{level}", pairs.T)
        awake = upward.T @ awake

    # The top machine: k sweeps, from the data under cd. Thirty forget any start.
    names = [f"layers.2.{part}" for part in ("weights", "visible_bias", "hidden_bias")]
    top = [start[name] for name in names]
    joint = exact.labelled_joint(top, classes).reshape(8 * classes, -1)
    sweep = (joint / joint.sum(axis=1)[:, None]) @ (joint / joint.sum(axis=0)).T
    asleep = awake.ravel() @ np.linalg.matrix_power(sweep, k)
    visible, gap = exact.labelled_states(3, classes), awake.ravel() - asleep
    hidden = exact.up(top, visible)
    expected |= dict(
        zip(names, [visible.T * gap @ hidden, gap @ visible, gap @ hidden], strict=True)
    )

    asleep = asleep.reshape(8, classes).sum(axis=1)
    for level in (1, 0):
        pairs = asleep[:, None] * carried(start, f"generative.{level}", sizes[level + 1])[1]
        expected |= delta_rule(start, f"recognition.{level}", pairs.T)
        asleep = pairs.sum(axis=0)

    found = first_gradient(run, start)
    assert found.keys() == expected.keys()
    for name in found:  # each is a mean of terms in [-1, 1]
        assert_allclose(found[name], expected[name], atol=2 * hoeffding(count, means=51) + 1e-3)


@pytest.mark.parametrize(
    ("tuning", "method"), [("UP_DOWN", "PCD"), ("UP_DOWN", "CD"), ("BACKPROP", "TEMPERING")]
)
def test_threads_and_pauses_change_no_bit(rng, seed, tuning, method):
    data, labels = rng.random((290, 270)), rng.integers(-1, 70, size=290)
    settings = {"classes": 70, "label_weight": 3, "tuning": tuning, "dropout": [0.2] * 3}
    results = []
    for threads, stretch in ((1, 4), (5, 3)):
        run = trainer(
            data,
            [101, 130],
            method,
            seed,
            updates=4,
            batch=140,
            redraw=True,
            threads=threads,
            labels=labels,
            **settings,
        )
        while run.unsupervised_train(stretch):
            pass
        assert run.stage == 2
        results.append(np.concatenate([a.view(np.uint32).ravel() for a in run.arrays().values()]))
    assert_array_equal(*results)
