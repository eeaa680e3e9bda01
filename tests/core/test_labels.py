"""A machine whose last visible units are a label, against enumeration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from support import exact
from support.driving import chains_of, first_gradient, randomised, sampler, trainer
from support.statistics import assert_follows, hoeffding

pytestmark = pytest.mark.usefixtures("every_instruction_set")

PARTS = ("layers.0.weights", "layers.0.visible_bias", "layers.0.hidden_bias")


def labelled(rng, inputs, classes, hidden, scale=1.0):
    return Machine(*exact.random_machine(rng, inputs + classes, hidden, scale), classes)


def test_label_probabilities_free_energy_and_features_match_enumeration(rng):
    machine = labelled(rng, 5, 4, 6)
    joint, stack, rows = (
        exact.labelled_joint(machine, 4),
        core.Stack([machine]),
        exact.all_states(5),
    )
    given_x = joint / joint.sum(axis=(1, 2), keepdims=True)
    assert_allclose(stack.classify(np.float32(rows), 2), given_x.sum(axis=2), atol=2e-6)
    assert_allclose(softmax(-stack.free_energy(np.float32(rows), 2)), joint.sum(axis=(1, 2)), 2e-5)
    features = given_x.sum(axis=1) @ exact.all_states(6)
    assert_allclose(stack.up(np.float32(rows), 2), features, atol=2e-6)


@pytest.mark.parametrize(("inputs", "classes", "hidden"), [(1, 2, 1), (60, 101, 70), (130, 3, 300)])
def test_a_stack_classifies_by_the_free_energy_of_its_top(rng, inputs, classes, hidden):
    lower, top = exact.random_machine(rng, 9, inputs), labelled(rng, inputs, classes, hidden, 0.2)
    rows = rng.random((140, 9), np.float32)
    logs = [
        exact.unnormalised(top[:3], np.hstack([exact.up(lower, rows), np.tile(label, (140, 1))]))
        for label in np.eye(classes)
    ]
    found = core.Stack([lower, top]).classify(rows, 2)
    assert_allclose(found, softmax(np.transpose(logs), axis=1), atol=1e-4)


@pytest.mark.parametrize("kind", ["GIBBS", "RANDOM_SCAN", "TEMPERING"])
@pytest.mark.parametrize("temperature", [1, 0.8])
def test_chains_with_a_free_label_follow_the_joint_distribution(seed, kind, temperature):
    machine = labelled(np.random.default_rng(0), 3, 3, 2, 0.7)
    chains = sampler([machine], kind, np.full((8000, 3), 0.2), seed, temperature)
    chains.advance(60)
    visible, hidden = chains.top_states()
    assert (visible[:, 3:].sum(axis=1) == 1).all()
    outcomes = (exact.numbers(visible[:, :3]) * 3 + visible[:, 3:].argmax(axis=1)) * 4
    joint = exact.labelled_joint(machine, 3, temperature)
    assert_follows(outcomes + exact.numbers(hidden), joint.ravel())
    assert chains.states().shape == (8000, 3)


def test_a_label_that_lies_across_words_is_drawn_by_its_softmax(rng, seed):
    bias = rng.normal(0, 1, 160).astype(np.float32)
    machine = Machine(np.zeros((160, 2), np.float32), bias, np.zeros(2, np.float32), 100)
    chains = sampler([machine], "GIBBS", np.zeros((20_000, 60)), seed)
    chains.advance(1)
    label = chains.top_states()[0][:, 60:]
    assert (label.sum(axis=1) == 1).all()
    assert_follows(label.argmax(axis=1), softmax(bias[60:].astype(float)))


def test_missing_cells_are_filled_with_the_label_summed_out(seed):
    machine = labelled(np.random.default_rng(0), 4, 3, 3, 0.8)
    chains, count = core.HeldChains([machine], seed, 2), 10_000
    held = np.tile(np.float32([0, 0, 0, 1]), (count, 1))
    chains.start(np.ones((count, 4), np.float32), held, range(count))
    chains.advance(60, counted=False)
    with_last_on = exact.labelled_joint(machine, 3).sum(axis=(1, 2))[8:]
    assert_follows(exact.numbers(chains.states()) - 8, with_last_on / with_last_on.sum())


@pytest.mark.parametrize("unlabelled", [0, 20])
@pytest.mark.parametrize("grey", [False, True])
def test_the_expected_gradient_is_that_of_the_hybrid_objective(rng, seed, unlabelled, grey):
    data, labels = rng.integers(0, 2, (30, 4), dtype=np.uint8), rng.integers(3, size=30)
    labels[:unlabelled] = -1
    chains, rows = 100_000, data.astype(float) if grey else data
    run = trainer(
        rows, [3], "PCD", seed, k=40, chains=chains, labels=labels, classes=3, label_weight=2.5
    )
    start = randomised(run, np.random.default_rng(0), "layers.0")
    run.unsupervised_train(1)

    def objective(parameters):
        machine = [parameters[name] for name in PARTS]
        of_rows = exact.labelled_joint(machine, 3).sum(axis=2)[exact.numbers(data)]
        alone, with_own = np.log(of_rows.sum(axis=1)), np.log(of_rows[np.arange(30), labels])
        modelled = np.where(labels < 0, alone, with_own).mean()
        return modelled + 2.5 * (with_own - alone)[labels >= 0].mean()

    expected = exact.slopes(objective, start, PARTS)
    for name, found in first_gradient(run, start).items():
        assert_allclose(found, expected[name], atol=hoeffding(chains, means=31) + 1e-3)


def test_cd_starts_each_chain_at_its_row_and_label(seed):
    # Each class is locked to a hidden unit, so a chain's label stays where it starts.
    labels = np.arange(12) % 3
    run = trainer(np.eye(3, dtype=np.uint8)[labels], [3], "CD", seed, labels=labels, classes=3)
    arrays = run.arrays()
    arrays[PARTS[0]][...] = np.vstack([60 * np.eye(3), 90 * np.eye(3)])
    arrays[PARTS[1]][...], arrays[PARTS[2]][...] = -30, -120
    run.unsupervised_train(1)
    states = chains_of(run, 6)
    assert (states[:, :3] == states[:, 3:]).all()
    assert (states.sum(axis=0) == 4).all()
