from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from support import exact
from support.files import QUICK, grey_images, rows_of, save_images, save_model
from support.statistics import assert_follows, hoeffding

NAN = np.nan
GAPPED = np.array([1, NAN, 0, NAN, NAN, 1])


@pytest.fixture
def machine(rng):
    machine = exact.random_machine(rng, 6, 3)
    save_model([machine])
    return machine


def conditional(machine):
    """The probability of each visible state, given the cells that GAPPED has."""
    agrees = ((exact.all_states(6) == GAPPED) | np.isnan(GAPPED)).all(axis=1)
    weights = exact.visible_marginal(machine) * agrees
    return weights / weights.sum()


def test_whole_rows_go_up_and_down(rbm, rng):
    lower, upper = exact.random_machine(rng, 6, 4), exact.random_machine(rng, 4, 3)
    save_model([lower, upper])
    rows = exact.all_states(6)
    np.save("a.npy", rows)

    def passed(*options):
        return rows_of(rbm("reconstruct", "a.npy", *options))

    once = exact.down(lower, exact.up(lower, rows))
    assert_allclose(passed("--probabilities"), once, atol=1e-5)
    clear = np.abs(once - 0.5) > 1e-4
    assert_array_equal(passed()[clear], once[clear] > 0.5)
    twice = exact.down(lower, exact.up(lower, once))
    assert_allclose(passed("--probabilities", "--steps", 2), twice, atol=1e-5)
    deep = exact.down(lower, exact.down(upper, exact.up(upper, exact.up(lower, rows))))
    assert_allclose(passed("--probabilities", "--depth", 2), deep, atol=1e-5)


@pytest.mark.usefixtures("every_instruction_set")
def test_drawn_cells_follow_the_exact_conditional_distribution(rbm, machine, seed):
    np.save("a.npy", np.tile(GAPPED, (20_000, 1)))
    drawn = rows_of(rbm("reconstruct", "a.npy", "--draw", "--seed", seed))
    assert_follows(exact.numbers(drawn), conditional(machine))


def test_a_draw_from_a_whole_row_is_one_gibbs_sweep(rbm, machine, seed):
    np.save("a.npy", np.tile(exact.all_states(6)[37], (20_000, 1)))
    drawn = rows_of(rbm("reconstruct", "a.npy", "--draw", "--seed", seed))
    assert_follows(exact.numbers(drawn), exact.sweep_matrix(machine)[37])


def test_a_draw_through_a_stack_passes_states_up_and_down(rbm, rng, seed):
    lower, upper = exact.random_machine(rng, 4, 3), exact.random_machine(rng, 3, 2)
    save_model([lower, upper])
    np.save("a.npy", np.ones((20_000, 4)))
    expected = (
        exact.state_probabilities(exact.up(lower, np.ones((1, 4))))
        @ exact.sweep_matrix(upper)
        @ exact.state_probabilities(exact.down(lower, exact.all_states(3)))
    )
    drawn = rows_of(rbm("reconstruct", "a.npy", "--draw", "--depth", 2, "--seed", seed))
    assert_follows(exact.numbers(drawn), expected[0])


def test_probabilities_of_missing_cells_are_their_conditional_means(rbm, machine, seed):
    np.save("a.npy", np.tile(GAPPED, (4000, 1)))
    found = rows_of(rbm("reconstruct", "a.npy", "--probabilities", "--seed", seed))
    # Each row is the mean of eight independent chains.
    bound = hoeffding(8 * len(found), 6)
    assert_allclose(found.mean(axis=0), conditional(machine) @ exact.all_states(6), atol=bound)
    likelier = rows_of(rbm("reconstruct", "a.npy", "--seed", seed))
    assert_array_equal(likelier[found != 0.5], found[found != 0.5] > 0.5)


@pytest.mark.usefixtures("machine")
def test_the_seed_alone_decides_the_cells(rbm, rng, seed):
    rows = np.where(rng.random((1500, 6)) < 0.2, NAN, rng.integers(0, 2, (1500, 6)))
    rows[[0, -1], 0] = 1
    np.save("a.npy", rows)
    np.savetxt("a.csv", rows, "%g", ",")
    options = ("--draw", "--steps", 5, "--seed")
    expected = rbm("reconstruct", "a.npy", *options, seed, "--threads", 1).stdout
    text = Path("a.csv").read_bytes()
    assert rbm("reconstruct", *options, seed, "--threads", 3, input=text).stdout == expected
    assert rbm("reconstruct", "a.npy", *options, seed + 1).stdout != expected


def test_a_table_comes_back_in_its_own_terms(rbm, rng):
    # Two questions that always agree, and two that always differ.
    pairs = rng.integers(0, 2, (200, 2))
    answers = np.where(np.c_[pairs[:, [0, 0, 1]], 1 - pairs[:, 1]], "TRUE", "FALSE")
    np.savetxt("a.csv", answers, "%s", ",", header="a,b,c,d", comments="")
    rbm(
        "train",
        "a.csv",
        "--layers",
        "auto,8",
        "--updates",
        2000,
        "--lr",
        0.03,
        "--method",
        "cd",
        "--k",
        1,
    )
    text = b"id;d;c;b;a\nx;?;true;;true\ny;TRUE;NA;FALSE;\nz;true;true;true;false\n"
    result = rbm("reconstruct", "--names", "--column-names", "--only-missing", input=text)
    assert result.stdout.decode().split() == [
        "name,a,b,c,d",
        "x,TRUE,TRUE,TRUE,FALSE",
        "y,FALSE,FALSE,FALSE,TRUE",
        "z,FALSE,TRUE,TRUE,TRUE",
    ]
    assert "--only-missing" in rbm("reconstruct", "-q", input=text).stderr


@pytest.mark.parametrize("white", [1, 255])
def test_a_mask_marks_the_same_cells_as_nan_does(rbm, rng, seed, white):
    images = grey_images(rng)
    save_images("faces", images)
    rbm("train", "faces", *QUICK, "--threshold", 0.5)
    mask = np.zeros((10, 12), bool)
    mask[5:, 2:] = True
    Image.fromarray(mask.repeat(2, 0).repeat(2, 1) * np.uint8(white)).save("mask.png")
    np.save("holes.npy", np.where(mask, NAN, images))
    options = ("--probabilities", "--seed", seed)
    masked = rows_of(rbm("reconstruct", "faces", "--mask", "mask.png", *options))
    assert_array_equal(masked, rows_of(rbm("reconstruct", "holes.npy", *options)))
    assert_array_equal(masked[:, ~mask.ravel()], images[:, ~mask] > 127)
    assert (masked[:, mask.ravel()] % 1 > 0).all()


@pytest.mark.usefixtures("machine")
def test_bad_usage(refused):
    np.save("a.npy", np.eye(6))
    np.save("mask.npy", np.ones(5))
    assert "not both" in refused("reconstruct", "a.npy", "--draw", "--probabilities", status=2)
    assert "has 5 values" in refused("reconstruct", "a.npy", "--mask", "mask.npy")
    assert "several rows" in refused("reconstruct", "a.npy", "--mask", "a.npy")
    assert "both the model" in refused("reconstruct", "-", "-m", "-", status=2)
