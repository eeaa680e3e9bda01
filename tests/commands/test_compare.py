from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from support.files import grey_images, report_of, save_images


def draw(rng, count, width=60, noise=0.2):
    """Rows of four kinds."""
    kinds = np.random.default_rng(0).random((4, width)) < 0.4
    return kinds[rng.integers(0, 4, count)] ^ (rng.random((count, width)) < noise)


def compare(rbm, real, generated, *options):
    np.save("real.npy", real)
    np.save("generated.npy", generated)
    return report_of(rbm("compare", "real.npy", "generated.npy", "--json", *options))


def test_the_figures_are_numpys(rbm, rng):
    real, generated = draw(rng, 300), draw(rng, 200, noise=0.3)
    report = compare(rbm, real, generated, "--plot", "a.png")
    pairs = [np.cov(rows.T)[np.triu_indices(60, 1)] for rows in (real, generated)]
    assert report["pair_correlation"] == pytest.approx(np.corrcoef(pairs)[0, 1])
    means = np.corrcoef(real.mean(0), generated.mean(0))[0, 1]
    assert report["mean_correlation"] == pytest.approx(means)
    directions = np.linalg.svd(real - real.mean(0))[2][:4].T
    for side, rows, own in (("real", real, 1), ("generated", generated, 0)):
        assert_allclose(report[side]["component_deviations"], (rows @ directions).std(0))
        distances = np.sort((rows[:, None] != real).sum(axis=2))[:, own]
        assert report[side]["nearest_distance"] == np.median(distances)
    with Image.open("a.png") as picture:
        assert min(picture.size) > 800


@pytest.mark.parametrize(
    ("kind", "copying"),
    [
        ("the same rows", True),
        ("noisy copies", True),
        ("a tenth copied", True),
        ("fresh rows", False),
        ("rows that are too typical", False),
    ],
)
def test_copies_are_told_from_rows_that_are_only_alike(rbm, rng, kind, copying):
    real = draw(rng, 1000, width=200)
    generated = {
        "the same rows": real,
        "noisy copies": real[:300] ^ (rng.random((300, 200)) < 0.05),
        "a tenth copied": np.vstack([real[:100], draw(rng, 900, width=200)]),
        "fresh rows": draw(rng, 1000, width=200),
        "rows that are too typical": draw(rng, 1000, width=200, noise=0.1),
    }[kind]
    assert compare(rbm, real, generated)["copying"] is copying


def test_images_are_compared_with_samples_on_a_pipe(rbm, rng):
    save_images("faces", grey_images(rng, 40))
    rows = rbm("binarize", "faces").stdout
    text = rbm("compare", "faces", "-", "--plot", "a.svg", input=rows).stdout.decode()
    assert text.count("r = 1.000") == 2
    assert "yes" in text
    rbm("compare", "faces", "-", "--plot", "b.svg", input=rows)
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()


def test_columns_are_matched_by_name_and_values_by_meaning(rbm):
    Path("real.csv").write_text("id,a,b,c\nw,yes,no,no\nx,yes,yes,no\ny,no,no,no\nz,yes,no,no\n")
    Path("other.csv").write_text("c,b,a\n0,0,1\n0,1,1\n0,0,0\n0,0,1\n")
    report = report_of(rbm("compare", "real.csv", "other.csv", "--json"))
    assert report["mean_correlation"] == pytest.approx(1)
    assert report["generated"]["repeats"] == 1


@pytest.mark.parametrize("shape", [(5, 1), (5, 3)])
def test_constant_rows_have_no_correlation(rbm, shape):
    report = compare(rbm, np.zeros(shape), np.ones(shape)[:1], "--plot", "a.png")
    assert (report["mean_correlation"], report["pair_correlation"]) == (None, None)


def test_rows_that_repeat_by_nature_hide_a_copy_only_if_nearly_all_do(rbm, rng):
    real = rng.integers(0, 2, (400, 8))
    assert compare(rbm, real, real)["copying"]
    assert not compare(rbm, real, rng.integers(0, 2, (400, 8)))["copying"]
    np.save("twice.npy", np.vstack([real, real]))
    assert "cannot be told" in rbm("compare", "twice.npy", "real.npy").stderr
