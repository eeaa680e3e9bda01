"""The plot of `rbm diagnose`."""

import io

import numpy as np
from numpy.typing import NDArray

from rbmcli._pictures.figures import BLUE, GREY, drawing

_SHOWN_CHAINS = 6
_SHOWN_STEPS = 500


def mixing_figure(
    energies: NDArray[np.float64],
    measured: int,
    correlations: NDArray[np.float64] | None,
    time: float | None,
    title: str,
    format: str,
) -> bytes:
    """`energies` is (steps, chains), and the last `measured` steps gave the correlations."""
    steps, chains = energies.shape
    file = io.BytesIO()
    with drawing(11, 4, format, file) as figure:
        figure.suptitle(title)
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        shown = np.unique(np.linspace(0, steps - 1, _SHOWN_STEPS).astype(int))
        some = np.unique(np.linspace(0, chains - 1, _SHOWN_CHAINS).astype(int))
        left.plot(shown + 1, energies[np.ix_(shown, some)], linewidth=0.6, alpha=0.8)
        left.axvspan(0, steps - measured, color=GREY, alpha=0.12, linewidth=0)
        left.set(
            title=f"{len(some)} of {chains:,} chains; the burn-in is shaded",
            xlabel="step",
            ylabel="energy",
            xlim=(0, steps),
        )
        right.set(title="The energy is constant", xlabel="lag, in steps", ylabel="autocorrelation")
        if correlations is not None and time is not None:
            lags = correlations[: max(10, min(int(4 * time), measured // 2))]
            right.axhline(0, color=GREY, linewidth=0.6)
            right.plot(lags, color=BLUE, marker="." if len(lags) < 60 else "")
            right.set(title=f"Autocorrelation time: {time:,.1f} steps")
    return file.getvalue()
