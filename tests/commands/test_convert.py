import gzip
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmcli
from support import exact, unit_kinds
from support.files import rows_of

FILES = Path(__file__).parents[1] / "files"
TINY = {"weights": [[1, -2], [0.5, 0]], "visible_bias": [0, 1], "hidden_bias": [-1, 0]}


@pytest.mark.parametrize("extension", ["npz", "json"])
@pytest.mark.parametrize("path", sorted(FILES.glob("model-*")), ids=lambda path: path.stem)
def test_a_model_comes_back_whole(path, extension):
    model = rbmcli.load(path)
    model.save(f"m.{extension}")
    again = rbmcli.load(f"m.{extension}")
    assert again.info == model.info
    np.testing.assert_equal(again.tensors, model.tensors)


def test_a_machine_written_by_hand_goes_through_a_pipe(rbm):
    Path("model.safetensors").write_bytes(
        rbm("convert", "-", "-", input=json.dumps(TINY).encode()).stdout
    )
    expected = -exact.unnormalised([np.array(part) for part in TINY.values()], np.array([[1, 1]]))
    assert_allclose(rows_of(rbm("score", input=b"1,1\n"))[0], expected, 1e-6)
    rbm("convert", "model.safetensors", "m.npz")
    assert np.load("m.npz")["layers.0.weights"].tolist() == TINY["weights"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_json_is_read_as_editors_save_it(saved):
    Path("m").write_bytes(saved(json.dumps({"layers": [TINY]}, indent=2).replace("\n", "\r\n")))
    assert rbmcli.load("m").tensors["layers.0.weights"].tolist() == TINY["weights"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(TINY)[:-5], "is not JSON"),
        (json.dumps(TINY | {"weights": [[1, 2], [3]]}), "rows of one length"),
        (json.dumps(TINY | {"weights": [["a", "b"]] * 2}), "not an array of numbers"),
        (json.dumps(TINY | {"hidden_bias": [0]}), r"must be \(visible, hidden\)"),
        (json.dumps(TINY | {"hidden_bias": [0, 1e99]}), "not finite"),
        (json.dumps(TINY | {"categories": [3]}), "more units"),
        (json.dumps(TINY | {"precisions": [0]}), "above 0"),
        (json.dumps(TINY | {"rbm": {"format_version": 99}}), "99"),
        (json.dumps(TINY | {"rbm": [1]}), "m.json"),
        ("[1, 2]", "m.json"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(text, cause):
    Path("m.json").write_text(text)
    with pytest.raises(rbmcli.RbmError, match=cause):
        rbmcli.load("m.json")


def potts_archive(rng, categories):
    """As rbms 0.5 lays one out. `make bench` checks this against the package itself."""
    with h5py.File("run.h5", "w") as file:
        file["model_type"] = "PBRBM"
        for update in (9, 100):
            shapes = {"weight_matrix": (4, categories, 2), "vbias": (4, categories), "hbias": (2,)}
            parts = {name: np.float32(rng.normal(size=shape)) for name, shape in shapes.items()}
            for name, values in parts.items():
                file[f"update_{update}/params/{name}"] = values
                file[f"update_{update}/{name}"] = file[f"update_{update}/params/{name}"]
    return parts


def test_a_potts_model_of_rbms_keeps_its_free_energies_and_goes_back(rng):
    parts, rows = potts_archive(rng, 3), rng.integers(3, size=(9, 4))
    fields = parts["weight_matrix"][range(4), rows].sum(axis=1) + parts["hbias"]
    expected = -parts["vbias"][range(4), rows].sum(axis=1) - np.logaddexp(0, fields).sum(axis=1)
    model = rbmcli.load("run.h5")
    assert_allclose(model.score(rows), expected, atol=1e-5)
    assert not np.allclose(rbmcli.load("run.h5:update_9").score(rows), expected)
    model.save("back.h5")
    assert_array_equal(rbmcli.load("back.h5").score(rows), model.score(rows))
    with h5py.File("back.h5") as file:
        for name, values in parts.items():
            assert_array_equal(file[f"update_1/params/{name}"], values)


def test_sites_of_21_categories_are_a_protein(rng):
    potts_archive(rng, 21)
    model = rbmcli.load("run.h5")
    assert model.score(["-ACY"]) == model.score([[0, 1, 2, 20]])


def test_what_cannot_convert_is_refused_and_nothing_is_lost(refused, rng):
    potts_archive(rng, 3)
    before = Path("run.h5").read_bytes()
    assert "It has update_100" in refused("convert", "run.h5:update_5", "m.npz")
    assert "5 categories" in refused(
        "convert", "run.h5", "m.npz", "--alphabet", "dna", "-q", status=2
    )
    mixed = unit_kinds.saved(unit_kinds.random_machine(rng, "mixed"))
    assert "rbms has only" in refused("convert", mixed, "run.h5", status=2)
    assert "also an input" in refused("convert", "run.h5:update_9", "run.h5")
    assert Path("run.h5").read_bytes() == before
