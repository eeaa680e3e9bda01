from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support import exact
from support.files import grey_images, machines_of, report_of, rows_of, save_images, save_model
from support.statistics import FALSE_ALARM


def evaluate(rbm, *options):
    return report_of(rbm("evaluate", "rows.npy", "--json", *options))


def save_case(rng, *sizes, scale=1.0):
    fixed = np.random.default_rng(0)
    machines = [exact.random_machine(fixed, *shape, scale) for shape in pairwise(sizes)]
    rows = rng.integers(0, 2, (40, sizes[0]))
    save_model(machines)
    np.save("rows.npy", rows)
    return machines, rows


@pytest.mark.parametrize("sizes", [(9, 70), (70, 9)])
def test_a_small_layer_is_summed_exactly(rbm, rng, sizes):
    (machine,), rows = save_case(rng, *sizes)
    logs = exact.unnormalised(machine, rows) - exact.log_z(machine)
    report = evaluate(rbm)
    assert report["log_likelihood"] == pytest.approx(logs.mean(), abs=1e-4)
    assert report["log_z"] == pytest.approx(exact.log_z(machine), abs=1e-4)
    assert (report["method"], report["is_bound"], report["rows"]) == ("exact", False, 40)
    assert (report["standard_error"], report["log_z_reverse"]) == (0, None)
    assert_allclose(rows_of(rbm("score", "rows.npy", "--log-probability"))[:, 0], logs, atol=1e-4)
    assert f"{logs.mean():.2f}"[:-1] in rbm("evaluate", "rows.npy").stdout.decode()


@pytest.mark.parametrize("sizes", [(12, 60), (60, 12)])
@pytest.mark.parametrize("trained", [False, True])
def test_annealing_is_within_a_tenth_of_a_nat(rbm, rng, seed, sizes, trained):
    (machine,), _ = save_case(rng, *sizes, scale=0.5)
    if trained:
        causes = rng.integers(0, 2, (2000, sizes[1]))
        np.save("rows.npy", rng.random((2000, sizes[0])) < exact.down(machine, causes))
        rbm("train", "rows.npy", "--layers", f"auto,{sizes[1]}", "--updates", 1000, "--seed", seed)
        (machine,) = machines_of()
    report = evaluate(rbm, "--method", "ais", "--seed", seed)
    assert report["standard_error"] < 0.1 / stats.norm.isf(FALSE_ALARM / 2)
    assert abs(report["log_z"] - exact.log_z(machine)) < 0.1
    assert abs(report["log_z_reverse"] - exact.log_z(machine)) < 0.1


def test_score_uses_the_same_log_z_whatever_the_threads(rbm, rng, seed):
    save_case(rng, 30, 40, 5, scale=0.3)
    options = ("--steps", 200, "--seed", seed)
    report = evaluate(rbm, "--depth", 1, "--threads", 3, *options)
    assert (report["method"], report["is_bound"]) == ("ais", False)
    logs = rows_of(rbm("score", "rows.npy", "--log-probability", "--threads", 1, *options))
    assert_allclose(logs, -rows_of(rbm("score", "rows.npy")) - report["log_z"], atol=1e-4)
    assert logs.mean() == pytest.approx(report["log_likelihood"], abs=1e-4)


def test_too_short_a_run_says_what_to_raise(rbm, rng, seed):
    save_case(rng, 80, 80, scale=2)
    result = rbm("evaluate", "rows.npy", "--steps", 3, "--seed", seed, "--json", "--quiet")
    assert "disagree" in result.stderr
    assert "effective sample size" in result.stderr
    assert "Raise --steps from 3" in result.stderr
    assert not report_of(result)["reliable"]


@pytest.mark.parametrize("sizes", [(5, 4, 3), (5, 4, 3, 4)])
@pytest.mark.parametrize("method", ["exact", "ais"])
def test_a_stack_gets_the_enumerated_bound(rbm, rng, seed, sizes, method):
    machines, rows = save_case(rng, *sizes, scale=1.5)
    # From the top down: each state's probability, and the bound on its logarithm.
    truth = exact.visible_marginal(machines[-1])
    bound = np.log(truth)
    for machine in machines[-2::-1]:
        below, above = (exact.all_states(units) for units in machine[0].shape)
        down = exact.state_probabilities(exact.down(machine, above))
        up = exact.state_probabilities(exact.up(machine, below))
        truth, bound = truth @ down, (up * (bound + np.log(down.T) - np.log(up))).sum(axis=1)
    truth, bound = (values[exact.numbers(rows)].mean() for values in (np.log(truth), bound))

    report = evaluate(rbm, "--method", method, "--seed", seed)
    error = np.hypot(report["bound_error"], report["standard_error"])
    assert abs(report["log_likelihood"] - bound) < stats.norm.isf(FALSE_ALARM / 2) * error < 0.05
    assert report["is_bound"]
    assert report["log_likelihood"] < truth


def test_grey_levels_are_drawn_from_once_and_always_alike(rbm, rng):
    save_images("faces", grey_images(rng))
    rbm("train", "faces", "--layers", "auto,4", "--updates", 5, "--binarize", "sample")
    rbm("binarize", "faces", "-m", "model.safetensors", "--seed", 0, "-o", "rows.npy")
    (machine,) = machines_of()
    expected = exact.unnormalised(machine, np.load("rows.npy")).mean() - exact.log_z(machine)
    for result in (
        rbm("evaluate", "faces", "--json"),
        rbm("evaluate", "--json", input=Path("rows.npy").read_bytes()),
    ):
        assert report_of(result)["log_likelihood"] == pytest.approx(expected, abs=1e-4)


def test_what_cannot_be_computed_is_refused(refused, rng):
    save_case(rng, 26, 26)
    line = refused("evaluate", "rows.npy", "--method", "exact", status=2)
    assert "at most 25 units" in line
    huge = np.full((26, 2), 3e38, np.float32)
    save_model([(huge, huge[:, 0], huge[0])])
    for method in ("exact", "ais"):
        assert "too large" in refused("evaluate", "rows.npy", "--method", method)
