"""scikit-learn's BernoulliRBM and ours before logistic regression, for docs/scikit-learn.md."""

import time
import warnings
from typing import Any

import numpy as np
from sklearn import neural_network
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import rbmcli.sklearn

_SPLITS = 10
_SETTINGS: dict[str, dict[str, float]] = {
    "The defaults": {},
    "100 units at rate 0.06": {"n_components": 100, "learning_rate": 0.06},
    "100 units at rate 0.06, 40 passes": {"n_components": 100, "learning_rate": 0.06, "n_iter": 40},
}


def _run(machine: Any, strength: float, seed: int) -> tuple[float, float, float]:
    """The accuracy, and the seconds of the machine and of the whole pipeline."""
    pixels, digits = load_digits(return_X_y=True)
    rows, test, labels, truth = train_test_split(
        pixels / 16, digits, test_size=0.2, random_state=seed
    )
    started = time.perf_counter()
    features = machine.fit_transform(rows)
    learned = time.perf_counter()
    classifier = LogisticRegression(C=strength, solver="newton-cg", tol=1e-2 / strength**0.5)
    with warnings.catch_warnings(action="ignore"):
        classifier.fit(features, labels)
    ended = time.perf_counter()
    return classifier.score(machine.transform(test), truth), learned - started, ended - started


def main() -> None:
    print("| Settings | C | Its accuracy | Ours | Its fit over ours | Its pipeline over ours |")
    print("|---|---|---|---|---|---|")
    kinds = neural_network.BernoulliRBM, rbmcli.sklearn.BernoulliRBM
    for name, settings in _SETTINGS.items():
        for strength in (1, 6000):
            theirs, ours = np.array(
                [
                    [_run(kind(random_state=seed, **settings), strength, seed) for kind in kinds]
                    for seed in range(_SPLITS)
                ]
            ).transpose(1, 2, 0)
            fit, whole = np.median(theirs[1:] / ours[1:], axis=1)
            print(
                f"| {name} | {strength:,} | {theirs[0].mean():.1%} | {ours[0].mean():.1%} "
                f"| {fit:.1f} | {whole:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
