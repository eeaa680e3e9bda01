import csv
import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from skimage.filters import threshold_niblack

from support.files import QUICK, grey_images, rows_of, save_images


@pytest.fixture
def images(rng):
    images = grey_images(rng)
    save_images("faces", images)
    return images


def test_rows_are_niblacks_in_natural_order(rbm, images):
    expected = [(image > threshold_niblack(image, 5, 0.3)).ravel() for image in images]
    options = ("--window", 5, "--niblack-k", -0.3)
    assert_array_equal(rows_of(rbm("binarize", "faces", *options)), expected)
    rbm("binarise", "faces", *options, "--out", "a.npy")
    assert_array_equal(np.load("a.npy"), expected)
    assert_array_equal(
        rows_of(rbm("binarize", *options, input=Path("faces/3.png").read_bytes())), expected[3:4]
    )


@pytest.mark.usefixtures("images")
def test_a_models_settings_are_used_only_if_it_is_named(rbm):
    plain = rbm("binarize", "faces").stdout
    rbm("train", "faces", *QUICK, "--binarise", "sauvola", "--window", 3, "--size", "6x4")
    expected = rbm(
        "binarize", "faces", "--method", "sauvola", "--window", 3, "--size", "6x4"
    ).stdout
    assert rbm("binarize", "faces").stdout == plain
    assert rbm("binarize", "faces", "-m", "model.safetensors").stdout == expected


def test_binary_rows_pass_through_an_image_model_unchanged(rbm, images):
    rbm("train", "faces", *QUICK)
    rows = np.ones((2, images[0].size), np.uint8)
    rows[0, 1:] = 0
    np.save("rows.npy", rows)
    assert_array_equal(rows_of(rbm("binarize", "rows.npy", "-m", "model.safetensors")), rows)


def test_names_stay_one_field_of_text(rbm, images):
    names = ["=1+1.png", 'a,"b".png', "\x1b[2J\n.png", "é.png"]
    for name in names:
        Image.fromarray(images[0]).save(name)
    text = rbm("binarize", *names, "--names", "--column-names").stdout.decode()
    table = list(csv.reader(io.StringIO(text)))
    assert [row[0] for row in table] == [
        "name",
        "'=1+1.png",
        'a,"b".png',
        "'\\x1b[2J\\n.png",
        "é.png",
    ]
    assert {len(row) for row in table} == {121}


@pytest.mark.parametrize("options", [(), ("--shape", "2x1")])
def test_a_row_that_contradicts_the_first_thousand_is_named(refused, options):
    rows = np.zeros((1500, 2))
    rows[1200, 1] = 3
    np.save("a.npy", rows)
    assert "a.npy, row 1201, column 2: found 3" in refused(
        "binarize", "a.npy", "-q", "-o", "a.csv", *options
    )


def test_draws_repeat_with_the_seed(rbm, images, seed):
    draws = [
        rbm("binarize", "faces", "--method", "sample", "--seed", n).stdout
        for n in (seed, seed, seed + 1)
    ]
    assert draws[0] == draws[1] != draws[2]


def test_a_contact_sheet_has_every_images_pixels(rbm, images):
    rbm("binarize", "faces", "--threshold", 0.25, "--out", "sheet.png")
    with Image.open("sheet.png") as file:
        sheet = np.asarray(file)
    white, black = (sheet == 255).sum(), (sheet == 0).sum()
    assert white / (white + black) == pytest.approx((images >= 64).mean())
