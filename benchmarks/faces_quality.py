"""The quality figures of docs/training.md: trains on FACES/train and measures on FACES/test.

It uses only the installed command, NumPy and the model file.
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from driving import rbm

SEEDS = (1, 2, 3)


class Quality(NamedTuple):
    wrong_pixels: float  # after one pass up and down the first machine
    variance_ratio: float  # the mean pixel variance of 500 samples, over the test set's
    covariance_r: float  # of the covariances between every eighth pixel, samples against test set

    @property
    def is_enough(self) -> bool:
        return (
            self.wrong_pixels <= 0.13 and self.variance_ratio >= 0.9 and self.covariance_r >= 0.65
        )


def measure(faces: Path, work: Path, seed: int, *options: str) -> Quality:
    faces = faces.resolve()
    stack = ("--layers", "4096,529,361,225", "--k", "13")
    rbm(work, "train", faces / "train", *stack, "--seed", str(seed), *options)
    rbm(work, "sample", "--count", "500", "--seed", str(seed), "--out", "samples.npy")
    rbm(work, "binarize", faces / "test", "--method", "niblack", "--out", "test.npy")
    test, samples = (np.load(work / name).astype(float) for name in ("test.npy", "samples.npy"))
    tensors = load_file(work / "model.safetensors")
    weights = tensors["layers.0.weights"]

    hidden = (1 + np.tanh((test @ weights + tensors["layers.0.hidden_bias"]) / 2)) / 2
    likelier = hidden @ weights.T + tensors["layers.0.visible_bias"] > 0
    pairs = np.triu_indices(test.shape[1] // 8, 1)
    covariances = [np.cov(rows[:, ::8].T)[pairs] for rows in (samples, test)]
    return Quality(
        float((likelier != test).mean()),
        float(samples.var(axis=0).mean() / test.var(axis=0).mean()),
        float(np.corrcoef(covariances)[0, 1]),
    )


def main(faces: Path, work: Path) -> None:
    print("| Options | Test pixels wrong | Variance ratio | Covariance r |\n|---|---|---|---|")
    for options in ((), ("--epochs", "20"), ("--method", "mean-field")):
        qualities = [measure(faces, work, seed, *options) for seed in SEEDS]
        runs = np.array(qualities)
        ranges = zip(runs.min(axis=0), runs.max(axis=0), (".1%", ".2f", ".2f"), strict=True)
        cells = (f"{low:{style}} to {high:{style}}" for low, high, style in ranges)
        print(f"| {' '.join(options) or 'none'} | {' | '.join(cells)} |", flush=True)
        if "mean-field" not in options and not all(each.is_enough for each in qualities):
            raise SystemExit("That is below what it is meant to reach.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
