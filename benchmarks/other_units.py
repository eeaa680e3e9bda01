"""The part of `make reproduce` that is about categorical and Gaussian units, by default settings.

Each function prints its figures, and returns whether they reach what they are meant to.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from driving import letters, one_hot, rbm, timed


def _pairs(sequences: NDArray[np.intp], weights: NDArray[Any] | None) -> NDArray[Any]:
    """The connected correlations of letters at different sites."""
    units = one_hot(sequences)
    sites = np.arange(units.shape[1]) // 21
    return np.asarray(np.cov(units.T, aweights=weights, bias=True)[sites[:, None] < sites])


def ww_domain(data: Path, work: Path) -> bool:
    """The correlation is also found in plain NumPy, with weights of its own."""
    family, model = data / "proteins/ww-domain.fasta", "ww.safetensors"
    seconds = timed(work, "train", family, "--layers", "auto,100", "--seed", 1, "--out", model)[1]
    rbm(work, "sample", "-m", model, "--count", 10_000, "--seed", 1, "--out", "ww.fasta")
    rbm(work, "kernels", "-m", model, "--out", "ww-logos.png")
    report = timed(work, "compare", family, "ww.fasta", "--plot", "ww.png")[0]
    real = letters(family)
    weights = np.array([1 / np.sum((real == row).mean(axis=1) > 0.8) for row in real])
    plain = np.corrcoef(_pairs(real, weights), _pairs(letters(work / "ww.fasta"), None))[0, 1]
    print(
        f"ww-domain: {seconds:.0f} s; pairs {report['pair_correlation']:.4f}, in NumPy {plain:.4f};"
        f" copying: {report['copying']}",
        flush=True,
    )
    return bool(plain >= 0.98) and not report["copying"]


def grey_faces(data: Path, work: Path) -> bool:
    from scipy.stats import norm

    folders, model = (data / "faces/train", data / "faces/test"), "grey.safetensors"
    seconds = timed(work, "train", folders[0], "--units", "gaussian", "--seed", 1, "--out", model)[
        1
    ]
    rbm(work, "sample", "-m", model, "--seed", 1, "--out", "grey-faces.png")
    report = timed(work, "evaluate", folders[1], "-m", model, "--seed", 1, "--steps", 2000)[0]
    rows, test = (np.array([Image.open(path) for path in each.iterdir()]) for each in folders)
    independent = norm.logpdf(test, rows.mean(axis=0), rows.std(axis=0)).sum() / len(test)
    score = report["log_likelihood"]
    reverse = score + report["log_z"] - report["log_z_reverse"]
    print(
        f"grey faces: {seconds:.0f} s; {score:,.0f}, reverse {reverse:,.0f}; independent pixels "
        f"{independent:,.0f}",
        flush=True,
    )
    return bool(min(score, reverse) > independent)


OTHER_UNITS: dict[str, Callable[[Path, Path], bool]] = {
    "ww-domain": ww_domain,
    "grey-faces": grey_faces,
}
