import json
import os
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from support import exact
from support.files import QUICK, grey_images, machines_of, record_of, save_images

MODEL = Path("model.safetensors")


@pytest.fixture
def images(rng):
    save_images("faces", grey_images(rng))


@pytest.mark.usefixtures("images")
@pytest.mark.parametrize("method", ["pcd", "cd", "mean-field"])
def test_one_seed_gives_one_file_with_any_threads(rbm, seed, method):
    train = (
        "train",
        "faces",
        "--layers",
        "auto,70,20",
        "--updates",
        20,
        "--method",
        method,
        "-o",
        "-",
    )
    files = [rbm(*train, "--seed", seed, "--threads", n).stdout for n in (1, 2, 5)]
    assert files[0] == files[1] == files[2] != rbm(*train, "--seed", seed + 1).stdout


@pytest.mark.usefixtures("images")
def test_a_fresh_seed_is_printed_and_recorded(rbm):
    first = rbm("train", "faces", *QUICK)
    seed = record_of()["seed"]
    assert f"seed {seed}" in first.stderr
    assert rbm("train", "faces", *QUICK, "--seed", seed, "-o", "-").stdout == MODEL.read_bytes()


@pytest.mark.usefixtures("images")
def test_the_first_line_names_the_method_and_stray_files_get_one_note(rbm):
    for stray in (".DS_Store", "._0.png", "README"):
        Path("faces", stray).write_text("not a picture")
    result = rbm("train", "faces", *QUICK, "--method", "mean-field")
    assert "mean-field (the article's rule)" in result.stderr.splitlines()[0]
    assert result.stderr.count("passed over 3") == 1
    assert "Niblack" in result.stderr
    assert not result.stdout


@pytest.mark.usefixtures("images")
def test_json_reports_the_recipe_and_the_measured_error(rbm):
    result = rbm("train", "faces", "--layers", "120,9", "--epochs", 300, "--json", "--quiet")
    assert not result.stderr
    report = json.loads(result.stdout)
    assert report["layers"] == [120, 9]
    assert report["recipe"]["updates"] == [300]
    rbm("binarize", "faces", "-o", "rows.npy")
    rows, machine = np.load("rows.npy"), machines_of()[0]
    wrong = (exact.down(machine, exact.up(machine, rows)) > 0.5) != rows
    assert report["reconstruction_error"] == pytest.approx(wrong.mean(), abs=1 / rows.size)


@pytest.mark.parametrize("method", ["pcd", "cd", "tempering"])
def test_default_settings_learn_a_small_distribution(rbm, rng, seed, method):
    truth = exact.visible_marginal(exact.random_machine(np.random.default_rng(0), 6, 3, 3))
    rows = exact.all_states(6)[np.sort(rng.choice(64, 20_000, p=truth))]  # sorted, as by class
    np.save("a.npy", rows)
    assert (
        "warning"
        not in rbm(
            "train", "a.npy", "--layers", "auto,12", "--method", method, "--seed", seed
        ).stderr
    )
    independent = exact.state_probabilities(rows.mean(axis=0)[None])[0]
    gap, independent_gap = (
        truth @ np.log(truth / model)
        for model in (exact.visible_marginal(machines_of()[0]), independent)
    )
    assert gap < independent_gap / 10


@pytest.mark.parametrize("method", ["pcd", "cd", "mean-field"])
@pytest.mark.parametrize(
    "rows",
    [
        np.eye(7)[:, :1],
        np.eye(7)[:1],
        np.ones((1, 1)),
        np.zeros((9, 4)),
        np.tile(np.eye(3), (42, 1)),
    ],
    ids=["one column", "one row", "one cell", "constant", "a row more than a batch"],
)
def test_awkward_tables_give_a_finite_model(rbm, rows, method):
    np.save("a.npy", rows)
    rbm("train", "a.npy", "--layers", "auto,3,2", "--method", method)
    assert all(np.isfinite(array).all() for array in load_file(MODEL).values())


def test_a_very_sparse_table_gives_features_that_differ_between_rows(rbm, rng):
    rows = rng.random((1000, 20_000), np.float32) < 0.002
    np.save("a.npy", rows)
    rbm("train", "a.npy", "--layers", "auto,32", "--epochs", 10)
    features = exact.up(machines_of()[0], rows[:200])
    assert 0.05 < features.mean() < 0.95
    assert features.std(axis=0).min() > 0.005


@pytest.mark.usefixtures("images")
def test_only_the_default_output_keeps_a_backup(rbm):
    MODEL.write_text("older")
    rbm("train", "faces", *QUICK)
    assert Path(f"{MODEL}.bak").read_text() == "older"
    rbm("train", "faces", *QUICK, "--out", MODEL)
    assert Path(f"{MODEL}.bak").read_text() == "older"


def test_data_on_a_pipe_gives_the_same_model_as_its_file(rbm):
    np.save("a.npy", np.eye(5))
    train = ("train", *QUICK, "--seed", 1, "-o", "-")
    assert rbm(*train, input=Path("a.npy").read_bytes()).stdout == rbm(*train, "a.npy").stdout


def test_with_no_data_the_demo_set_stands_in_with_a_warning_first_and_last(rbm):
    for _ in range(2):  # a model of the demo set may be replaced
        lines = rbm("train", *QUICK).stderr.splitlines()
        assert all("warning" in line and "demo set" in line for line in (lines[0], lines[-1]))
    assert record_of()["inputs"]["demo"]


@pytest.mark.usefixtures("images")
def test_the_demo_set_never_stands_in_for_a_real_run(rbm, refused):
    assert "no data" in refused("train", "--out", "a.safetensors", status=2)
    assert "standard input is empty" in refused("train", input=b"")
    rbm("train", "faces", *QUICK)
    assert "not of the demo set" in refused("train", status=2)


@pytest.mark.usefixtures("images")
def test_a_job_array_needs_its_own_output(refused):
    assert "--out" in refused(
        "train", "faces", status=2, env=os.environ | {"SLURM_ARRAY_TASK_ID": "3"}
    )


@pytest.mark.usefixtures("images")
def test_a_backup_that_cannot_be_written_is_refused_before_the_work(refused):
    MODEL.write_text("older")
    Path(f"{MODEL}.bak").mkdir()
    assert ".bak: is a folder" in refused("train", "faces")


@pytest.mark.usefixtures("images")
def test_an_older_model_among_the_images_may_be_replaced(rbm):
    for _ in range(2):
        rbm("train", ".", *QUICK)
    assert record_of()["inputs"]["rows"] == 12
