import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from support import exact
from support.files import QUICK, grey_images, record_of, rows_of, save_images, save_model


@pytest.mark.usefixtures("every_instruction_set")
def test_encode_passes_probabilities_up_to_the_depth(rbm, rng):
    machines = [exact.random_machine(rng, 70, 33, 0.3), exact.random_machine(rng, 33, 5)]
    save_model(machines)
    rows = rng.integers(0, 2, (300, 70))
    np.save("a.npy", rows)
    first = exact.up(machines[0], rows)
    assert_allclose(rows_of(rbm("encode", "a.npy", "--depth", 1)), first, atol=1e-5)
    rbm("encode", "a.npy", "--out", "top.npy")
    assert_allclose(np.load("top.npy"), exact.up(machines[1], first), atol=1e-5)


@pytest.mark.usefixtures("every_instruction_set")
def test_score_is_the_free_energy(rbm, rng):
    small = exact.random_machine(rng, 5, 4, 3)
    save_model([small, exact.random_machine(rng, 4, 2)])
    visible, hidden = exact.all_states(5), exact.all_states(4)
    np.save("a.npy", visible)
    summed = [-logsumexp(-exact.energy(small, np.tile(v, (16, 1)), hidden)) for v in visible]
    assert_allclose(rows_of(rbm("score", "a.npy"))[:, 0], summed, atol=3e-5)

    weights, visible_bias, hidden_bias = wide = exact.random_machine(rng, 5, 3001, 0.1)
    save_model([wide])
    formula = -visible @ visible_bias - np.logaddexp(0, visible @ weights + hidden_bias).sum(axis=1)
    assert_allclose(rows_of(rbm("score", "a.npy"))[:, 0], formula, rtol=1e-6)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("faces", ()),
        ("faces", ("--binarize", "otsu", "--size", "6x4")),
        ("grey.csv", ("--shape", "12x10", "--transpose", "--size", "5x5")),
        ("grey.csv", ("--threshold", 100)),
        ("signs.csv", ()),
    ],
)
def test_raw_files_and_binarized_rows_encode_alike(rbm, rng, data, options):
    images = grey_images(rng)
    save_images("faces", images)
    pd.DataFrame(images.reshape(12, -1)).add_prefix("p").to_csv("grey.csv")
    pd.DataFrame(np.where(images[:, 0] > 100, 1, -1)).to_csv("signs.csv", sep=";")
    rbm("train", data, *QUICK, *options)
    for extras in ((), ("--names",), ("--names", "--column-names")):
        binary = rbm("binarize", data, "-m", "model.safetensors", *extras).stdout
        assert rbm("encode", *extras, input=binary).stdout == rbm("encode", data, *extras).stdout


def test_a_tar_on_a_pipe_encodes_as_its_folder_does(rbm, rng):
    save_images("faces", grey_images(rng, 9))
    rbm("train", "faces", *QUICK)
    expected = rbm("encode", "faces", "--names").stdout
    for kind in ("gztar", "zip"):
        archive = Path(shutil.make_archive("a", kind, ".", "faces")).read_bytes()
        assert sorted(rbm("encode", "--names", input=archive).stdout.split()) == expected.split()


@pytest.fixture
def survey(rbm, rng):
    answers = np.where(rng.integers(0, 2, (20, 4)), "Yes", "No")
    table = pd.DataFrame(answers, columns=["=a", "b c", "größe", "d"])
    table.insert(0, "person", [f"p{n}" for n in range(20)])
    table.to_csv("survey.csv", index=False)
    rbm("train", "survey.csv", *QUICK)
    return table


def test_reordered_and_further_columns_change_nothing(rbm, survey):
    expected = rbm("encode", "survey.csv", "--names").stdout
    assert expected.startswith(b"p0,")
    survey.assign(note="x")[["d", "note", "größe", "person", "=a", "b c"]].to_csv("b.csv")
    assert rbm("encode", "b.csv", "--names").stdout == expected


def test_the_model_keeps_the_columns_and_the_words(rbm, survey):
    assert record_of()["columns"]["header"] == list(survey.columns)
    assert "person" in rbm("info").stdout.decode()
    drawn = rbm("sample", "--column-names").stdout
    table = pd.read_csv(io.BytesIO(drawn))
    assert list(table.columns) == ["'=a", "b c", "größe", "d"]
    assert set(table.to_numpy().ravel()) == {"Yes", "No"}
    assert len(rows_of(rbm("score", input=drawn))) == 64


def test_a_model_reads_its_own_pair_first_and_then_any_usual_one(rbm, refused):
    np.save("a.npy", np.eye(3) + 1)
    rbm("train", "a.npy", *QUICK)

    def scores(text):
        return rbm("score", input=text.encode()).stdout

    assert scores("1,1,2") == scores("0,0,1") == scores("-1,-1,1") == scores("no,no,yes")
    assert scores("1,1,1") == scores("0,0,0") != scores("true,true,true")
    assert "read as off" in rbm("score", "-q", input=b"1,1,1").stderr
    line = refused("score", input=b"0,1,1\n0,0,1\n-1,1,0\n")
    assert "standard input, line 3, column 1: found -1" in line


def test_threads_and_neighbouring_rows_change_no_byte(rbm, rng):
    save_model([exact.random_machine(rng, 300, 130, 0.2)])
    rows = rng.integers(0, 2, (400, 300))
    np.save("all.npy", rows)
    np.save("some.npy", rows[131:138])
    for command in ("encode", "score"):
        whole = rbm(command, "all.npy", "--threads", 3).stdout.split()
        assert_array_equal(rbm(command, "some.npy", "--threads", 1).stdout.split(), whole[131:138])
