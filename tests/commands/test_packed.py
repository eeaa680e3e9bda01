import gzip
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from rbmcli._data import packed
from rbmcli._data.request import ReadingRequest
from rbmcli._library.run import Run
from rbmcli._library.splitting import hold_out
from rbmcli._system.reporter import Reporter
from support.files import grey_images, save_images

FILES = Path(__file__).parents[1] / "files"
QUICK = ("--layers", "auto,6,3", "--updates", "10", "--seed", "1", "--out", "-")


@pytest.fixture
def faces(rbm, rng):
    save_images("faces", grey_images(rng))
    rbm("binarize", "faces", "--window", 5, "--out", "p.safetensors")


def test_any_safetensors_reader_gets_the_bits(rbm, rng):
    bits = rng.integers(0, 2, (3000, 203))
    np.save("a.npy", bits)
    rbm("binarize", "a.npy", "--out", "p.safetensors")
    assert (load_file("p.safetensors")["rows"] == np.packbits(bits, 1, "little")).all()
    piped = rbm("binarize", "a.npy", "--format", "safetensors").stdout
    assert piped == Path("p.safetensors").read_bytes()
    rbm("binarize", "--out", "b.npy", input=piped)
    assert (np.load("b.npy") == bits).all()


@pytest.mark.usefixtures("faces")
@pytest.mark.parametrize("more", [(), ("--valid-fraction", "0.3")])
def test_mapped_piped_and_raw_rows_train_the_same_model(rbm, more):
    raw = rbm("train", "faces", "--window", 5, *QUICK, *more).stdout
    assert rbm("train", "p.safetensors", *QUICK, *more).stdout == raw
    squeezed = gzip.compress(Path("p.safetensors").read_bytes())
    assert rbm("train", *QUICK, *more, input=squeezed).stdout == raw


def test_packed_rows_and_grey_levels_train_together(rbm, rng):
    np.save("a.npy", rng.random((30, 20)))
    rbm("binarize", "a.npy", "--method", "sample", "--out", "p.safetensors")
    assert "on 60 rows" in rbm("train", "p.safetensors", "a.npy", *QUICK).stderr


def test_a_table_keeps_its_names_and_words(rbm, refused, rng):
    table = pd.DataFrame(np.where(rng.random((30, 4)) < 0.5, "yes", "no"), columns=list("abcd"))
    table.rename(index="row{}".format).to_csv("t.csv")
    table[list("dbca")].to_csv("turned.csv", index=False)
    for name in ("t", "turned"):
        rbm("binarize", f"{name}.csv", "--out", f"{name}.safetensors")
    model = rbm("train", "t.safetensors", *QUICK).stdout
    assert model == rbm("train", "t.csv", *QUICK).stdout
    Path("model.safetensors").write_bytes(model)
    Path("recipe.toml").write_bytes(rbm("info", "--recipe").stdout)
    options = ("t.safetensors", "--config", "recipe.toml", "--out", "-", "--columns")
    assert rbm("train", *options, "2-").stdout == model
    assert "other columns" in refused("train", *options, "a,b", status=2)
    assert rbm("encode", "turned.safetensors").stdout == rbm("encode", "t.csv").stdout


@pytest.mark.usefixtures("faces")
def test_other_settings_are_refused_or_warned_of(rbm, refused):
    assert "--window" in refused("train", "p.safetensors", "--window", 7, status=2)
    assert "rows of 120 values" in refused("train", "p.safetensors", "--layers", "100,5")
    Path("model.safetensors").write_bytes(rbm("train", "faces", *QUICK).stdout)
    assert "packed with other settings" in rbm("score", "p.safetensors").stderr
    assert "If it is a model" in refused("score", "model.safetensors")
    assert "is not a model" in refused("info", "--model", "p.safetensors")


@pytest.mark.usefixtures("faces")
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data + data, "goes on past its 12 rows"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "do not match their checksum"),
        (lambda data: data.replace(b'window\\":5', b'window\\":7'), "header cannot be read"),
        (lambda data: data.replace(b'version\\":1', b'version\\":2'), "format version 2"),
    ],
)
def test_damage_is_found_whether_mapped_or_read(refused, damage, cause):
    Path("p.safetensors").write_bytes(damage(Path("p.safetensors").read_bytes()))
    for command in ("train", "binarize"):
        assert cause in refused(command, "p.safetensors")


def test_mapped_rows_are_not_copied_even_to_hold_some_out(rbm, rng):
    np.save("a.npy", rng.integers(0, 2, (20_000, 2000), np.uint8))
    rbm("binarize", "a.npy", "--out", "p.safetensors")
    tracemalloc.start()
    try:
        parts = hold_out(
            packed.mapped("p.safetensors", ReadingRequest())[1], 0.5, None, Run(1, 1, Reporter())
        )
        assert len({part.fingerprint for part in parts}) == 2
        assert not parts[0].all_alike()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < Path("p.safetensors").stat().st_size / 4


def test_a_file_of_version_1_opens(rbm):
    shutil.copy(FILES / "rows-1.safetensors", "p.safetensors")
    assert rbm("binarize", "p.safetensors", "--column-names").stdout == b"a,b,c\n1,0,0\n0,1,1\n"
