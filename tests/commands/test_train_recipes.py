"""--config, --from and `info --recipe`."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import exact
from support.files import QUICK, grey_images, machines_of, record_of, save_images, save_model

MODEL = Path("model.safetensors")
RECIPES = sorted((Path(__file__).parents[2] / "recipes").glob("*.toml"))


@pytest.fixture(autouse=True)
def _data(_own_folder, rng):
    save_images("faces", grey_images(rng))
    np.save("a.npy", rng.integers(0, 2, (30, 12)))
    np.save("grey.npy", rng.integers(0, 256, (30, 12)))
    lines = (f"n{row},{row % 2},{row * 7},{row % 3 // 2},{row // 9}\n" for row in range(18))
    Path("a.csv").write_text("name,a,age,b,c\n" + "".join(lines))


@pytest.mark.parametrize(
    "options",
    [
        "a.npy --method tempering --chains 3 --lr 0.01,0.03 --seed 18446744073709551615",
        "a.npy --valid-fraction 0.3 --k 2",
        "faces --method mean-field",
        "faces --size 6x5 --binarize sauvola --window 3",
        "grey.npy --shape 4x3 --transpose --threshold 0.3 --method cd",
        "a.csv --columns a,b,c",
    ],
)
def test_a_models_recipe_makes_the_same_file(rbm, options):
    data, *rest = options.split()
    rbm("train", data, *QUICK, *rest)
    recipe = rbm("info", "--recipe").stdout
    assert tomllib.loads(recipe.decode())["updates"] == 5
    Path("r.toml").write_bytes(recipe)
    assert rbm("train", data, "--config", "r.toml", "-o", "-").stdout == MODEL.read_bytes()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_command_line_wins_over_the_file(rbm, encoding, newline):
    text = 'layers = "auto,5"\nupdates = 9\nchains = 4\nbatch_size = 15\nk = 2\nquiet = true\n'
    Path("r.toml").write_text(f"{text}valid = ['a.npy']\n", encoding, newline=newline)
    typed = ("--epochs", 3, "--method", "cd", "--valid-fraction", 0.5)
    result = rbm("train", "a.npy", "--k", 7, "--config", "r.toml", *typed)
    recipe = record_of()["recipe"]
    assert (recipe["layers"], recipe["batch_size"], recipe["k"]) == ([12, 5], 15, 7)
    assert (recipe["updates"], recipe["chains"]) == ([3], None)
    assert "wrote" not in result.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("epoch = 3", "r.toml: epoch is not an option of rbm train. Did you mean epochs?"),
        ("data = 'a.npy'", "on the command line"),
        ("k = 2.5", "r.toml: k: '2.5' is not a whole number"),
        ("k = true", "r.toml: k: give a number"),
        ("k = [1, 2]", "not a list"),
        ("lr = nan", "r.toml: lr: 'nan' is not a number"),
        ("demo = 'no'", "true or false"),
        ("batch-size = 1\nbatch_size = 2", "twice"),
        ("method = pcd", "r.toml: is not TOML: Invalid value (at line 1"),
        ("epochs = 1\nupdates = 1", "not both"),
    ],
)
def test_a_fault_in_the_file_is_named(refused, text, words):
    Path("r.toml").write_text(text)
    assert words in refused("train", "a.npy", "--config", "r.toml", status=2)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: path.stem)
def test_the_shipped_recipes_run(rbm, rng, recipe):
    settings = tomllib.loads(recipe.read_text())
    np.save("wide.npy", rng.integers(0, 2, (30, 784)))
    np.save("labels.npy", np.arange(30) % 3)
    tuning = ("--labels", "labels.npy") * ("--labels" in recipe.read_text())
    tuning += ("--fine-tune-epochs", 1) * ("fine-tune" in settings)
    rbm("train", "wide.npy", "--config", recipe, "--updates", 2, *tuning)
    assert record_of()["recipe"]["layers"][1:] == settings["layers"][1:]


def test_the_labelled_recipes_differ_only_in_their_fine_tuning():
    """`make reproduce` trains their stack once."""
    first, second = (
        {key: value for key, value in tomllib.loads(path.read_text()).items() if "tune" not in key}
        for path in RECIPES
        if path.stem in ("mnist-classifier", "mnist-up-down")
    )
    assert first == second


@pytest.mark.parametrize("method", ["pcd", "tempering", "mean-field"])
def test_a_run_goes_on_from_a_models_weights_and_preprocessing(rbm, method):
    rbm("train", "faces", *QUICK, "--binarize", "otsu", "--size", "6x5", "-o", "first")
    rbm("train", "faces", "--from", "first", "--updates", 2, "--lr", 1e-4, "--method", method)
    for now, before in zip(machines_of(), machines_of("first"), strict=True):
        assert 0 < abs(now[0] - before[0]).max() < 1e-3
    assert record_of()["preprocessing"] == record_of("first")["preprocessing"]
    assert record_of()["start"].startswith("sha256:")


@pytest.mark.parametrize(("updates", "made"), [("3", [0, 0, 3]), ("0,2,3", [0, 2, 3])])
def test_longer_layers_add_machines(rbm, rng, updates, made):
    machines = [exact.random_machine(rng, 12, 5), exact.random_machine(rng, 5, 4)]
    save_model(machines)
    rbm("train", "a.npy", "--from", MODEL, "--layers", "auto,5,4,3", "--updates", updates)
    assert record_of()["recipe"]["updates"] == made
    for part, before in zip(machines_of()[0], machines[0], strict=True):
        assert_array_equal(part, before)
    assert (machines_of()[1][0] == machines[1][0]).all() == (made[1] == 0)
    assert len(machines_of(f"{MODEL}.bak")) == 2


def test_other_preprocessing_does_not_go_with_a_models_weights(rbm, refused):
    rbm("train", "faces", *QUICK)
    line = refused("train", "faces", "--from", MODEL, "--binarize", "otsu", status=2)
    assert "--binarize differs" in line
