"""Each ends in one clear line and a failing status, with the older model untouched."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest

from support import exact
from support.files import QUICK, grey_images, save_images, save_model


@pytest.fixture(autouse=True)
def _nothing_is_lost(_own_folder, rng):
    def snapshot():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    save_images("faces", grey_images(rng))
    save_images("broken", grey_images(rng))
    Path("broken/7.png").write_bytes(Path("broken/7.png").read_bytes()[:90])
    Path("faces/unnamed").write_bytes(Path("faces/0.png").read_bytes())
    Path("empty").mkdir()
    Path("notes.txt").write_text("0.5\nplenty\n")
    Path("short.txt").write_text("1\n2\n")
    np.save("table.npy", np.eye(5))
    save_model([exact.random_machine(rng, 4, 3), exact.random_machine(rng, 3, 2)])
    Path("cut.safetensors").write_bytes(Path("model.safetensors").read_bytes()[:-5])
    before = snapshot()
    yield
    assert snapshot() == before


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("train missing", 1, "missing: cannot read: No such file"),
        ("train faces missing.png", 1, "missing.png"),
        ("train broken", 1, "broken/7.png: cannot read the image"),
        ("train empty", 1, "empty: holds no file"),
        ("train notes.txt", 1, "notes.txt, line 2, column 1: found 'plenty'"),
        ("train faces table.npy", 1, "table.npy: has rows of 5 values, but 120"),
        ("train faces --layers 99,5", 1, "12x10 images of 120 pixels. Start it with auto"),
        ("train table.npy --layers 4,5", 1, "rows of 5 values"),
        ("train table.npy --shape 2x2", 1, "--shape 2x2 needs 4"),
        ("train faces --layers auto,2000000000", 1, "GB of memory"),
        ("train faces --out nowhere/m", 1, "nowhere/m: cannot write"),
        ("train faces --out empty", 1, "is a folder"),
        ("train faces/unnamed --out ./faces/unnamed", 1, "also an input"),
        ("binarize faces --out faces/3.png", 1, "also an input"),
        ("binarize faces --out faces/unnamed", 1, "also an input"),
        ("train faces --out table.npy", 2, "named as data"),
        ("train faces --out=", 2, "path is empty"),
        ("binarize broken --out rows.csv", 1, "broken/7.png"),
        ("sample --out model.safetensors --format csv", 1, "also an input"),
        ("sample --depth 3", 2, "only 2 machines (4-3-2)"),
        ("kernels --depth 3", 2, "only 2 machines"),
        ("kernels --shape 3x3", 2, "4 visible units"),
        ("sample -m missing", 1, "no such model file"),
        ("sample -m cut.safetensors", 1, "cut.safetensors: is damaged"),
        ("kernels -m notes.txt", 1, "not a model file"),
        ("info -m faces", 1, "faces: cannot read"),
        ("sample --start table.npy", 1, "rows of 5 values, but 4"),
        ("sample --sampler random-scan --site-weights notes.txt", 1, "line 2: found 'plenty'"),
        ("sample --sampler random-scan --site-weights short.txt", 1, "3 visible, then 2 hidden"),
        ("sample --site-weights short.txt", 2, "random-scan"),
        ("sample --out a.jpg", 2, "cannot write .jpg"),
        ("sample --temperature 0", 2, "--temperature"),
        ("sample --temperature nan", 2, "--temperature"),
        ("train faces --layers 120", 2, "auto,500"),
        ("train faces --layers auto,0", 2, "--layers"),
        ("train faces --lr 0.1,0.2", 2, "--lr has 2 values"),
        ("train faces --epochs 1 --updates 1", 2, "not both"),
        ("train faces --method cd --chains 9", 2, "--chains is for pcd"),
        ("train faces --demo", 2, "not both"),
        ("train faces --window 4", 2, "odd"),
        ("train faces --threshold 128", 2, "share of white"),
        ("train table.npy --binarize niblack", 2, "--shape"),
        ("binarize faces --names --out a.npy", 2, "--names is for CSV"),
        ("binarize", 2, "no data"),
        ("train table.npy --valid faces", 1, "rows of 120 values, but 5"),
        ("train table.npy --valid missing", 1, "missing: cannot read"),
        ("train table.npy --valid table.npy --valid-fraction 0.5", 2, "not both"),
        ("train table.npy --valid-fraction 0.01", 1, "none to validate on"),
        ("train table.npy --valid-fraction 1", 2, "--valid-fraction"),
        ("train - --valid -", 2, "standard input cannot be both"),
        ("train table.npy --config missing.toml", 1, "missing.toml: cannot read"),
        ("train --config /dev/null", 2, "no data"),
        ("train table.npy --from model.safetensors", 1, "model of --from has 4"),
        ("train table.npy --from model.safetensors --layers 4,9", 2, "has 4,3,2"),
        ("train table.npy --from model.safetensors -o model.safetensors", 1, "also an input"),
        ("train table.npy --epochs 0", 2, "may be 0 only"),
        ("train table.npy --updates 3 --snapshots 4", 2, "the run has 3 updates"),
        ("train table.npy --snapshots 2 --out -", 2, "--out must be a file"),
        ("train table.npy --log table.npy", 1, "Give --log another name"),
        ("train table.npy --log a.png --plot a.png", 2, "--log and --plot cannot share"),
        ("train table.npy --log - --json", 2, "cannot share standard output"),
        ("train table.npy --plot a.gif", 2, "cannot write .gif"),
        ("train table.npy --plot nowhere/a.png", 1, "cannot write"),
        ("sample --every 3 --out a.gif", 2, "--every is for rows"),
        ("sample --every 3 --steps 2", 2, "--steps is only 2"),
        ("sample --trace -", 2, "--out and --trace cannot share"),
        ("evaluate", 2, "no data"),
        ("evaluate table.npy", 1, "rows of 5 values, but 4"),
        ("score table.npy --steps 9", 2, "go with --log-probability"),
        ("diagnose --sampler tempering --transition-matrix p.npy", 2, "gibbs and random-scan"),
        ("compare table.npy faces", 1, "rows of 120 values, but 5"),
        ("compare faces table.npy --plot faces/3.png", 1, "also an input"),
        ("compare - -", 2, "standard input cannot be both"),
        ("diagnose --transition-matrix -", 2, "cannot share standard output"),
        ("train table.npy --log model.safetensors.bak", 2, "--out and --log cannot share"),
        ("train table.npy --from model.safetensors --epochs 1,0", 2, "lowest machines"),
        ("info --recipe", 1, "no recipe"),
        ("trian", 2, "No such command"),
    ],
)
def test_bad_input_and_bad_usage(refused, command, status, words):
    assert words in refused(*command.split(), status=status)


@pytest.mark.parametrize("method", ["pcd", "cd", "mean-field"])
@pytest.mark.parametrize("rate", ["1e4", "1e38"])
def test_a_diverging_run_names_the_rate(refused, method, rate):
    line = refused("train", "faces", "--layers", "auto,2", "--method", method, "--lr", rate, "-q")
    assert f"diverged at a learning rate of {float(rate):g}" in line


def test_a_write_that_fails_half_way(refused):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    line = refused("train", "faces", *QUICK, "--quiet", preexec_fn=small_files)
    assert "model.safetensors: cannot write" in line


def test_an_unknown_instruction_set(refused):
    assert "baseline" in refused("sample", status=2, env=os.environ | {"RBM_SIMD": "mmx"})
