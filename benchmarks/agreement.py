"""Checks, before anything is timed, that each peer computes what rbm does."""

import json

import numpy as np

from bench import Bench

_ROWS = 8192


def check_agreement(bench: Bench) -> None:
    _sweeps(bench)
    _gradients(bench)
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
    """With its visible biases raised, the machine has a gradient far above its noise. The peer's
    must be as near to ours as a second one of ours is."""
    raised = bench.machine | {"visible_bias": bench.machine["visible_bias"] + 1}
    bench.save("raised", bench.digits[:_ROWS], **raised)
    for peer, k in (("scikit-learn", 1), ("rbms", 25)):
        ours, again, theirs = (
            bench.ask(side, "gradient", "raised", k) for side in ("rbm", "rbm", peer)
        )
        gap, noise = (
            np.linalg.norm(other - ours) / np.linalg.norm(ours) for other in (theirs, again)
        )
        _require(
            gap < 2 * noise < 0.3,
            f"the gradient of {peer}: {gap:.1%} off, with noise of {noise:.1%}",
        )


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
