"""The bench that the measurements stand on: data, compiled programs, and ways to run each side."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from driving import letters, one_hot, pixels
from rbmcli._native import instruction_set
from worker import Array

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
PEAK = HERE / "peak.py"
THREADS = 2
FACE_LAYERS = ("4096", "529", "361", "225")


class Bench:
    def __init__(self, data: Path, work: Path) -> None:
        self.faces = data.resolve() / "faces/train"
        self.work = work
        self.digits_file = data.resolve() / "mnist/train-images-idx3-ubyte.gz"
        self.grey_digits = pixels(self.digits_file) / np.float32(255)
        self.family = data.resolve() / "proteins/ww-domain.fasta"
        self.digits = (self.grey_digits > 0.5).astype(np.uint8)

    def prepare(self) -> None:
        """Converts the data, trains the two machines and compiles the C++ programs."""
        self.run("rbm", "binarize", self.faces, "--quiet", "--out", "faces.npy")
        np.load(self.work / "faces.npy").tofile(self.work / "faces.bin")
        np.save(self.work / "digits.npy", self.digits)
        self.machine = self._trained("mnist", "digits.npy")
        self.save("mnist", self.digits, **self.machine)
        self.sequences = letters(self.family)
        self.potts = self._trained("potts", self.family, "--layers", "auto,100")
        self.save("potts", one_hot(self.sequences), **self.potts)

        commands = json.loads((BUILD / "core/compile_commands.json").read_text())
        module = next(entry for entry in commands if f"_{instruction_set()}" in entry["command"])
        compiler, *flags = shlex.split(module["command"].split(" -o ")[0])
        eigen = next(flag for flag in flags if Path(flag, "Eigen/Core").exists())
        plain = ("-std=c++17", "-O3", "-DNDEBUG", "-march=native", "-fopenmp", "-isystem", eigen)
        self.run(compiler, *plain, HERE / "article_loop.cpp", "-o", "article_loop")
        self.run(compiler, *flags, "-pthread", HERE / "kernel_limits.cpp", "-o", "kernel_limits")

    def _trained(self, name: str, *arguments: str | Path) -> dict[str, Array]:
        model = f"{name}.safetensors"
        self.run("rbm", "train", *arguments, "--quiet", "--seed", "1", "--out", model)
        tensors = load_file(self.work / model)
        return {key.removeprefix("layers.0."): values for key, values in tensors.items()}

    def save(self, name: str, rows: Array, **machine: Array) -> None:
        """Input for the workers."""
        np.savez(self.work / name, rows=rows, **machine)  # type: ignore[arg-type]

    def start(self, *command: str | Path, **settings: str) -> subprocess.Popen[str]:
        # These two, where a site sets them, hold OpenBLAS to an older and slower kernel.
        unset = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        environment |= {"OMP_NUM_THREADS": str(THREADS)} | settings
        return subprocess.Popen(
            command, cwd=self.work, env=environment, stdout=subprocess.PIPE, text=True
        )

    def run(self, *command: str | Path, **settings: str) -> str:
        process = self.start(*command, **settings)
        output, _ = process.communicate()
        if process.returncode != 0:
            raise SystemExit(f"failed: {shlex.join(map(str, command))}")
        return output

    def seconds(self, *command: str | Path) -> float:
        started = time.perf_counter()
        self.run(*command)
        return time.perf_counter() - started

    def ask(self, side: str, task: str, source: str, *numbers: int, **settings: str) -> Array:
        """Has a worker do one task."""
        if side == "rbm":
            worker = (Path(sys.executable), HERE / "ours.py")
            settings |= {"OPENBLAS_NUM_THREADS": "1"}  # as the command sets it
        else:
            worker = (BUILD / "peers/bin/python", HERE / "peers.py")
            settings |= {"PYTHONWARNINGS": "ignore"}
        self.run(*worker, side, task, f"{source}.npz", "answer.npy", *map(str, numbers), **settings)
        answer: Array = np.load(self.work / "answer.npy")
        return answer
