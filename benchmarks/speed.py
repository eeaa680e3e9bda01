"""Prints the tables of docs/speed.md. Usage: speed.py DATA [SECTION...]

DATA holds faces/train, mnist/ and proteins/.
The sections are faces, peers, own, growth and kernels.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from agreement import check_agreement
from bench import FACE_LAYERS, PEAK, THREADS, Bench
from rbmcli._native import instruction_set, instruction_sets

Times = list[float]


def interleaved(rounds: int, *sides: Callable[[], object]) -> list[Times]:
    """Each side's times, measured in turn so that all meet the same noise."""
    table = [[float(np.asarray(side())) for side in sides] for _ in range(rounds)]
    return [list(times) for times in zip(*table, strict=True)]


def duration(times: Times) -> str:
    seconds = median(times)
    scale, unit = next(
        pair
        for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs"))
        if seconds * pair[0] >= 1 or pair[0] == 1e6
    )
    return f"{seconds * scale:.3g} {unit}"


def row(work: str, ours: Times, against: str, theirs: Times) -> None:
    ratios = [other / own for own, other in zip(ours, theirs, strict=True)]
    spread = f"{min(ratios):.3g} to {max(ratios):.3g}"
    print(
        f"| {work} | {duration(ours)} | {against} | {duration(theirs)} "
        f"| **{median(ratios):.3g}** ({spread}) |",
        flush=True,
    )


def faces_command(data: str | Path, *options: str) -> tuple[str | Path, ...]:
    stack = ("--layers", ",".join(FACE_LAYERS), "--k", "13")
    return ("rbm", "train", data, *stack, "--quiet", "--out", "faces.safetensors", *options)


def update_time(
    bench: Bench, source: str, k: int, updates: int, **settings: str
) -> Callable[[], object]:
    return partial(bench.ask, "rbm", "update-time", source, k, updates, **settings)


def faces(bench: Bench) -> None:
    rows = str(len(np.load(bench.work / "faces.npy")))
    default, plain, mean_field = interleaved(
        3,
        partial(bench.seconds, *faces_command("faces.npy", "--epochs", "20")),
        partial(bench.seconds, "./article_loop", "faces.bin", rows, "20", *FACE_LAYERS),
        partial(bench.seconds, *faces_command("faces.npy", "--method", "mean-field")),
    )
    row("The faces stack, 20 epochs, whole command", default, "The article's loop", plain)
    row("The same with `--method mean-field`", mean_field, "The article's loop", plain)


def peers(bench: Bench) -> None:
    sides = {"rbm": 4000, "scikit-learn": 150, "float32": 150, "bfloat16": 150}
    ours, *theirs = interleaved(
        5, *(partial(bench.ask, side, "sweep-time", "mnist", 256, n) for side, n in sides.items())
    )
    for name, times in zip(
        ("scikit-learn", "PyTorch float32", "PyTorch bfloat16"), theirs, strict=True
    ):
        row("A Gibbs sweep, for each of 256 chains", ours, name, times)
    for source, k, peer, updates in (
        ("mnist", 25, "rbms", 60),
        ("potts", 13, "rbms", 200),
        ("mnist", 1, "scikit-learn", 500),
    ):
        ours, other = interleaved(
            5,
            update_time(bench, source, k, 2000),
            partial(bench.ask, peer, "update-time", source, k, updates),
        )
        kind = " of a Potts machine, 31 x 21 x 100" * (source == "potts")
        row(f"A PCD-{k} update{kind}", ours, peer, other)


def own(bench: Bench) -> None:
    pcd = partial(update_time, bench, "mnist", 25, 1000)

    def beside_a_busy_process() -> object:
        with bench.start(sys.executable, "-c", "while True: pass") as busy:
            try:
                return pcd()()
            finally:
                busy.kill()

    others = instruction_sets()[:-1]
    usual, crowded, *narrower = interleaved(
        5, pcd(), beside_a_busy_process, *(pcd(RBM_SIMD=name) for name in others)
    )
    for name, times in zip(others, narrower, strict=True):
        row(f"A PCD-25 update with `RBM_SIMD={name}`", times, f"`{instruction_set()}`", usual)
    row("A PCD-25 update on idle cores", usual, "Beside a busy process", crowded)
    # The noisiest ratio, since neighbours slow each core on its own.
    two, one = interleaved(11, pcd(), pcd(OMP_NUM_THREADS="1"))
    row("A PCD-25 update on two threads", two, "One thread", one)
    helped, imported = interleaved(
        21,
        partial(bench.seconds, "rbm", "--help"),
        partial(bench.seconds, sys.executable, "-c", "import numpy"),
    )
    row("`rbm --help`", helped, '`python -c "import numpy"`', imported)


def growth(bench: Bench) -> None:
    bench.save("tenfold", np.tile(bench.digits, (10, 1)), **bench.machine)
    usual, tenfold = interleaved(
        5, *(update_time(bench, name, 1, 3000) for name in ("mnist", "tenfold"))
    )
    row("A PCD-1 update, 60,000 rows", usual, "600,000 rows", tenfold)

    # Random rows and the first updates of a run, so that each size flips the same share of units.
    sizes = ((1000, 400), (3162, 1265), (10_000, 4000))
    random = np.random.default_rng(0)
    for visible, hidden in sizes:
        rows = (random.random((1280, visible)) < 0.15).astype(np.uint8)
        bench.save(
            f"size{visible}",
            rows,
            weights=np.zeros((visible, hidden), np.int8),
            visible_bias=rows[0],
            hidden_bias=rows[0],
        )
    smallest, *larger = interleaved(
        3, *(update_time(bench, f"size{visible}", 13, 10) for visible, _ in sizes)
    )
    for (visible, hidden), times in zip(sizes[1:], larger, strict=True):
        more = visible * hidden / (sizes[0][0] * sizes[0][1])
        row(
            "A PCD-13 update, 1,000 x 400",
            smallest,
            f"{visible:,} x {hidden:,}: {more:.0f} times the weights",
            times,
        )


def kernels(bench: Bench) -> None:
    print(f"\n{bench.run('./kernel_limits')}")
    megabytes = float(
        bench.run(sys.executable, PEAK, *faces_command(bench.faces, "--epochs", "20"))
    )
    print(f"The faces command, from the image files, peaks at {megabytes:.0f} MB.")


def main(data: Path, work: Path, wanted: list[str]) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    bench = Bench(data, work)
    bench.prepare()
    check_agreement(bench)
    print(f"\n{THREADS} threads, {instruction_set()}\n")
    print("| Work | rbm | Against | Its time | Its time over rbm's |\n|---|---|---|---|---|")
    for section in (faces, peers, own, growth, kernels):
        if section.__name__ in wanted or not wanted:
            section(bench)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder), sys.argv[2:])
