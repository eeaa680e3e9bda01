import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from support import exact
from support.files import QUICK, grey_images, rows_of, save_images, save_model
from support.statistics import assert_follows, assert_rates


@pytest.fixture
def machines():
    rng = np.random.default_rng(0)
    stack = [exact.random_machine(rng, 4, 3), exact.random_machine(rng, 3, 2)]
    save_model(stack)
    return stack


@pytest.mark.parametrize("sampler", ["gibbs", "random-scan"])
def test_rows_follow_the_first_machine_at_the_temperature(rbm, machines, seed, sampler):
    options = ("--depth", 1, "--temperature", 0.8, "--count", 20_000, "--steps", 100)
    rows = rows_of(rbm("sample", *options, "--sampler", sampler, "--seed", seed))
    assert_follows(exact.numbers(rows), exact.visible_marginal(machines[0], 0.8))
    assert (rows[:1024] != rows[1024:2048]).any()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: f"\ufeff# q\n{text}\n".replace("\n", " \r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
    ids=["plain", "windows", "utf-16"],
)
def test_a_random_scan_step_is_an_update_for_each_site_by_its_weight(rbm, machines, seed, saved):
    q = np.array([9, 1, 2, 0.5, 3, 1, 4])
    Path("q.txt").write_bytes(saved("\n".join(map(str, q))))
    options = ("--depth", 1, "--density", 0, "--steps", 1, "--count", 30_000, "--seed", seed)
    rows = rows_of(rbm("sample", *options, "--sampler", "random-scan", "--site-weights", "q.txt"))
    start = np.zeros((8, 16))
    start[:, 0] = exact.state_probabilities(exact.up(machines[0], np.zeros((1, 4))))[0]
    step = np.linalg.matrix_power(exact.single_site_matrix(machines[0], q / q.sum()), 7)
    assert_follows(exact.numbers(rows), (start.ravel() @ step).reshape(8, 16).sum(axis=0))


def test_the_articles_experiment(rbm, machines, seed):
    options = (
        "--depth",
        1,
        "--sampler",
        "mean-field",
        "--temperature",
        0.8,
        "--count",
        5000,
        "--seed",
        seed,
    )
    expected = rows_of(rbm("sample", *options, "--steps", 0))
    assert_rates(expected, 0.15)
    for _ in range(5):
        expected = exact.down(machines[0], exact.up(machines[0], expected, 0.8), 0.8)
    assert_allclose(
        rows_of(rbm("sample", *options, "--steps", 5, "--probabilities")), expected, atol=1e-5
    )


@pytest.mark.usefixtures("machines")
def test_every_way_to_ask_gives_the_same_rows(rbm, seed):
    sample = ("sample", "--seed", seed, "--count", 1500, "--steps", 20)
    rows = rows_of(rbm(*sample, "--threads", 1))
    rbm(*sample, "--threads", 5, "--out", "a.npy")
    assert_array_equal(np.load("a.npy"), rows)
    piped = rbm(*sample, "-m", "-", "--format", "npy", input=Path("model.safetensors").read_bytes())
    assert_array_equal(np.load(io.BytesIO(piped.stdout)), rows)
    assert rbm(*sample, "--column-names").stdout.startswith(b"v0,v1,v2,v3\n")


@pytest.mark.usefixtures("machines")
def test_chains_start_at_the_given_rows(rbm):
    np.save("start.npy", 2 * np.eye(4)[:3] - 1)
    sample = ("sample", "--start", "start.npy", "--depth", 1, "--steps", 0)
    assert_array_equal(rows_of(rbm(*sample)), np.eye(4)[:3])
    assert_array_equal(rows_of(rbm(*sample, "--count", 5)), np.eye(4)[[0, 1, 2, 0, 1]])


@pytest.mark.parametrize("pair", [(-1, 1), (0, 255), (0.5, 1000.25)])
def test_rows_are_written_in_the_training_datas_values(rbm, pair):
    np.save("a.npy", np.array(pair)[np.eye(6, dtype=int)])
    rbm("train", "a.npy", *QUICK)
    rbm("sample", "--out", "b.npy")
    assert set(rows_of(rbm("sample")).ravel()) == set(np.load("b.npy").ravel()) == set(pair)


def test_the_animation_ends_on_the_still_picture(rbm, rng, seed):
    save_images("faces", grey_images(rng))
    rbm("train", "faces", *QUICK)
    for name in ("a.gif", "a.webp", "a.png"):
        rbm("sample", "--count", 4, "--steps", 5, "--seed", seed, "--out", name)
    with Image.open("a.png") as file:
        still = np.asarray(file).astype(int)
    for name in ("a.gif", "a.webp"):
        with Image.open(name) as file:
            assert file.n_frames == 6
            file.seek(5)
            assert np.abs(np.asarray(file.convert("L"))[-len(still) :] - still).max() <= 8


def test_every_gives_the_rows_of_shorter_runs(rbm, rng, seed):
    save_model([exact.random_machine(rng, 9, 5)])
    sample = ("sample", "--count", 1030, "--seed", seed)
    rows = rows_of(rbm(*sample, "--steps", 7, "--every", 3))
    assert len(rows) == 2 * 1030
    for step in (3, 6):
        own = rows[rows[:, 1] == step]
        assert_array_equal(own[:, 0], np.arange(1030))
        assert_array_equal(own[:, 2:], rows_of(rbm(*sample, "--steps", step)))
    rbm(*sample, "--steps", 7, "--every", 3, "--out", "a.npy")
    assert_array_equal(np.load("a.npy"), rows)


def test_each_row_of_a_stack_is_passed_down_afresh(rbm, seed):
    coins = (np.zeros((3, 2), np.float32), np.zeros(3, np.float32), np.zeros(2, np.float32))
    save_model([coins, exact.mirrored(coins)])
    rows = rows_of(rbm("sample", "--count", 1, "--steps", 800, "--every", 1, "--seed", seed))
    assert_follows(exact.numbers(rows[:, 2:]), np.full(8, 1 / 8))


def test_the_trace_has_the_energy_of_every_step_and_changes_nothing(rbm, seed):
    machine = exact.random_machine(np.random.default_rng(0), 3, 2)
    save_model([machine])
    sample = ("sample", "--count", 1100, "--steps", 20, "--temperature", 0.7, "--seed", seed)
    plain = rbm(*sample, "--column-names").stdout
    assert rbm(*sample, "--column-names", "--trace", "t.csv").stdout == plain
    assert Path("t.csv").read_text().startswith("chain,step,energy\n0,1,")
    trace = np.loadtxt("t.csv", delimiter=",", skiprows=1)
    assert len(np.unique(trace[:, :2], axis=0)) == len(trace) == 1100 * 20
    states = exact.all_states(5)
    gaps = abs(trace[trace[:, 1] == 20, 2:] - exact.energy(machine, states[:, :3], states[:, 3:]))
    assert gaps.min(axis=1).max() < 1e-5
    assert_follows(gaps.argmin(axis=1), exact.joint(machine, 0.7))
