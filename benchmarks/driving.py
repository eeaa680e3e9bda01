"""The installed command, and readers of the data that owe nothing to it."""

import gzip
import json
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

RECIPES = Path(__file__).resolve().parents[1] / "recipes"


def pixels(path: Path) -> NDArray[np.uint8]:
    """Of a file of MNIST's images."""
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16).reshape(-1, 784)


def letters(path: Path) -> NDArray[np.intp]:
    """Of a protein's alignment in FASTA, as numbers from 0 to 20."""
    entries = ("".join(entry.splitlines()[1:]) for entry in path.read_text().split("\n>"))
    return np.array([["-ACDEFGHIKLMNPQRSTVWY".index(each) for each in row] for row in entries])


def one_hot(sequences: NDArray[np.intp]) -> NDArray[np.uint8]:
    return np.eye(21, dtype=np.uint8)[sequences].reshape(len(sequences), -1)


def rbm(work: Path, *arguments: object) -> str:
    """Its output. Warnings go to the terminal."""
    command = ["rbm", *map(str, arguments), "--quiet"]
    return subprocess.run(command, check=True, cwd=work, stdout=subprocess.PIPE, text=True).stdout


def timed(work: Path, *arguments: object) -> tuple[dict[str, Any], float]:
    """Its JSON report, and the seconds that the whole command took."""
    started = time.perf_counter()
    report = json.loads(rbm(work, *arguments, "--json"))
    return report, time.perf_counter() - started
