"""Times the faces command, start to end, beside the same updates of the article's plain loop."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

LAYERS = ("4096", "529", "361", "225")
ROUNDS = 3


def seconds(*command: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def build_loop(folder: Path) -> Path:
    here = Path(__file__).parent
    words = json.loads((here.parent / "build/core/compile_commands.json").read_text())[0]["command"]
    eigen = next(word for word in words.split() if Path(word, "Eigen/Core").exists())
    flags = ["-std=c++17", "-O3", "-DNDEBUG", "-march=native", "-fopenmp", "-isystem", eigen]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, *flags, here / "article_loop.cpp", "-o", folder / "loop"], check=True)
    return folder / "loop"


def main(faces: Path, work: Path) -> None:
    loop = build_loop(work)
    subprocess.run(["rbm", "binarize", faces / "train", "-qo", work / "rows.npy"], check=True)
    rows = np.load(work / "rows.npy")
    rows.tofile(work / "rows.bin")
    for _ in range(ROUNDS):
        plain = seconds(loop, work / "rows.bin", str(len(rows)), "20", *LAYERS)
        options = ["--layers", ",".join(LAYERS), "--k", "13", "--epochs", "20", "-q"]
        ours = seconds("rbm", "train", faces / "train", *options, "--out", work / "model")
        print(f"plain Eigen {plain:.1f} s, rbm {ours:.1f} s: {plain / ours:.1f} times as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
