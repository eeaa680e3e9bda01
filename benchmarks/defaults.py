"""Prints the table of docs/defaults.md: held-out likelihoods with each `auto` value changed.

Usage: defaults.py DATA [SET...]. No test set is read.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from driving import rbm, timed

# The training rows; the held-out ones, unless an eighth is to be held out; and the hidden units.
SETS = {
    "ising": ("ising/measurements.txt", None, 20),
    "nltcs": ("tables/nltcs.train.data", "tables/nltcs.valid.data", 20),
    "dna": ("tables/dna.train.data", "tables/dna.valid.data", 200),
    "genome": ("genome/805-snp.hapt.gz", None, 200),
    "silhouettes": ("silhouettes.mat:train_data", "silhouettes.mat:val_data", 500),
    "mnist": ("binarized-mnist/train.amat.gz", "binarized-mnist/valid.amat.gz", 500),
    "faces": ("faces/train", None, 200),
}
CHANGES = (("weight_decay", 1 / 3), ("weight_decay", 3), ("lr", 1 / 2), ("updates", 1 / 3))


def measure(data: Path, work: Path, name: str) -> list[float]:
    training, valid, hidden = SETS[name]
    rbm(work, "binarize", data / training, "--out", "training.npy")
    if valid is None:
        rows = np.random.default_rng(0).permutation(np.load(work / "training.npy"))
        np.save(work / "valid.npy", rows[: len(rows) // 8])
        np.save(work / "training.npy", rows[len(rows) // 8 :])
    else:
        rbm(work, "binarize", data / valid, "--out", "valid.npy")

    def run(*options: object) -> tuple[dict[str, list[float]], float]:
        trained, _ = timed(
            work, "train", "training.npy", "--layers", f"auto,{hidden}", "--seed", 1, *options
        )
        annealing = ("--steps", 4000, "--chains", 64) if hidden > 25 else ()
        report, _ = timed(work, "evaluate", "valid.npy", "--seed", 1, *annealing)
        return trained["recipe"], report["log_likelihood"]

    recipe, usual = run()
    scores = [usual]
    for option, factor in CHANGES:
        value = recipe[option][0] * factor
        flag = f"--{option.replace('_', '-')}"
        scores.append(run(flag, round(value) if option == "updates" else value)[1])
    return scores


def main(data: Path, work: Path, names: list[str]) -> None:
    changes = " | ".join(f"{option} x {factor:.2g}" for option, factor in CHANGES)
    print(f"| Set | Hidden | auto | {changes} |\n{'|---' * (3 + len(CHANGES))}|")
    for name in names:
        scores = measure(data, work, name)
        cells = (f"{score:.3f}" if score > -10 else f"{score:.1f}" for score in scores)
        print(f"| {name} | {SETS[name][2]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder), sys.argv[2:] or list(SETS))
