"""The real data sets, from their files as they are."""

import gzip
import json

import numpy as np
import pytest
from PIL import Image

from support.files import report_of, rows_of


@pytest.mark.parametrize(
    ("name", "rows", "width"),
    [
        ("faces/test", 500, 4096),
        ("mnist/t10k-images-idx3-ubyte.gz", 10_000, 784),
        ("mnist", 70_000, 784),
        ("binarized-mnist/valid.amat.gz", 10_000, 784),
        ("silhouettes.mat:train_data", 4100, 784),
        ("tables/nltcs.train.data", 16_181, 16),
        ("tables/dna.train.data", 1600, 180),
        ("genome/805-snp.hapt.gz", 5008, 805),
        ("ising/measurements.txt", 10_000, 10),
    ],
)
def test_every_set_trains(rbm, shared, name, rows, width):
    result = rbm("train", shared / name, "--layers", "auto,8", "--updates", 20, "--json")
    report = json.loads(result.stdout)
    assert (report["inputs"]["rows"], report["layers"][0]) == (rows, width)


def test_the_haplotypes_keep_their_bits_and_names(rbm, shared):
    path = shared / "genome/805-snp.hapt.gz"
    lines = [line.split() for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    expected = [",".join([" ".join(line[:2]), *line[2:]]) for line in lines]
    assert rbm("binarize", path, "--names").stdout.decode().splitlines() == expected


def test_upside_down_faces_score_as_stranger(rbm, shared, seed):
    rbm("train", shared / "faces/train", "--layers", "auto,100", "--epochs", 5, "--seed", seed)
    faces = []
    for path in (shared / "faces/test").iterdir():
        with Image.open(path) as image:
            faces.append(np.asarray(image))
    np.save("upright.npy", faces)
    np.save("turned.npy", np.array(faces)[:, ::-1])
    upright, turned = (rows_of(rbm("score", f"{name}.npy")) for name in ("upright", "turned"))
    assert (turned > upright).mean() > 0.95


@pytest.mark.parametrize(
    ("name", "hidden", "published"), [("nltcs", 20, -6.00), ("dna", 200, -90.15)]
)
def test_defaults_with_validation_come_near_the_published(
    rbm, shared, seed, name, hidden, published
):
    """Scored on the validation rows: the test rows are for `make reproduce`."""
    train, valid = (shared / f"tables/{name}.{split}.data" for split in ("train", "valid"))
    rows = np.loadtxt(train, delimiter=",")
    np.save("sorted.npy", rows[np.lexsort(rows.T)])
    rbm(
        "train",
        "sorted.npy",
        "--layers",
        f"auto,{hidden}",
        "--valid",
        valid,
        "--updates",
        2000,
        "--seed",
        seed,
    )
    report = report_of(rbm("evaluate", valid, "--json", "--steps", 1000))
    assert report["log_likelihood"] > 1.03 * published


def test_a_copy_of_nltcs_is_flagged_and_held_out_rows_are_not(rbm, shared):
    train, valid = (shared / f"tables/nltcs.{split}.data" for split in ("train", "valid"))
    assert report_of(rbm("compare", train, train, "--json"))["copying"]
    report = report_of(rbm("compare", train, valid, "--json"))
    assert not report["copying"]
    assert report["generated"]["repeats"] > 0.85


def test_a_model_of_the_haplotypes_is_told_from_independent_columns(rbm, shared, rng, seed):
    """Their populations are far apart, which is where persistent chains get trapped."""
    path = shared / "genome/805-snp.hapt.gz"
    rbm("train", path, "--layers", "auto,100", "--updates", 1500, "--seed", seed)
    rbm("sample", "--count", 1000, "--out", "samples.npy", "--seed", seed)
    np.save("independent.npy", rng.permuted(rows_of(rbm("binarize", path)), axis=0))
    good, bad = (
        report_of(rbm("compare", path, name, "--json"))
        for name in ("samples.npy", "independent.npy")
    )
    assert good["pair_correlation"] > 0.9
    assert abs(bad["pair_correlation"]) < 0.05
    assert not good["copying"]
