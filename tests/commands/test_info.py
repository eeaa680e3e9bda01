import json

from support import exact
from support.files import grey_images, save_images, save_model


def test_it_shows_sizes_preprocessing_recipe_and_seed(rbm, rng):
    save_images("faces", grey_images(rng))
    rbm("train", "faces", "--layers", "auto,6,4", "--epochs", "2,3", "--k", 4, "--seed", 99)
    text = rbm("info").stdout.decode()
    assert all(words in text for words in ("120-6-4", "12x10", "Niblack", "k = 4", "2, 3", "99"))
    report = json.loads(rbm("info", "--json").stdout)
    assert report["layers"] == [120, 6, 4]
    assert report["parameters"] == 120 * 6 + 120 + 6 + 6 * 4 + 6 + 4
    assert report["image_shape"] == {"width": 12, "height": 10}
    assert report["preprocessing"]["method"] == "niblack"
    assert (report["recipe"]["epochs"], report["seed"]) == ([2, 3], 99)


def test_bare_tensors_have_no_history(rbm, rng):
    save_model([exact.random_machine(rng, 3, 2)])
    assert b"not recorded" in rbm("info").stdout
    assert json.loads(rbm("info", "--json").stdout)["recipe"] is None
