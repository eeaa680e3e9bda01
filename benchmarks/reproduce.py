"""Trains each recipe and scores it on its test set, for docs/results.md.

Usage: reproduce.py DATA FOLDER [RECIPE...]. The models are left in FOLDER, and the status is 1 if
a result is below what the recipe is meant to reach.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

import plain_ais
from deep_networks import DEEP
from driving import RECIPES, rbm, timed
from other_units import OTHER_UNITS


class Result(NamedTuple):
    training: str
    test: str
    least: float


RESULTS = {
    "nltcs": Result("tables/nltcs.train.data", "tables/nltcs.test.data", -6.02),
    "ising": Result("ising/measurements.txt", "ising/amplitudes.txt", 0.99),
    "dna": Result("tables/dna.train.data", "tables/dna.test.data", -90.5),
    "silhouettes": Result("silhouettes.mat:train_data", "silhouettes.mat:test_data", -112),
    "mnist": Result("mnist/train-images-idx3-ubyte.gz", "binarized-mnist/test.amat.gz", -84.6),
}
OTHERS = OTHER_UNITS | DEEP


def fidelity(work: Path, model: str, amplitudes: Path) -> float:
    """The squared overlap of the true state with the roots of the model's probabilities."""
    truth = np.loadtxt(amplitudes)
    spins = len(truth).bit_length() - 1
    np.save(work / "states.npy", (np.arange(len(truth))[:, None] >> np.arange(spins)[::-1]) & 1)
    logs = np.array(
        rbm(work, "score", "states.npy", "-m", model, "--log-probability").split(), float
    )
    return float((truth @ np.exp(logs / 2)) ** 2)


def reproduce(data: Path, work: Path, name: str) -> bool:
    result, model = RESULTS[name], f"{name}.safetensors"
    config = RECIPES / f"{name}.toml"
    _, seconds = timed(work, "train", data / result.training, "--config", config, "--out", model)
    if name == "ising":
        score = fidelity(work, model, data / result.test)
        cells = [f"fidelity {score:.4f}", "exact", ""]
    else:
        report, scoring = timed(work, "evaluate", data / result.test, "-m", model, "--seed", 1)
        score, log_z = report["log_likelihood"], report["log_z"]
        cells = [f"{score:.3f}", "exact", ""]
        if report["method"] == "ais":
            reverse = score + log_z - report["log_z_reverse"]
            plain, error = plain_ais.log_z(work / model)
            cells[1] = f"± {report['standard_error']:.2f}; reverse {reverse:.2f}; {scoring:.0f} s"
            cells[2] = f"{score + log_z - plain:.2f} ± {error:.2f}"
    print(f"| {name} | {seconds:.0f} s | {' | '.join(cells)} |", flush=True)
    return bool(score >= result.least)


def main(data: Path, work: Path, names: list[str]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    print("| Recipe | Training | Test | Its log Z | By plain AIS |\n|---|---|---|---|---|")
    missed = [name for name in names if name in RESULTS and not reproduce(data, work, name)]
    print()
    missed += [name for name in names if name not in RESULTS and not OTHERS[name](data, work)]
    if missed:
        raise SystemExit(f"Below what they are meant to reach: {', '.join(missed)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:] or [*RESULTS, *OTHERS])
