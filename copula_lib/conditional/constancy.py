"""A score test of a flat curve against a smooth random one, from the rows' pseudo-values.

The random curve is a sum of Gaussian bumps in each covariate's ranks, which is a Gaussian process.
The test uses no smoother, so it is the same for all of them.
"""

from itertools import combinations

import numpy as np

from copula_lib.frequentist.estimate import FitTest, simulated_pvalue
from copula_lib.numerics.arrays import Floats, blocks
from copula_lib.ranks.concordance import uniform_scores
from copula_lib.ranks.levels import sort_levels

# The process's length, as a share of the rows. A longer one favours a trend, and a shorter one a
# wave; this one finds a line and a whole sine about equally well.
_LENGTH = 0.2
_CENTRES = np.linspace(0, 1, 9)  # closer than a bump is wide
_PAIR_SIZE = 5.0  # gives the product of two covariates half the variance of a covariate's trend


def _basis(ranks: Floats) -> Floats:
    """From (covariates, rows), a row for each contrast."""
    bumps = [np.exp(-(((each - _CENTRES[:, None]) / _LENGTH) ** 2)) for each in ranks]
    pairs = [_PAIR_SIZE * a * b for a, b in combinations(ranks - 0.5, 2)]
    return np.vstack(bumps + pairs)


def flatness_test(
    pseudo: Floats, positions: Floats, samples: int, rng: np.random.Generator
) -> FitTest:
    """The statistic, the contrasts' sum of squares, is a weighted sum of chi-squared variables.

    Each row brings its own variance, since that moves with the covariates where ties do.
    """
    ranks = np.array([uniform_scores(sort_levels(each)) for each in positions.T])
    size, residuals = len(_basis(ranks[:, :1])), pseudo - pseudo.mean()
    parts = list(blocks(len(pseudo), size))
    centre = sum(_basis(ranks[:, rows]).sum(axis=1, keepdims=True) for rows in parts) / len(pseudo)
    contrasts, covariance = np.zeros(size), np.zeros((size, size))
    for rows in parts:
        terms = (_basis(ranks[:, rows]) - centre) * residuals[rows] / np.sqrt(len(pseudo))
        contrasts += terms.sum(axis=1)
        covariance += terms @ terms.T
    simulated = sum(
        each * rng.standard_normal(samples) ** 2 for each in np.linalg.eigvalsh(covariance)
    )
    statistic = float(contrasts @ contrasts)
    return FitTest(statistic, None, simulated_pvalue(statistic, np.asarray(simulated)))
