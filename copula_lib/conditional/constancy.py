"""A score test of a flat curve against a smooth random one, from the rows' pseudo-values.

The random curve is a sum of Gaussian bumps in each covariate's ranks, which is a Gaussian process.
Each level of an unordered covariate adds a random step of its own.
The test uses no smoother, so it is the same for all of them.
"""

from collections.abc import Sequence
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
_STEP_SIZE = 2.9  # gives an unordered covariate's steps the same say as another's bumps


class _Ordered:
    """The contrasts along a covariate's ranks, each as a row."""

    def __init__(self, positions: Floats) -> None:
        self.ranks = uniform_scores(sort_levels(positions))

    def trends(self, rows: slice) -> Floats:
        return self.ranks[None, rows] - 0.5

    def effects(self, rows: slice) -> Floats:
        return np.exp(-(((self.ranks[rows] - _CENTRES[:, None]) / _LENGTH) ** 2))


class _Unordered:
    """The contrasts of each level with the rest, scaled so that small levels count like large."""

    def __init__(self, codes: Floats) -> None:
        levels, counts = np.unique(codes, return_counts=True)
        self.codes, self.levels, self.shares = codes, levels[:, None], counts[:, None] / len(codes)

    def trends(self, rows: slice) -> Floats:
        """However many levels there are, their sum of squares varies as much as one rank's does."""
        scales = np.sqrt(12 * self.shares * np.sqrt(len(self.levels) - 1))  # a rank's var is 1/12
        return ((self.codes[rows] == self.levels) - self.shares) / scales

    def effects(self, rows: slice) -> Floats:
        return _STEP_SIZE * self.trends(rows)


def _basis(covariates: Sequence[_Ordered | _Unordered], rows: slice) -> Floats:
    """A row for each contrast: each covariate's own, then the products of each two's trends."""
    trends = [each.trends(rows) for each in covariates]
    pairs = [_PAIR_SIZE * one * others for a, others in combinations(trends, 2) for one in a]
    return np.vstack([each.effects(rows) for each in covariates] + pairs)


def flatness_test(
    pseudo: Floats, positions: Floats, codes: Floats, samples: int, rng: np.random.Generator
) -> FitTest:
    """The statistic, the contrasts' sum of squares, is a weighted sum of chi-squared variables.

    Each row brings its own variance, since that moves with the covariates where ties do.
    `positions` has a column for each ordered covariate, and `codes` for each unordered one.
    """
    covariates: list[_Ordered | _Unordered] = [
        *map(_Ordered, positions.T),
        *map(_Unordered, codes.T),
    ]
    size, residuals = len(_basis(covariates, slice(1))), pseudo - pseudo.mean()
    parts = list(blocks(len(pseudo), size))
    totals = sum(_basis(covariates, rows).sum(axis=1, keepdims=True) for rows in parts)
    centre = totals / len(pseudo)
    contrasts, covariance = np.zeros(size), np.zeros((size, size))
    for rows in parts:
        terms = (_basis(covariates, rows) - centre) * residuals[rows] / np.sqrt(len(pseudo))
        contrasts += terms.sum(axis=1)
        covariance += terms @ terms.T
    simulated = sum(
        each * rng.standard_normal(samples) ** 2 for each in np.linalg.eigvalsh(covariance)
    )
    statistic = float(contrasts @ contrasts)
    return FitTest(statistic, None, simulated_pvalue(statistic, np.asarray(simulated)))
