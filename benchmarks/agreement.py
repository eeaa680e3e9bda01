"""Checks, before anything is timed, that each peer computes what rbm does."""

import json
from pathlib import Path

import h5py
import numpy as np

from bench import BUILD, Bench
from driving import one_hot

_ROWS = 8192


def check_agreement(bench: Bench) -> None:
    _sweeps(bench)
    _gradients(bench)
    _conversions(bench)
    _article_loop(bench)


def _require(holds: bool, finding: str) -> None:
    if not holds:
        raise SystemExit(f"The sides disagree: {finding}")
    print(f"agreed: {finding}", flush=True)


def _sweeps(bench: Bench) -> None:
    """After three sweeps from the same digits, each pixel has changed as often on both sides."""
    start = bench.digits[:_ROWS]
    ours = bench.ask("rbm", "states", "mnist", _ROWS, 3) != start
    for peer in ("scikit-learn", "float32"):
        theirs = bench.ask(peer, "states", "mnist", _ROWS, 3) != start
        # Where the two differ, either is as likely to be the one that changed: a sign test.
        worst = np.max(np.abs(ours.sum(0) - theirs.sum(0)) / np.sqrt((ours != theirs).sum(0) + 1))
        _require(worst < 6, f"sweeps of {peer}: the worst pixel is {worst:.1f} standard errors off")


def _gradients(bench: Bench) -> None:
    """With its visible biases moved, a machine has a gradient far above its noise. The peer's
    must be as near to ours as a second one of ours is."""
    raised = bench.machine | {"visible_bias": bench.machine["visible_bias"] + 1}
    bench.save("raised", bench.digits[:_ROWS], **raised)
    flat = bench.potts | {"visible_bias": bench.potts["visible_bias"] / 2}
    bench.save("flat-potts", one_hot(bench.sequences[:_ROWS]), **flat)
    for peer, source, k in (
        ("scikit-learn", "raised", 1),
        ("rbms", "raised", 25),
        ("rbms", "flat-potts", 13),
    ):
        ours, again, theirs = (
            bench.ask(side, "gradient", source, k) for side in ("rbm", "rbm", peer)
        )
        gap, noise = (
            np.linalg.norm(other - ours) / np.linalg.norm(ours) for other in (theirs, again)
        )
        _require(
            gap < 2 * noise < 0.3,
            f"the gradient of {peer} ({source}): {gap:.1%} off, with noise of {noise:.1%}",
        )


def _conversions(bench: Bench) -> None:
    """Each program trains a model with its own command, and the other finds its free energies."""
    with h5py.File(bench.work / "digits.h5", "w") as file:
        file["samples"] = bench.digits[:_ROWS]
    for name, theirs, ours in (
        ("mnist", "digits.h5", "digits.npy"),
        ("potts", bench.family, bench.family),
    ):
        bench.run("rbm", "convert", f"{name}.safetensors", "archive.h5", "-q")
        _same_free_energies(bench, name, ours, 1, f"{name}.safetensors", "to")
        (bench.work / "archive.h5").unlink()
        options = "--num_hiddens 50 --num_updates 200 --gibbs_steps 5 --batch_size 128 --device cpu"
        command = BUILD / "peers/bin/rbms", "train", "-d", theirs, "-o", "archive.h5"
        bench.run(*command, *options.split(), "--num_chains", "128", TQDM_DISABLE="1")
        bench.run("rbm", "convert", "archive.h5", "converted.safetensors", "-q")
        _same_free_energies(bench, name, ours, 200, "converted.safetensors", "from")


def _same_free_energies(
    bench: Bench, name: str, rows: str | Path, update: int, model: str, way: str
) -> None:
    theirs = bench.ask("rbms", "free-energies", name, update)
    ours = np.array(bench.run("rbm", "score", rows, "-m", model, "-q").split(), float)
    gap = np.abs(ours - theirs).max() / np.abs(theirs).max()
    _require(gap < 1e-5, f"free energies of {name}, {way} rbms: apart by {gap:.0e} of their size")


def _article_loop(bench: Bench) -> None:
    """Both reach the same reconstruction error on 500 digits."""
    digits = bench.digits[:500]
    digits.tofile(bench.work / "few.bin")
    np.save(bench.work / "few.npy", digits)
    theirs = float(bench.run("./article_loop", "few.bin", "500", "500", "784", "100"))
    options = ("--method", "mean-field", "--layers", "784,100", "--epochs", "500", "--json", "-q")
    ours = json.loads(bench.run("rbm", "train", "few.npy", *options))["reconstruction_error"]
    _require(
        abs(ours / theirs - 1) < 0.1,
        f"the article's loop gets {theirs:.2%} wrong, and rbm {ours:.2%}",
    )
