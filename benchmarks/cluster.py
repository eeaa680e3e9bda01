"""The figures of docs/clusters.md, docs/checkpoints.md and docs/large-data.md.

Usage: cluster.py DATA [SECTION...]. It needs Linux, mpiexec and 1 GB of disk.
"""

import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from driving import rbm
from interruptions import launched, start

_ROUNDS = 5
_LARGE_ROWS = 10_000_000
_CHAIN_HEAVY = ("--k", 100, "--chains", 1024)
_GOING_ON = ("train", "digits.safetensors", "--from", "start.safetensors", "--seed", 1)


def command_seconds(work: Path, ranks: int, *arguments: object) -> float:
    started = time.perf_counter()
    command = launched(ranks, *arguments, "--threads", 1)
    subprocess.run(command, cwd=work, check=True, capture_output=True)
    return time.perf_counter() - started


def update_seconds(work: Path, ranks: int, updates: int, *options: object) -> float:
    """From the run's own log, so that starting up is left out."""
    command_seconds(work, ranks, *_GOING_ON, *options, "--updates", updates, "--log", "log")
    return float(json.loads((work / "log").read_text().splitlines()[-1])["seconds"]) / updates


def compare(label: str, first: Callable[[], float], second: Callable[[], float]) -> None:
    """Prints a row from interleaved rounds."""
    pairs = [(first(), second()) for _ in range(_ROUNDS)]
    ratios = [one / other for one, other in pairs]
    one, other = map(statistics.median, zip(*pairs, strict=True))
    spread = f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"
    print(f"| {label} | {one * 1e3:,.1f} ms | {other * 1e3:,.1f} ms | {spread} |", flush=True)


def ranks(work: Path) -> None:
    print("| Work | One rank | Two ranks | Times as fast |\n|---|---|---|---|")
    for updates, options in (
        (12, _CHAIN_HEAVY),
        (150, ("--k", 13, "--chains", 125)),
        (100, ("--k", 1, "--chains", 1024)),
        (300, ("--k", 1, "--chains", 125)),
    ):
        compare(
            f"An update, `{' '.join(map(str, options))}`",
            partial(update_seconds, work, 1, updates, *options),
            partial(update_seconds, work, 2, updates, *options),
        )
    annealing = ("evaluate", "few.npy", "--model", "start.safetensors", "--steps", 4000)
    compare(
        "`evaluate --steps 4000`, whole command",
        lambda: command_seconds(work, 1, *annealing),
        lambda: command_seconds(work, 2, *annealing),
    )


def checkpoints(work: Path) -> None:
    """From a signal to the exit, which is at least what one checkpoint takes."""
    for layers in ("auto,500", "auto,20000"):
        taken = []
        for _ in range(_ROUNDS):
            options = ("--layers", layers, "--updates", 10**9, "--out", layers, "--resume")
            with start(launched(1, "train", "few.npy", *options), work) as process:
                assert process.stderr is not None
                process.stderr.readline()
                time.sleep(0.5)
                sent = time.perf_counter()
                process.send_signal(signal.SIGTERM)
                process.communicate()
                taken.append(time.perf_counter() - sent)
        size = (work / f"{layers}.checkpoint").stat().st_size / 1e6
        print(f"{layers}: {size:.0f} MB, stopping in {min(taken):.2f} to {max(taken):.2f} s")


def large(work: Path) -> None:
    """The digits over and over."""
    digits = np.load(work / "digits.npy")
    command = ["rbm", "binarize", "--quiet", "--out", "large.safetensors"]
    with subprocess.Popen(command, cwd=work, stdin=subprocess.PIPE) as packing:
        assert packing.stdin is not None
        for first in range(0, _LARGE_ROWS, len(digits)):
            part = digits[: _LARGE_ROWS - first]
            header = np.lib.format.header_data_from_array_1_0(part)
            np.lib.format.write_array_header_1_0(packing.stdin, header)
            packing.stdin.write(part.data)
    megabytes: dict[str, float] = {}

    def update(name: str, *options: object) -> float:
        seconds, peak = _watched(work, launched(1, "train", f"{name}.safetensors", *options))
        key = " ".join(map(str, (name, *options)))
        megabytes[key] = max(megabytes.get(key, 0), peak)
        return seconds / 1000

    usual = ("--updates", 1000, "--weight-decay", 1e-4)
    compare(
        "An update, 60,000 rows and ten million",
        lambda: update("digits", *usual),
        lambda: update("large", *usual),
    )
    update("large", "--layers", "auto,500,200", "--updates", 3, "--valid-fraction", 0.1)
    for key, peak in megabytes.items():
        print(f"{key}: {peak:.0f} MB of private memory")


def _watched(work: Path, command: Sequence[str]) -> tuple[float, float]:
    """The seconds of its first machine's updates, and its most private memory in MB."""
    peak = 0
    with start(command, work) as process:
        while process.poll() is None:
            with suppress(OSError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max(peak, sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))))
            time.sleep(0.02)
        said = process.communicate()[1]
    if process.returncode != 0:
        raise SystemExit(said)
    return float(re.findall(r", in ([\d.]+) s", said)[0]), peak * 1024 / 1e6


def main(data: Path, work: Path, wanted: list[str]) -> None:
    os.environ.pop("OMP_NUM_THREADS", None)
    for name in ("digits.npy", "digits.safetensors"):
        rbm(work, "binarize", data / "mnist/train-images-idx3-ubyte.gz", "--out", name)
    np.save(work / "few.npy", np.load(work / "digits.npy")[:1000])
    rbm(work, "train", "digits.safetensors", "--updates", 2000, "--out", "start.safetensors")
    for section in (ranks, checkpoints, large):
        if section.__name__ in wanted or not wanted:
            section(work)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder), sys.argv[2:])
