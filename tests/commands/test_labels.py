"""Labels and fine-tuning, through the commands."""

import csv
import json
import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import expit

from interruptions import survive
from support import exact
from support.files import machines_of, record_of, report_of, rows_of, save_images
from support.statistics import assert_follows

FILES = Path(__file__).parents[1] / "files"
NAMES = np.array(["-1", "=cat", "sea horse"])
PATTERNS = np.repeat(np.eye(3, dtype=int), 2, axis=1)
LABELLED = ("train", "rows.csv", "--label-column", "kind", "--k", 2, "--updates", 150)


@pytest.fixture(autouse=True)
def table(rng):
    """Three kinds of row that differ in four cells, with at most one cell of noise."""
    kinds = np.arange(90) % 3
    noise = np.eye(18, 6, dtype=int)[rng.integers(18, size=90)]
    table = pd.DataFrame(PATTERNS[kinds] ^ noise, columns=list("abcdef")).assign(kind=NAMES[kinds])
    table.to_csv("rows.csv", index=False)
    np.save("states.npy", exact.all_states(6))
    return table


def test_a_labelled_machine_gives_the_figures_of_enumeration(rbm, seed):
    rbm(*LABELLED, "--layers", "auto,5", "--updates", 40, "--seed", seed)
    assert record_of()["labels"]["classes"] == NAMES.tolist()
    joint = exact.labelled_joint(machines_of()[0], 3).sum(axis=2)
    of_rows = joint.sum(axis=1)
    chances = rows_of(rbm("classify", "states.npy", "--probabilities"))
    assert_allclose(chances, joint / of_rows[:, None], atol=1e-5)
    logs = rows_of(rbm("score", "states.npy", "--log-probability"))
    assert_allclose(logs.ravel(), np.log(of_rows), atol=1e-4)
    ais = ("--method", "ais", "--steps", 300, "--chains", 2000, "--seed", seed)
    estimate = report_of(rbm("evaluate", "states.npy", "--json", *ais))
    assert (
        abs(estimate["log_likelihood"] - np.log(of_rows).mean())
        < 6 * estimate["standard_error"] + 1e-4
    )
    assert estimate["log_z_reverse"] == pytest.approx(estimate["log_z"], abs=0.05)
    held = rbm("sample", "--label", "=cat", "--count", 4000, "--steps", 300, "--seed", seed)
    assert_follows(exact.numbers(rows_of(held)), joint[:, 1] / joint[:, 1].sum())


@pytest.mark.parametrize("tuning", ["none", "up-down", "backprop"])
def test_a_stack_names_its_rows_and_every_command_takes_it(rbm, table, seed, tuning):
    options = (
        "--layers",
        "auto,12,10",
        "--fine-tune",
        tuning,
        "--valid",
        "rows.csv",
        "--seed",
        seed,
    )
    options += () if tuning == "none" else ("--fine-tune-epochs", 60)
    rbm(*LABELLED, *options, "--weight-decay", 0, "--log", "log.jsonl", "--plot", "curves.png")
    last = json.loads(Path("log.jsonl").read_text().splitlines()[-1])
    assert last["layer"] == 1 + (tuning != "none")
    assert max(last["error_rate"], last["valid_error_rate"]) < 0.15

    # The label column may be there or not, and text that looks like a formula is guarded.
    table.drop(columns="kind").to_csv("bare.csv", index=False)
    lines = rbm("classify", "bare.csv").stdout.decode().splitlines()
    assert set(lines) == {"-1", "'=cat", "sea horse"}
    given = np.array([cell.lstrip("'") for (cell,) in csv.reader(lines)])
    report = report_of(
        rbm("classify", "rows.csv", "--label-column", "kind", "--json", "-o", "y.npy")
    )
    assert_array_equal(np.load("y.npy"), given)
    assert report["error_rate"] == (given != table.kind).mean()
    assert report["confusion"] == pd.crosstab(table.kind, given).to_numpy().tolist()
    assert (report["method"] == "free energy") == (tuning != "backprop")

    assert rows_of(rbm("sample", "--steps", 5, "--sampler", "random-scan")).shape == (64, 6)
    assert rows_of(rbm("encode", "rows.csv")).shape == (90, 10)
    assert rows_of(rbm("reconstruct", "rows.csv", "--depth", 2, "--draw")).shape == (90, 6)
    if tuning == "up-down":
        assert rows_of(rbm("kernels", "--format", "csv", "-o", "-")).shape == (6, 10)
        assert report_of(rbm("diagnose", "--steps", 40, "--json"))["steps"] == 40
        assert b"fine-tuned by  up-down" in rbm("info").stdout


def test_the_bound_of_an_untied_stack_is_the_enumerated_one(rbm, seed):
    tuning = ("--fine-tune", "up-down", "--fine-tune-epochs", 100, "--fine-tune-lr", 0.05)
    rbm(*LABELLED, "--layers", "auto,4,3", *tuning, "--seed", seed)
    tensors = {name: array.astype(float) for name, array in load_file("model.safetensors").items()}
    assert np.abs(tensors["recognition.0.weights"] - tensors["generative.0.weights"].T).max() > 0.1
    up, down = (
        exact.state_probabilities(
            expit(
                exact.all_states(units) @ tensors[f"{kind}.0.weights"] + tensors[f"{kind}.0.bias"]
            )
        )
        for kind, units in (("recognition", 6), ("generative", 4))
    )
    prior = exact.labelled_joint(machines_of()[1], 3).sum(axis=(1, 2))
    bound = (up * np.log(prior * down.T / up)).sum(axis=1).mean()
    report = report_of(rbm("evaluate", "states.npy", "--json", "--seed", seed))
    assert abs(report["log_likelihood"] - bound) < 6 * report["bound_error"] + 1e-4
    samples = rbm("sample", "--count", 5000, "--steps", 20, "--sampler", "tempering", "--label=-1")
    assert len(rows_of(samples)) == 5000


def test_a_transposed_top_begins_at_the_first_machines_likelihood(rbm, refused):
    options = ("train", "states.npy", "--init", "transposed", "--updates", "30,0")
    rbm(*options, "--layers", "auto,4,6")
    first, whole = (
        report_of(rbm("evaluate", "states.npy", "--json", "--depth", d)) for d in (1, 2)
    )
    assert whole["log_likelihood"] == pytest.approx(first["log_likelihood"], abs=1e-5)
    assert "--layers 6,4,6" in refused(*options, "--layers", "auto,4,5", status=2)


def test_fine_tuning_a_model_leaves_its_machines_and_builds_on_earlier_tuning(rbm):
    rbm(
        *LABELLED,
        "--layers",
        "auto,5,4",
        "--fine-tune",
        "up-down",
        "--fine-tune-epochs",
        9,
        "-o",
        "a",
    )
    again = ("train", "rows.csv", "--label-column", "kind", "--from", "a")
    rbm(*again, "--fine-tune", "backprop", "--fine-tune-lr", 0, "--fine-tune-epochs", 1, "-o", "b")
    before, after = load_file("a"), load_file("b")
    for name in before:
        assert "base_rates" in name or (before[name] == after[name]).all()
    assert_array_equal(after["classifier.0.weights"], before["recognition.0.weights"])
    assert "fine-tuning of --from is left out" in rbm(*again, "--updates", 1, "-o", "c").stderr


def test_up_down_gives_the_same_weights_in_one_run_or_in_two(rbm, seed):
    common = (*LABELLED, "--layers", "auto,5,4", "--updates", 9, "--seed", seed)
    tuning = ("--fine-tune", "up-down", "--fine-tune-epochs", 9)
    rbm(*common, *tuning, "-o", "one")
    rbm(*common, "-o", "greedy")
    rbm(*common, *tuning, "--from", "greedy", "--updates", 0, "-o", "two")
    np.testing.assert_equal(load_file("one"), load_file("two"))


def test_the_recipe_of_a_tuned_model_repeats_it_and_other_labels_are_another_run(
    rbm, refused, table
):
    rbm(
        *LABELLED,
        "--layers",
        "auto,5",
        "--fine-tune",
        "backprop",
        "--fine-tune-epochs",
        3,
        "-o",
        "a",
    )
    Path("a.toml").write_bytes(rbm("info", "-m", "a", "--recipe").stdout)
    rbm("train", "rows.csv", "--config", "a.toml", "-o", "b")
    assert Path("a").read_bytes() == Path("b").read_bytes()
    table.assign(kind=np.roll(table.kind, 1)).to_csv("rows.csv", index=False)
    assert "the labels differ" in refused(
        "train", "rows.csv", "--config", "a.toml", "-o", "b", "--resume"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="ranks are found through /proc")
@pytest.mark.parametrize(("tuning", "epochs"), [("up-down", 500), ("backprop", 3000)])
def test_fine_tuning_that_is_killed_at_random_ends_as_an_undisturbed_run(seed, tuning, epochs):
    options = (*LABELLED[1:], "--layers", "auto,40,30", "--updates", 20, "--batch-size", 12)
    options += ("--fine-tune", tuning, "--fine-tune-epochs", epochs, "--valid-fraction", 0.2)
    chance = random.Random(f"{seed}{tuning}")
    # On a fast machine a run may end before its first kill.
    assert any(survive(Path(), options, 3, chance)["kills"] for _ in range(10))


def test_a_picture_has_a_row_for_each_class(rbm, seed):
    for name, level in (("dark", 0), ("light", 255)):
        save_images(f"set/{name}", np.full((6, 4, 4), level, np.uint8))
    rbm(
        "train",
        "set",
        "--label-folders",
        "--layers",
        "auto,6",
        "--updates",
        300,
        "--method",
        "tempering",
        "--seed",
        seed,
    )
    assert b"0 of 12 rows" in rbm("classify", "set", "--label-folders").stdout
    rbm("sample", "--sampler", "tempering", "--steps", 30, "--out", "classes.gif", "--seed", seed)
    with Image.open("classes.gif") as animation:
        animation.seek(animation.n_frames - 1)
        right = np.asarray(animation.convert("L"))[40:, animation.width // 2 :]
    assert np.median(right[: len(right) // 2]) < 60 < 200 < np.median(right[len(right) // 2 :])


@pytest.mark.parametrize(
    ("labels", "options", "status", "words"),
    [
        ("a\nb\n", (), 1, "has 2 labels, but the data has 64 rows"),
        ("NA\n" * 64, (), 1, "gives no row a label"),
        ("a\n\n" * 32, (), 1, "only one class, 'a'"),
        ("a\nb\n" * 32, ("--method", "mean-field"), 2, "no labels"),
        ("a\nb\n" * 32, ("--fine-tune", "up-down"), 2, "needs a stack"),
        ("a\nb\n" * 32, ("--fine-tune", "backprop", "--valid", "states.npy"), 1, "--valid-labels"),
        ("a\nb\n" * 32, ("--out", "y.txt"), 1, "is also an input"),
    ],
)
def test_labels_that_cannot_serve_are_refused(refused, labels, options, status, words):
    Path("y.txt").write_text(labels)
    assert words in refused("train", "states.npy", "--labels", "y.txt", *options, status=status)


def test_a_class_that_the_model_lacks_is_refused(refused):
    tuned, plain = FILES / "model-format-2.safetensors", FILES / "model-format-1.safetensors"
    assert "Did you mean 'cat'?" in refused("sample", "-m", tuned, "--label", "cats", status=2)
    assert "--depth" in refused("sample", "-m", tuned, "--label", "cat", "--depth", 1, status=2)
    assert "has none" in refused("sample", "-m", plain, "--label", "cat", status=2)
    assert "has no classes" in refused("classify", "states.npy", "-m", plain, status=2)
    assert "give --labels" in refused("train", "states.npy", "--fine-tune", "backprop", status=2)
