"""Kills training at random moments, resumes it, and compares the model with an undisturbed run's.

Usage: interruptions.py [KILLS [SEED]]. The tests run a short form. It needs Linux and mpiexec.
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np

# Each makes a run of about two seconds.
METHODS = {
    "pcd": ("--updates", "3000"),
    "cd": ("--updates", "3000"),
    "tempering": ("--updates", "300"),
    "mean-field": ("--updates", "3000"),
}
_SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGUSR1)
_LONGEST_LIFE_SECONDS = 0.4


def launched(ranks: int, *arguments: object) -> list[str]:
    command = ["rbm", *map(str, arguments)]
    return command if ranks == 1 else ["mpiexec", "-n", str(ranks), *command, "--mpi"]


def start(command: Sequence[str], work: Path = Path()) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        command,
        cwd=work,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell ignores SIGINT in what it runs in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def ranks_of(process: int) -> list[int]:
    """The last of its descendants, or itself."""
    children: list[str] = []
    with suppress(OSError):
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    return [rank for child in children for rank in ranks_of(int(child))] or [process]


def survive(
    work: Path, options: Sequence[object], most_kills: int, chance: random.Random
) -> Counter[str]:
    """One run, whose seed is left to its first try. Counts the kinds of kill that it had."""
    kinds: Counter[str] = Counter()
    seeds: set[str] = set()
    common = ("train", *options, "--log", "log.jsonl")
    resuming = ("--out", "resumed.safetensors", "--resume", "--checkpoint-every", "0.05")
    while True:
        ranks, threads = chance.choice((1, 1, 2, 3)), chance.randint(1, 3)
        with start(launched(ranks, *common, *resuming, "--threads", threads), work) as process:
            assert process.stderr is not None
            said = process.stderr.readline() if chance.random() < 0.9 else ""
            number = _kill(process, work, kinds, chance) if kinds["kills"] < most_kills else None
            said += process.stderr.read()
        seeds.update(re.findall(r"; seed (\d+),", said))
        if process.returncode == 0:
            break
        # Ctrl-C gives a traceback while Python itself starts, before rbm's main().
        if number is None or re.search("rbmcli/.*, in (main|_ending)|another run|damaged", said):
            raise AssertionError(f"status {process.returncode}: {said}")
        kinds.update(["kills", number.name, f"with {ranks} ranks"])
        kinds.update(f"after resuming {place}" for place in re.findall(r"updates? of (.*)", said))

    (seed,) = seeds
    log = _without_times(work / "log.jsonl")
    command = launched(1, *common, "--out", "calm.safetensors", "--seed", seed)
    subprocess.run(command, cwd=work, check=True, capture_output=True)
    calm, resumed = work / "calm.safetensors", work / "resumed.safetensors"
    assert calm.read_bytes() == resumed.read_bytes(), f"seed {seed}: the models differ"
    assert log == _without_times(work / "log.jsonl"), f"seed {seed}: the logs differ"
    assert not [*work.glob(".rbm-*"), *work.glob("*checkpoint*")], "files were left behind"
    resumed.unlink()
    return kinds


def _kill(
    process: "subprocess.Popen[str]", work: Path, kinds: Counter[str], chance: random.Random
) -> signal.Signals:
    number = chance.choice(_SIGNALS)
    time.sleep(chance.uniform(0, _LONGEST_LIFE_SECONDS))
    ranks = ranks_of(process.pid)
    targets = chance.choice([ranks, [chance.choice(ranks)]])
    deadline = time.monotonic() + 0.3
    if in_a_write := number == signal.SIGKILL and chance.random() < 0.5:
        targets = ranks
        while not any(work.glob(".rbm-*.part")) and time.monotonic() < deadline:
            pass
    for target in targets:
        with suppress(ProcessLookupError):
            os.kill(target, number)
    process.wait(60)
    kinds["left half a file"] += in_a_write and any(work.glob(".rbm-*.part"))
    return number


def _without_times(log: Path) -> list[dict[str, object]]:
    return [json.loads(line) | {"seconds": None} for line in log.read_text().splitlines()]


def write_rows(path: Path, seed: int) -> None:
    draws = np.random.default_rng(seed)
    patterns = draws.random((6, 70)) < 0.4
    np.save(path, patterns[draws.integers(6, size=1200)] ^ (draws.random((1200, 70)) < 0.15))


def main(work: Path, kills: int = 200, seed: int = 1) -> None:
    write_rows(work / "rows.npy", seed)
    chance, total = random.Random(seed), Counter[str]()
    cases = [(method, valid) for valid in (("--valid-fraction", "0.2"), ()) for method in METHODS]
    for number, (method, valid) in enumerate(cycle(cases)):
        if total["kills"] >= kills and number >= len(cases):
            break
        options = ("--layers", "auto,28,9", "--k", 4, "--method", method, *METHODS[method], *valid)
        kinds = survive(work, ("rows.npy", *options), kills, chance)
        print(method, *valid, f"the same bytes after {kinds['kills']} kills", flush=True)
        total += kinds
    for kind, count in sorted(total.items()):
        print(f"{kind}: {count}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *map(int, sys.argv[1:]))
