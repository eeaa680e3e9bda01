"""Prints the tables of docs/pipelines.md and docs/rows.md. Usage: pipelines.py DATA

DATA holds mnist/ and faces/.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas
from PIL import Image

from bench import PEAK
from driving import pixels, rbm
from rbmcli._data.reading import Reading
from rbmcli._data.sources import Sources
from rbmcli._system.reporter import Reporter
from speed import duration, interleaved
from worker import Array, seconds


def reading(grey: Array) -> None:
    print("| 60,000 x 784 CSV | rbm | `pandas.read_csv` | Its time over rbm's |\n|---|---|---|---|")
    bits = pandas.DataFrame(grey > 127)
    tables = {
        "0 and 1": bits.astype(int),
        "True and False": bits,
        "0 to 255": pandas.DataFrame(grey),
        "Fractions of four digits": pandas.DataFrame(grey / 255).round(4),
    }
    for name, table in tables.items():
        table.to_csv("table.csv", index=False)
        ours, theirs = interleaved(
            5,
            partial(seconds, lambda: list(Sources(["table.csv"], Reading(), Reporter()))),
            partial(seconds, partial(pandas.read_csv, "table.csv")),
        )
        ratio = median(other / own for own, other in zip(ours, theirs, strict=True))
        print(f"| {name} | {duration(ours)} | {duration(theirs)} | {ratio:.1f} |", flush=True)


def growth(grey: Array) -> None:
    print("\n| Command | 30,000 rows | 300,000 rows | Ratio | Peak MB |\n|---|---|---|---|---|")
    np.save("bits.npy", grey[:30_000] > 127)
    rbm(Path(), "binarize", "bits.npy", "--out", "30000.csv")
    Path("300000.csv").write_bytes(Path("30000.csv").read_bytes() * 10)
    for command in ("binarize", "encode", "score", "reconstruct", "sample --steps 10"):
        runs = [
            [
                *command.split(),
                f"--count={rows}" if " " in command else f"{rows}.csv",
                "-o",
                os.devnull,
            ]
            for rows in (30_000, 300_000)
        ]
        few, many = interleaved(3, *(partial(seconds, partial(rbm, Path(), *run)) for run in runs))
        peaks = [
            float(subprocess.check_output([sys.executable, PEAK, "rbm", *run, "-q"]))
            for run in runs
        ]
        print(
            f"| `{command}` | {duration(few)} | {duration(many)} "
            f"| {median(many) / median(few):.1f} | {peaks[0]:.0f}, {peaks[1]:.0f} |",
            flush=True,
        )


def filling(test: Path, training: Array) -> None:
    lower = np.arange(784) >= 392
    Image.fromarray(lower.reshape(28, 28)).save("lower.png")
    taken = seconds(
        partial(rbm, Path(), "reconstruct", test, "--mask", "lower.png", "-o", "filled.npy")
    )
    truth = pixels(test)[:, lower] > 127
    wrong = (np.load("filled.npy")[:, lower] != truth).mean()
    guessed = (((training[:, lower] > 127).mean(axis=0) > 0.5) != truth).mean()
    print(f"\nLower halves: {wrong:.2%} wrong in {taken:.0f} s; from base rates, {guessed:.2%}.")


def strangeness(faces: Path) -> None:
    rbm(Path(), "train", faces / "train", "--seed", "1")
    upright = np.stack([np.asarray(Image.open(path)) for path in (faces / "test").iterdir()])
    scores = []
    for images in (upright, upright[:, ::-1]):
        np.save("faces.npy", images)
        rbm(Path(), "score", "faces.npy", "--out", "scores.npy")
        scores.append(np.load("scores.npy"))
    own, any_other = (scores[1] > scores[0]).mean(), (scores[1] > scores[0].T).mean()
    print(f"A turned face scores above itself in {own:.1%} of cases, any face in {any_other:.1%}.")


def main(data: Path) -> None:
    training = data / "mnist/train-images-idx3-ubyte.gz"
    grey = pixels(training)
    rbm(Path(), "train", training, "--seed", "1")
    reading(grey)
    growth(grey)
    filling(data / "mnist/t10k-images-idx3-ubyte.gz", grey)
    strangeness(data / "faces")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        main(folder)
