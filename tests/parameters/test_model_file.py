import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load, load_file, save_file

from rbmcli._data.shape import Shape
from rbmcli._library import model as models
from rbmcli._parameters import tensor_file
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from support import exact
from support.files import QUICK, record_of, save_model

VERSION_1 = Path(__file__).parents[1] / "files" / "model-format-1.safetensors"


def opened(path="model.safetensors"):
    return models.load(str(path), Reporter())


def test_the_file_is_as_specified(rbm):
    np.save("a.npy", np.eye(9))
    rbm("train", "a.npy", *QUICK, "--seed", 7)
    tensors = load_file("model.safetensors")
    for layer, (visible, hidden) in enumerate([(9, 6), (6, 4)]):
        assert tensors[f"layers.{layer}.weights"].shape == (visible, hidden)
        assert tensors[f"layers.{layer}.visible_bias"].shape == (visible,)
        assert tensors[f"layers.{layer}.hidden_bias"].shape == (hidden,)
    assert {array.dtype for array in tensors.values()} == {np.dtype(np.float32)}
    with safe_open("model.safetensors", "numpy") as file:
        ((key, text),) = file.metadata().items()
    assert key == "rbm"
    assert text == json.dumps(json.loads(text), sort_keys=True, separators=(",", ":"))
    assert list(record_of()) == [
        "checksum",
        "format_version",
        "image_shape",
        "inputs",
        "preprocessing",
        "recipe",
        "seed",
        "units",
    ]
    assert "a.npy" not in text


def test_format_version_1_opens_whole():
    model = opened(VERSION_1)
    assert model.layers == [6, 3, 2]
    assert model.preprocessing.layout.shape == Shape(3, 2)
    assert model.preprocessing.binarization.window == 3
    assert model.history.seed == 5
    assert model.history.recipe.updates == (4, 4)
    assert model.to_bytes() == VERSION_1.read_bytes()


def test_format_version_1_of_a_table_opens_whole():
    path = VERSION_1.with_name("model-format-1-table.safetensors")
    model = opened(path)
    assert model.preprocessing.columns.names == ["a", "größe"]
    assert model.preprocessing.columns.identifiers == [0]
    assert model.preprocessing.words == ("No", "Yes")
    assert model.to_bytes() == path.read_bytes()


def test_format_version_1_of_a_validated_run_opens_whole():
    path = VERSION_1.with_name("model-format-1-validated.safetensors")
    history = opened(path).history
    assert (history.validation.rows, history.validation.fraction) == (3, 0.5)
    assert (history.recipe.method, history.kept_updates) == ("tempering", (0, 3))
    assert history.start.startswith("sha256:")
    assert opened(path).to_bytes() == path.read_bytes()


def test_every_flipped_bit_is_noticed_or_harmless(rng):
    whole = VERSION_1.read_bytes()
    for position in range(len(whole)):
        damaged = bytearray(whole)
        damaged[position] ^= 1 << rng.integers(8)
        Path("model.safetensors").write_bytes(damaged)
        try:
            survivor = opened()
        except RbmError:
            continue
        assert survivor.to_bytes() == whole


def test_a_newer_format_is_refused_by_name(rng):
    save_model([exact.random_machine(rng, 3, 2)], metadata={"rbm": '{"format_version": 3}'})
    with pytest.raises(RbmError, match="format version 3"):
        opened()


@pytest.mark.parametrize("metadata", [None, {"format": "pt"}])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_bare_tensors_load_as_a_binary_model(rng, metadata, dtype):
    machine = exact.random_machine(rng, 3, 2)
    save_model([[part.astype(dtype) for part in machine]], metadata=metadata)
    assert_array_equal(opened().machines[0].weights, machine[0])
    assert opened().preprocessing.coding == (0, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"layers.0.hidden_bias": None}, "no tensor layers.0.hidden_bias"),
        ({"layers.0.weights": np.zeros((2, 3))}, r"must be \(visible, hidden\)"),
        ({"layers.0.weights": np.full((3, 2), np.nan)}, "not finite"),
        ({"layers.2.weights": np.zeros((2, 2))}, "no tensor layers.1.weights"),
        (
            {
                "layers.1.weights": np.zeros((4, 1)),
                "layers.1.visible_bias": np.zeros(4),
                "layers.1.hidden_bias": np.zeros(1),
            },
            "machine below",
        ),
    ],
)
def test_tensors_that_are_no_stack_are_refused(rng, change, message):
    save_model([exact.random_machine(rng, 3, 2)])
    tensors = load_file("model.safetensors") | change
    save_file({name: array for name, array in tensors.items() if array is not None}, "bad")
    with pytest.raises(RbmError, match=message):
        opened("bad")


def test_an_array_that_is_not_contiguous_is_saved_right():
    array = np.arange(6, dtype=np.float32).reshape(2, 3).T
    assert_array_equal(load(tensor_file.encode({"a": array}, {}))["a"], array)


def test_format_version_2_opens_whole():
    path = VERSION_1.with_name("model-format-2.safetensors")
    model = opened(path)
    assert (model.layers, model.classes) == ([3, 2, 3], ("cat", "größe"))
    assert model.preprocessing.columns.label == 3
    assert model.up_to(None)[0].downward.shape == (3, 2)
    assert model.tensors["classifier.2.weights"].shape == (3, 2)
    assert model.history.recipe.fine_tune == "backprop"
    assert model.to_bytes() == path.read_bytes()


def test_a_saved_model_of_every_kind_of_unit_opens_whole():
    path = VERSION_1.with_name("model-format-2-mixed.safetensors")
    model = opened(path)
    size, colour, wet = model.preprocessing.variables.columns
    assert size.mean == pytest.approx(np.mean([1.5, 2.25, 0.5, 3.75, 2.5, 1.25, 3.5]))
    assert (colour.values, wet.values) == (("blue", "green", "red"), ("no", "yes"))
    assert (model.machines[0].categories, model.classes) == ((3,), ("a", "b"))
    assert model.to_bytes() == path.read_bytes()
