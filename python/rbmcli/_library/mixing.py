"""How well chains mix, from their records. The estimators follow Vehtari, Gelman, Simpson,
Carpenter and Buerkner (2021), without their ranks: a machine's energy has no heavy tails."""

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

# R-hat is infinite for chains that differ and never move, and JSON has no infinity.
LARGEST_R_HAT = 1000.0


def autocorrelations(values: Doubles) -> Doubles | None:
    """At each lag, for values as (steps, chains); None if they never vary.

    All chains share one mean, so that chains which stay apart count as correlated.
    """
    if values.min() == values.max():
        return None
    steps = len(values)
    power = np.zeros(steps + 1)
    for chain in (values - values.mean()).T:
        power += np.abs(np.fft.rfft(chain, 2 * steps)) ** 2
    covariances = np.fft.irfft(power)[:steps] / np.arange(steps, 0, -1)
    return np.asarray(covariances / covariances[0])


def integrated_time(correlations: Doubles) -> float:
    """1 + 2 (their sum from lag 1), up to where pairs of lags sink into the noise (Geyer 1992)."""
    pairs = correlations[: len(correlations) // 2 * 2].reshape(-1, 2).sum(axis=1)
    return float(2 * np.minimum.accumulate(pairs).clip(min=0).sum() - 1)


def r_hat(means: Doubles, variances: Doubles, length: int) -> float:
    """The largest over some quantities, from their moments as (runs, quantities) in runs of this
    length. It is the spread over all the runs, relative to that within one."""
    within = variances.mean(axis=0) * length / (length - 1)
    total = variances.mean(axis=0) + means.var(axis=0, ddof=1)
    varies = (means.min(axis=0) < means.max(axis=0)) | (within > 0)
    ratios = total[varies] / np.maximum(within[varies], total[varies] / LARGEST_R_HAT**2)
    return float(np.sqrt(ratios.max(initial=1)))
