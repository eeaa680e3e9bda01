"""The real data sets, from their files as they are."""

import gzip
import json

import numpy as np
import pytest
from PIL import Image

from support.files import rows_of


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
