"""--valid, --log, --plot and --snapshots."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from support import exact
from support.files import machines_of, record_of, report_of


@pytest.fixture(autouse=True)
def _noise(_own_folder, rng):
    """Rows with nothing to learn, so that all learning is overfitting."""
    np.save("a.npy", rng.integers(0, 2, (40, 30)))
    np.save("valid.npy", rng.integers(0, 2, (300, 30)))


def train(rbm, seed, *options, layers="auto,12"):
    return rbm("train", "a.npy", "--layers", layers, "--batch-size", 10, "--seed", seed, *options)


def log():
    return [json.loads(line) for line in Path("log.jsonl").read_text().splitlines()]


def mean_log_likelihood(machine, name):
    return exact.unnormalised(machine, np.load(name)).mean() - exact.log_z(machine)


def test_the_best_model_seen_is_kept(rbm, seed):
    options = ("--epochs", 200, "--weight-decay", 0, "--valid", "valid.npy", "--log", "log.jsonl")
    train(rbm, seed, *options)
    scored = [record for record in log() if record["valid_log_likelihood"] is not None]
    best = max(scored, key=lambda record: record["valid_log_likelihood"])
    (machine,) = machines_of()
    for key, name in (("valid_log_likelihood", "valid.npy"), ("log_likelihood", "a.npy")):
        assert best[key] == pytest.approx(mean_log_likelihood(machine, name), abs=1e-4)
    assert best["valid_log_likelihood"] > scored[-1]["valid_log_likelihood"] + 1
    assert record_of()["kept_updates"] == [best["update"]]
    assert record_of()["recipe"]["weight_decay"] == [0]


def test_an_upper_machine_learns_from_the_best_one_below(rbm, seed):
    options = ("--epochs", 200, "--weight-decay", 0, "--valid", "valid.npy")
    train(rbm, seed, *options, "-o", "one")
    train(rbm, seed, *options, layers="auto,12,4")
    assert_array_equal(machines_of()[0][0], machines_of("one")[0][0])


def test_validation_raises_an_auto_decay_that_overfits(rbm, seed):
    train(rbm, seed, "--updates", 900, "-o", "plain")
    train(rbm, seed, "--updates", 900, "--valid", "valid.npy")
    plain, chosen = (record_of(name)["recipe"] for name in ("plain", "model.safetensors"))
    assert chosen["weight_decay"][0] > 5 * plain["weight_decay"][0]
    assert chosen | {"weight_decay": None} == plain | {"weight_decay": None}


def test_a_fraction_is_held_out_of_rows_in_any_order(rbm, seed):
    np.save("a.npy", np.repeat(np.eye(2), 500, axis=0))
    report = report_of(train(rbm, seed, "--updates", 3, "--valid-fraction", 0.5, "--json"))
    assert (report["inputs"]["rows"], report["validation"]["rows"]) == (500, 500)
    # Hoeffding's bound, which holds without replacement too, at a chance of 1e-7.
    assert abs(np.array(machines_of()[0][1])).max() < 0.6


@pytest.mark.parametrize("method", ["pcd", "tempering", "mean-field"])
def test_watching_changes_nothing(rbm, seed, method):
    options = ("--updates", "18,9", "--method", method)
    train(rbm, seed, *options, "-o", "plain", layers="auto,6,4")
    watching = ("--log", "log.jsonl", "--plot", "a.png", "--snapshots", 4)
    train(rbm, seed, *options, *watching, layers="auto,6,4")
    saved = sorted(Path().glob("model.update-*"))
    assert [path.name for path in saved] == [
        f"model.update-{update:02}.safetensors" for update in (1, 3, 9, 27)
    ]
    assert saved[-1].read_bytes() == Path("model.safetensors").read_bytes()
    assert saved[-1].read_bytes() == Path("plain").read_bytes()
    early = report_of(rbm("info", "--json", "-m", saved[2]))
    assert (early["layers"], early["kept_updates"]) == ([30, 6], [9])
    assert [(record["layer"], record["epoch"], record["update"]) for record in log()] == [
        *((0, epoch, min(4 * epoch, 18)) for epoch in range(1, 6)),
        *((1, epoch, min(4 * epoch, 9)) for epoch in range(1, 4)),
    ]
    with Image.open("a.png") as picture:
        assert picture.width > 2 * picture.height


def test_a_long_log_has_every_epoch_and_the_true_error(rbm, seed):
    rows = np.load("a.npy")[:10]
    np.save("a.npy", rows)
    Path("log.jsonl").write_text("an older run\n")
    train(rbm, seed, "--epochs", 500, "--log", "log.jsonl", "--lr", 0.002, layers="auto,3")
    assert [record["epoch"] for record in log()] == list(range(1, 501))
    (machine,) = machines_of()
    wrong = (exact.down(machine, exact.up(machine, rows)) > 0.5) != rows
    assert log()[-1]["reconstruction_error"] == pytest.approx(wrong.mean(), abs=1.01 / rows.size)


def test_a_model_to_start_from_stays_if_it_is_the_best(rbm, seed):
    train(rbm, seed, "--updates", 1, "--lr", 0, "-o", "first")
    options = ("--updates", 40, "--lr", 2, "--weight-decay", 0, "--log", "log.jsonl")
    train(rbm, seed, "--from", "first", "--valid", "valid.npy", *options)
    assert_array_equal(machines_of()[0][0], machines_of("first")[0][0])
    assert [record["epoch"] for record in log()] == list(range(1, 11))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--valid a.npy", "the training rows themselves"),
        ("--valid one.npy", "only 1 row"),
        ("--from first --valid-fraction 0.5", "now held out"),
        ("--from first", "leaves out the top 1 machine"),
        ("--snapshots 2 -o first", "first.update-3.safetensors"),
    ],
)
def test_what_would_mislead_gets_a_warning(rbm, seed, options, words):
    np.save("one.npy", np.load("valid.npy")[:1])
    train(rbm, seed, "--updates", "2,1", "--snapshots", 1, "-o", "first", layers="auto,12,3")
    assert words in train(rbm, seed, "--updates", 2, "--quiet", *options.split()).stderr
