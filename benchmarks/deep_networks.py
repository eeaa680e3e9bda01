"""The part of `make reproduce` that is about labels and stacks.

Each function prints its figures, and returns whether they reach what they are meant to.
"""

import gzip
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driving import RECIPES, pixels, rbm, timed

_HALF_AN_HOUR = 1800
_GREEDY = "mnist-greedy.safetensors"


def _digits(data: Path, part: str) -> tuple[Path, Path]:
    """The files of the images and of their labels."""
    return data / f"mnist/{part}-images-idx3-ubyte.gz", data / f"mnist/{part}-labels-idx1-ubyte.gz"


def _arrays(data: Path, part: str) -> tuple[NDArray[Any], NDArray[Any]]:
    images, labels = _digits(data, part)
    digits = np.frombuffer(gzip.decompress(labels.read_bytes()), np.uint8, offset=8)
    return pixels(images) / np.float32(255), digits


def _train(data: Path, work: Path, recipe: str, out: str, *options: object) -> float:
    images, labels = _digits(data, "train")
    options += () if recipe == "mnist-dbn" else ("--labels", labels)
    config = RECIPES / f"{recipe}.toml"
    return timed(work, "train", images, "--config", config, "--out", out, *options)[1]


def _error(work: Path, model: str, rows: object, labels: object) -> float:
    return float(timed(work, "classify", rows, "--labels", labels, "-m", model)[0]["error_rate"])


def _logistic_error(*sets: NDArray[Any]) -> float:
    """The best of three penalties, on the test rows themselves, which favours it."""
    from sklearn.linear_model import LogisticRegression

    rows, labels, test, truth = sets
    fits = (LogisticRegression(C=c, max_iter=2000).fit(rows, labels) for c in (0.1, 1, 10))
    return float(1 - max(fit.score(test, truth) for fit in fits))


def _agreement(data: Path, work: Path, model: str) -> float:
    """How often three nearest neighbours among the training digits name a sample by its label."""
    from sklearn.neighbors import KNeighborsClassifier

    rows, labels = _arrays(data, "train")
    judge = KNeighborsClassifier(3).fit(np.float32(rows > 0.5), labels)
    agreed = []
    for digit in range(10):
        held = ("--label", digit, "--count", 100, "--seed", digit)
        rbm(work, "sample", "-m", model, *held, "--out", "drawn.npy")
        agreed.append(judge.predict(np.float32(np.load(work / "drawn.npy"))) == digit)
    return float(np.mean(agreed))


@cache
def _greedy_seconds(data: Path, work: Path) -> float:
    return _train(data, work, "mnist-up-down", _GREEDY, "--fine-tune", "none")


def _fine_tuned(data: Path, work: Path, recipe: str, most: float) -> bool:
    """Both recipes start with the same stack, which is trained once and also scored. The two runs
    give the weights of one, and their times are added."""
    model, seconds = f"{recipe}.safetensors", _greedy_seconds(data, work)
    seconds += _train(data, work, recipe, model, "--from", _GREEDY, "--updates", 0)
    before, after = (_error(work, each, *_digits(data, "t10k")) for each in (_GREEDY, model))
    agreed = _agreement(data, work, model)
    rbm(work, "sample", "-m", model, "--seed", 1, "--out", f"{recipe}.png")
    print(
        f"{recipe}: {seconds:.0f} s; {before:.2%} wrong, then {after:.2%}; samples {agreed:.1%}",
        flush=True,
    )
    return after <= most and after < before and seconds <= _HALF_AN_HOUR and agreed >= 0.9


def unlabelled(data: Path, work: Path) -> bool:
    model, test = "mnist-dbn.safetensors", data / "binarized-mnist/test.amat.gz"
    print(f"mnist-dbn: {_train(data, work, 'mnist-dbn', model):.0f} s", flush=True)
    scores = []
    for depth in (1, 2):
        report = timed(work, "evaluate", test, "-m", model, "--depth", depth, "--seed", 1)[0]
        scores.append(score := report["log_likelihood"])
        reverse = score + report["log_z"] - report["log_z_reverse"]
        error = np.hypot(report["standard_error"], report["bound_error"] or 0)
        print(f"  depth {depth}: {score:.2f} ± {error:.2f}; reverse {reverse:.2f}", flush=True)
    return bool(scores[1] > scores[0])


def few_labels(data: Path, work: Path) -> bool:
    """Default settings, with the first 100 training digits labelled."""
    rows, labels = _arrays(data, "train")
    np.save(work / "few.npy", np.where(np.arange(len(labels)) < 100, labels, np.nan))
    theirs = _logistic_error(rows[:100], labels[:100], *_arrays(data, "t10k"))
    model, ours = "few.safetensors", []
    for layers in ("auto,500", "auto,500,500,500"):
        options = ("--labels", "few.npy", "--layers", layers, "--seed", 1, "--out", model)
        rbm(work, "train", _digits(data, "train")[0], *options)
        ours.append(_error(work, model, *_digits(data, "t10k")))
        print(f"100 labels, {layers}: {ours[-1]:.1%} wrong; logistic {theirs:.1%}", flush=True)
    return max(ours) <= theirs - 0.05


def silhouette_classes(data: Path, work: Path) -> bool:
    """Default settings."""
    from scipy.io import loadmat

    file, model = data / "silhouettes.mat", "classes.safetensors"
    names = ("train_data", "train_labels", "test_data", "test_labels")
    arrays = loadmat(file)
    theirs = _logistic_error(*(arrays[name].squeeze() for name in names))
    rows, labels, *test = (f"{file}:{name}" for name in names)
    ours = []
    for tuning in ("none", "backprop"):
        options = ("--labels", labels, "--fine-tune", tuning, "--seed", 1, "--out", model)
        rbm(work, "train", rows, *options)
        ours.append(_error(work, model, *test))
        print(f"101 classes, {tuning}: {ours[-1]:.1%} wrong; logistic {theirs:.1%}", flush=True)
    return max(ours) <= theirs


DEEP: dict[str, Callable[[Path, Path], bool]] = {
    "silhouette-classes": silhouette_classes,
    "few-labels": few_labels,
    "mnist-dbn": unlabelled,
    "mnist-up-down": partial(_fine_tuned, recipe="mnist-up-down", most=0.016),
    "mnist-classifier": partial(_fine_tuned, recipe="mnist-classifier", most=0.0125),
}
