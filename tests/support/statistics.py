"""Checks whose bounds are derived: a correct sampler fails one about once in ten million runs."""

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-7


def assert_follows(outcomes, probabilities):
    """Pearson's chi-square test. The rarest outcomes are pooled until every cell expects 30."""
    observed = np.bincount(outcomes, minlength=len(probabilities))
    assert not observed[probabilities == 0].any(), "an impossible outcome was drawn"
    order = np.argsort(probabilities)
    observed, expected = observed[order], probabilities[order] * len(outcomes)
    pooled = max(np.searchsorted(expected, 30), np.searchsorted(expected.cumsum(), 30) + 1)
    observed, expected = (np.r_[x[:pooled].sum(), x[pooled:]] for x in (observed, expected))
    assert len(expected) > 1, "too few cells to test anything"
    statistic = ((observed - expected) ** 2 / expected).sum()
    assert statistic < stats.chi2.isf(FALSE_ALARM, len(expected) - 1)


def assert_rates(states, rates):
    """Each column is binomial in independent rows; Bonferroni's bound covers all the columns."""
    counts = states.sum(axis=0, dtype=float)
    level = FALSE_ALARM / 2 / len(counts)
    assert (stats.binom.cdf(counts, len(states), rates) > level).all()
    assert (stats.binom.sf(counts - 1, len(states), rates) > level).all()


def hoeffding(draws, means):
    """A bound on the error of each of `means` averages of independent values in [0, 1]."""
    return np.sqrt(np.log(2 * means / FALSE_ALARM) / (2 * draws))
