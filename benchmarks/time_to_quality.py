"""The MNIST test likelihood that each program reaches in 10, 30 and 100 seconds.

Usage: time_to_quality.py DATA PLOT. With `tune` for PLOT, it scores the peers' settings on training
images that it holds out.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from safetensors.numpy import save_file

from bench import THREADS, Bench
from driving import timed
from worker import Array

SECONDS = (10, 30, 100)
VISIBLE, HIDDEN = 784, 500
OURS = ("--binarize", "sample", "--k", 4, "--lr", 0.016, "--weight-decay", 5e-5)
# k, the batch size, and the starting rate in thousandths. The first of each did best in `tune`.
PEERS = {
    "scikit-learn": [(1, 48, 100), (1, 48, 40), (1, 48, 200), (1, 20, 100), (1, 128, 100)],
    "rbms": [(1, 128, 5000), (1, 128, 2500), (1, 128, 1000), (1, 256, 2500), (4, 128, 400)],
}
_HELD_OUT = 5000


def score(bench: Bench, rows: Path, *options: object) -> float:
    """Every side's model is scored by `rbm evaluate`."""
    report, _ = timed(bench.work, "evaluate", rows, "--seed", 1, *options)
    return float(report["log_likelihood"])


def give_peers(bench: Bench, levels: Array) -> None:
    sizes = {"weights": (VISIBLE, HIDDEN), "visible_bias": VISIBLE, "hidden_bias": HIDDEN}
    bench.save("grey", levels, **{part: np.zeros(size, np.float32) for part, size in sizes.items()})


def train_peer(bench: Bench, peer: str, seconds: int, settings: tuple[int, int, int]) -> None:
    values = bench.ask(peer, "learn", "grey", seconds, *settings).astype(np.float32)
    weights, visible_bias, hidden_bias = np.split(values, [VISIBLE * HIDDEN, -HIDDEN])
    tensors = {
        "layers.0.weights": weights.reshape(VISIBLE, HIDDEN),
        "layers.0.visible_bias": visible_bias,
        "layers.0.hidden_bias": hidden_bias,
    }
    save_file(tensors, bench.work / "model.safetensors")


def train_ours(bench: Bench, updates: int) -> float:
    """The whole command is timed, with its start-up and reading."""
    options = (*OURS, "--updates", updates, "--threads", THREADS, "--seed", 1)
    return timed(bench.work, "train", bench.digits_file, *options)[1]


def tune(bench: Bench) -> None:
    valid = bench.work / "valid.npy"
    held = bench.grey_digits[-_HELD_OUT:]
    np.save(valid, np.random.default_rng(0).random(held.shape) < held)
    give_peers(bench, bench.grey_digits[:-_HELD_OUT])
    for peer, candidates in PEERS.items():
        for settings in candidates:
            train_peer(bench, peer, SECONDS[1] // 2, settings)
            print(peer, settings, f"{score(bench, valid, '--steps', 2000):.1f}", flush=True)


def race(bench: Bench, test: Path) -> dict[str, list[tuple[float, float]]]:
    """For each side, the seconds taken and the likelihood reached."""
    give_peers(bench, bench.grey_digits)
    results: dict[str, list[tuple[float, float]]] = {side: [] for side in ("rbm", *PEERS)}
    # The rate falls over a number of updates, so each run's is worked out from the one before.
    start_up, updates = train_ours(bench, 1), 1500
    taken = train_ours(bench, updates)
    for seconds in SECONDS:
        updates = int(updates * (0.93 * seconds - start_up) / (taken - start_up))
        for side, points in results.items():
            if side == "rbm":
                taken = train_ours(bench, updates)
            else:
                train_peer(bench, side, seconds, PEERS[side][0])
            reached = score(bench, test, "--steps", 10_000)
            points.append((taken if side == "rbm" else seconds, reached))
            print(f"| {side} | {points[-1][0]:.1f} s | {reached:.1f} |", flush=True)
    return results


def draw(results: dict[str, list[tuple[float, float]]], path: Path) -> None:
    figure = Figure((6.4, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for (side, points), colour in zip(
        results.items(), ("#0072B2", "#D55E00", "#009E73"), strict=True
    ):
        axes.plot(*zip(*points, strict=True), "o-", color=colour, label=side)
    axes.set(xscale="log", xlabel="seconds of training", ylabel="test log-likelihood, nats")
    axes.set_title("MNIST, 500 hidden units, two cores")
    axes.set_xticks(SECONDS, list(map(str, SECONDS)))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)


if __name__ == "__main__":
    data, target = Path(sys.argv[1]).resolve(), sys.argv[2]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(data, Path(folder))
        if target == "tune":
            tune(bench)
        else:
            draw(race(bench, data / "binarized-mnist/test.amat.gz"), Path(target))
