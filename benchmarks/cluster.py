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
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from driving import rbm
from interruptions import launched, start

_ROUNDS = 5
_LARGE_ROWS = 10_000_000
_GOING_ON = ("train", "digits.safetensors", "--from", "start.safetensors", "--seed", 1)


def command_seconds(work: Path, ranks: int, *arguments: object) -> float:
    started = time.perf_counter()
    command = launched(ranks, *arguments, "--threads", 1)
    subprocess.run(command, cwd=work, check=True, capture_output=True)
    return time.perf_counter() - started


def update_seconds(
    work: Path, ranks: int, updates: int, *options: object, name: str = "a"
) -> float:
    """From the run's own log, so that starting up is left out."""
    files = ("--log", f"{name}.jsonl", "--out", f"{name}.safetensors")
    command_seconds(work, ranks, *_GOING_ON, *options, "--updates", updates, *files)
    last = (work / f"{name}.jsonl").read_text().splitlines()[-1]
    return float(json.loads(last)["seconds"]) / updates


def two_halves_seconds(work: Path, updates: int) -> float:
    """Two runs side by side, with half the chains each and no exchange: what the cores allow."""
    half = partial(update_seconds, work, 1, updates, "--k", 100, "--chains", 512)
    with ThreadPoolExecutor() as pool:
        return statistics.harmonic_mean(pool.map(lambda name: half(name=name), "ab"))


def compare(
    label: str, rounds: int, first: Callable[[], float], *others: Callable[[], float]
) -> None:
    """Prints a row from interleaved rounds: the first's time, and for each other its own and the
    first's over it."""
    base, *rest = np.array([[side() for side in (first, *others)] for _ in range(rounds)]).T
    cells = [label, f"{np.median(base) * 1e3:,.1f} ms"]
    for times in rest:
        low, middle, high = np.quantile(base / times, [0, 0.5, 1])
        cells += [
            f"{np.median(times) * 1e3:,.1f} ms",
            f"**{middle:.2f}** ({low:.2f} to {high:.2f})",
        ]
    print(f"| {' | '.join(cells)} |", flush=True)


def ranks(work: Path) -> None:
    def update(updates: int, k: int, chains: int, *more: Callable[[], float]) -> None:
        options = ("--k", k, "--chains", chains)
        sides = (partial(update_seconds, work, count, updates, *options) for count in (1, 2))
        compare(f"An update, `--k {k} --chains {chains}`", 15 if more else 7, *sides, *more)

    print("| Work | One rank | Two ranks | Times as fast |\n|---|---|---|---|")
    update(12, 100, 1024, partial(two_halves_seconds, work, 12))
    update(100, 13, 125)
    update(60, 1, 1024)
    annealing = ("evaluate", "few.npy", "--model", "start.safetensors", "--seed", 1)
    sides = (partial(command_seconds, work, count, *annealing) for count in (1, 2))
    compare("`evaluate`, whole command", 3, *sides)
    exchange = Path(__file__).with_name("exchange.py")
    subprocess.run(["mpiexec", "-n", "2", sys.executable, exchange], check=True)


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
        _ROUNDS,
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
