"""Each command, on an alignment and on a table of every kind of column."""

import io
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import rbmcli
from interruptions import launched, survive
from support.files import grey_images, record_of, report_of, rows_of, save_images

MIXED = ("people.csv", "--units", "mixed")
SMALL = ("--layers", "auto,8", "--updates", 30)
TOWNS = ["Oslo", "São Paulo", "=1+1", "Washington, DC"]


@pytest.fixture(autouse=True)
def people(_own_folder, rng):
    """A town settles the other columns, but for noise."""
    town = np.arange(200) % 4
    frame = pd.DataFrame(
        {
            "height": rng.normal(150 + 10 * town, 4).round(2),
            "town": np.array(TOWNS)[town],
            "smokes": np.where(town < 2, "yes", "no"),
            "copies": rng.integers(3, size=200),
        }
    )
    frame.to_csv("people.csv", index=False)
    frame.mask(np.arange(800).reshape(200, 4) % 13 == 0).to_csv("gaps.csv", index=False)
    return frame


@pytest.fixture
def family(rng):
    """Twenty ancestors, each with from one to twenty near copies."""
    ancestors = rng.choice(list("-ACDEFGHIKLMNPQRSTVWY"), (20, 24))
    rows = ancestors.repeat(np.arange(1, 21), axis=0)
    rows[np.arange(210), rng.integers(24, size=210)] = "W"
    Path("a.fasta").write_text("".join(f">s{n}\n{''.join(row)}\n" for n, row in enumerate(rows)))
    return rows


def table(result):
    return pd.read_csv(io.BytesIO(result.stdout)).replace("'=1+1", "=1+1")


def test_a_mixed_table_with_gaps_is_learned_and_answered_in_its_own_terms(rbm, people, seed):
    options = ("--layers", "auto,12", "--method", "tempering", "--chains", 20, "--k", 2)
    trained = rbm("train", "gaps.csv", "--units", "mixed", *options, "--seed", seed)
    assert "1 binary, 2 categorical, 1 Gaussian" in trained.stderr
    assert "62 missing cells" in trained.stderr
    drawn = rbm(
        "sample", "--count", 400, "--sampler", "tempering", "--column-names", "--seed", seed
    )
    assert b",=" not in drawn.stdout
    samples = table(drawn)
    assert list(samples) == list(people)
    means = samples.groupby("town").height.mean()[TOWNS]
    assert_allclose(means, [150, 160, 170, 180], atol=5)
    assert (samples.smokes == np.where(samples.town.isin(TOWNS[:2]), "yes", "no")).mean() > 0.9
    assert len(rows_of(rbm("score", input=drawn.stdout))) == 400

    filled = table(
        rbm("reconstruct", "gaps.csv", "--only-missing", "--column-names", "--seed", seed)
    )
    known = pd.read_csv("gaps.csv").notna()
    assert (filled == people)[known].all(axis=None)
    assert filled.notna().all(axis=None)
    assert (filled.smokes == people.smokes)[~known.smokes].mean() > 0.75
    report = report_of(
        rbm("compare", "people.csv", "-", "-m", "model.safetensors", "--json", input=drawn.stdout)
    )
    assert report["pair_correlation"] > 0.9


def test_a_column_in_other_units_changes_only_its_own_values_and_the_density(people, seed):
    scaled = people.assign(height=1000 * people.height)
    first, second = (
        rbmcli.train(frame, units="mixed", hidden=5, updates=200, seed=seed)
        for frame in (people, scaled)
    )
    np.testing.assert_equal(first.tensors, second.tensors)
    lost = first.evaluate(people)["log_likelihood"] - second.evaluate(scaled)["log_likelihood"]
    assert lost == pytest.approx(np.log(1000))
    before, after = (model.sample(50, seed=seed) for model in (first, second))
    assert_allclose(np.float64(after[:, 0]), 1000 * np.float64(before[:, 0]))
    assert_array_equal(before[:, 1:], after[:, 1:])


def test_an_alignment_goes_through_every_command(rbm, family):
    trained = rbm(
        "train", "a.fasta", "--layers", "auto,8,4", "--updates", 30, "--valid-fraction", 0.2
    )
    assert "alphabet: protein" in trained.stderr
    assert record_of()["recipe"]["reweight"] == 0.8
    rbm("sample", "--count", 7, "--out", "drawn.fa")
    assert [len(line) for line in Path("drawn.fa").read_text().split()[1::2]] == [24] * 7
    assert rows_of(rbm("encode", "drawn.fa")).shape == (7, 4)
    assert report_of(rbm("evaluate", "a.fasta", "--json"))["is_bound"]
    assert report_of(rbm("diagnose", "--depth", 1, "--steps", 200, "--json"))["mixed"]
    assert report_of(rbm("compare", "a.fasta", "a.fasta", "--json"))["real"]["rows"] == 210
    start = "".join(family[0, :22])
    filled = rbm("reconstruct", "--format", "fasta", input=f">mine\n{start}??\n".encode())
    assert filled.stdout.decode().startswith(f">mine\n{start}")
    assert b"?" not in filled.stdout
    rbm("kernels", "--depth", 1, "--count", 1)
    assert np.ptp(np.array(Image.open("kernels.png").convert("RGB")), axis=2).max() > 100


@pytest.mark.usefixtures("family")
def test_near_copies_share_their_weight_and_their_side_of_the_split(rbm):
    assert "leaves 20 in effect" in rbm("train", "a.fasta", *SMALL).stderr
    assert "in effect" not in rbm("train", "a.fasta", *SMALL, "--reweight", "none").stderr
    rbm("train", "a.fasta", *SMALL, "--valid-fraction", 0.1)
    assert 0 < record_of()["validation"]["rows"] <= 21


def test_grey_images_come_back_as_pictures_on_their_own_scale(rbm, rng):
    save_images("faces", grey_images(rng) // 8 + 200)
    rbm("train", "faces", "--units", "gaussian", *SMALL)
    assert rows_of(rbm("sample", "--count", 50)).mean() == pytest.approx(215.5, abs=5)
    rbm("sample", "--count", 1, "--out", "one.png")
    with Image.open("one.png") as picture:
        assert np.median(picture.convert("L")) == pytest.approx(215.5, abs=10)


@pytest.mark.parametrize("tuning", ["up-down", "backprop"])
def test_a_labelled_stack_on_mixed_columns_names_its_rows(rbm, seed, tuning):
    options = (
        "--layers",
        "auto,16,16",
        "--updates",
        600,
        "--fine-tune-epochs",
        200,
        "--seed",
        seed,
    )
    rbm("train", *MIXED, "--label-column", "smokes", "--fine-tune", tuning, *options)
    report = report_of(rbm("classify", "people.csv", "--label-column", "smokes", "--json"))
    assert report["error_rate"] < 0.1
    assert set(table(rbm("sample", "--label", "yes", "--column-names")).town) <= set(TOWNS)


@pytest.mark.usefixtures("family")
@pytest.mark.parametrize("data", [("a.fasta",), ("gaps.csv", "--units", "mixed")])
def test_ranks_give_the_bytes_of_one_process(rbm, data):
    options = ("train", *data, *SMALL, "--seed", 1)
    rbm(*options, "--threads", 2)
    command = launched(2, *options, "--threads", 1, "--out", "ranks.safetensors")
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    assert Path("ranks.safetensors").read_bytes() == Path("model.safetensors").read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="ranks are found through /proc")
def test_a_run_that_is_killed_at_random_ends_as_an_undisturbed_one(seed):
    options = ("gaps.csv", "--units", "mixed", "--layers", "auto,30", "--updates", 2500)
    chance = random.Random(seed)
    assert any(survive(Path(), options, 2, chance)["kills"] for _ in range(10))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("train", *MIXED, "--method", "mean-field"), "is for binary units"),
        (("train", *MIXED, "--layers", "auto,5,4", "--init", "transposed"), "needs binary visible"),
        (("train", *MIXED, "--reweight", 0.8), "for states and categories"),
        (("train", *MIXED, "--threshold", 1), "is for binary units"),
        (("binarize", "a.fasta"), "cannot be binarised"),
    ],
)
@pytest.mark.usefixtures("family")
def test_what_a_kind_of_unit_cannot_do_is_refused_with_the_reason(refused, arguments, cause):
    assert cause in refused(*arguments, "--quiet", status=2)


def test_a_value_that_does_not_fit_its_column_is_named(people):
    model = rbmcli.train(people, units="mixed", hidden=2, updates=1)
    with pytest.raises(rbmcli.RbmError, match=r"row 1, .*town.*Paris.*knows only"):
        model.score(people.assign(town="Paris"))
    Path("typo.csv").write_text(Path("people.csv").read_text() + "17o.5,Oslo,no,1\n")
    with pytest.raises(rbmcli.RbmError, match=r"line 202, .*height.*17o.5"):
        rbmcli.train("typo.csv", units="mixed")


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ([f"P{n}" for n in range(200)], "200 categories in 200 rows"),
        ([1, 2, 3, "x"] * 50, "'x' among its categories"),
        (["AA", "AG", "GG", "--"] * 50, "'--' among its categories"),
        (["Yes", "yes", "no", "maybe"] * 50, "yes in several cases"),
    ],
)
def test_doubtful_categories_are_warned_of(people, cells, doubt):
    with pytest.warns(UserWarning, match=doubt):
        rbmcli.train(people.assign(last=cells), units="mixed", hidden=2, updates=1)


def test_compare_measures_a_shift_in_deviations_and_leaves_out_rows_with_gaps(rbm, people):
    known = pd.read_csv("gaps.csv")
    whole = known.dropna()
    whole.assign(height=whole.height + 30).to_csv("taller.csv", index=False)
    result = rbm("compare", "gaps.csv", "taller.csv", "--units", "mixed", "--json")
    assert "62 rows with missing cells left out" in result.stderr
    assert report_of(result)["mean_shift"] == pytest.approx(30 / known.height.std(ddof=0), 1e-4)
    assert report_of(result)["mean_correlation"] == pytest.approx(1)


def test_the_kernels_of_a_table_are_drawn_whatever_its_names(rbm, people):
    named = people.rename(columns={"height": r"$\oops$", "town": "町"})
    rbmcli.train(named, units="mixed", hidden=[3, 2], updates=5).save("model.safetensors")
    assert "Glyph" not in rbm("kernels").stderr
    assert np.ptp(np.array(Image.open("kernels.png").convert("RGB")), axis=2).max() > 100


def test_a_header_in_another_case_is_matched(people):
    model = rbmcli.train(people, units="mixed", hidden=2, updates=5)
    people.rename(columns=str.upper).iloc[:, ::-1].to_csv("upper.csv", index=False)
    assert_array_equal(model.score("upper.csv"), model.score(people))
