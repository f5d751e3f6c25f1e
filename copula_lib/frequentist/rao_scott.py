"""The likelihood-ratio test of a table's model, corrected for a design (Rao and Scott 1984)."""

import math

import numpy as np
from scipy.special import fdtrc

from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.estimate import FitTest
from copula_lib.numerics.arrays import Floats, Integers


def _covariance_of_shares(design: SurveyDesign, members: Integers, shares: Floats) -> Floats:
    """n times the covariance of the cells' shares. Sparse, since every row may be a cluster."""
    from scipy.sparse import csr_array

    sizes, count = np.diff(design.starts), design.starts[-1]
    strata = np.repeat(np.arange(len(sizes)), sizes)
    totals = csr_array((design.weights, (design.clusters, members)), (count, len(shares)))
    sums = csr_array((np.ones(count), (strata, np.arange(count)))) @ totals
    squares = totals.T @ totals.multiply((sizes / (sizes - 1))[strata, None])
    of_totals = (squares - sums.T @ sums.multiply(1 / (sizes - 1)[:, None])).toarray()
    of_totals -= np.outer(shares, of_totals.sum(axis=0))  # a share is a ratio to the grand total
    of_totals -= np.outer(of_totals.sum(axis=1), shares)
    return of_totals / len(members)


def rao_scott_test(
    statistic: float,
    df: int,
    fitted: Floats,
    scores: Floats,
    members: Integers,
    design: SurveyDesign,
) -> FitTest:
    """`fitted` holds the occupied cells' probabilities, and `scores` a row for each parameter.

    Under the model the statistic is a sum of chi-squares, each times a design effect: an eigenvalue
    of the covariance of the residuals that no parameter absorbs. It is divided by their mean, and
    their spread and the design's own degrees of freedom set those of an F distribution.
    """
    if not df or not np.isfinite(scores).all():
        return FitTest(statistic, df, math.nan)
    shares = np.bincount(members, design.weights) / len(members)
    # To third order, the statistic divides each squared residual by this mean of the two shares.
    roots, free = np.sqrt((shares + 2 * fitted) / 3), len(shares) - 1 - len(scores)
    if free < 1:  # too few cells are occupied to leave a residual
        mean, evenness = len(members) / design.effective_size(members), 1.0
    else:
        absorbed = np.linalg.qr(np.vstack([roots, scores * roots]).T)[0]
        effects = _covariance_of_shares(design, members, shares) / np.outer(roots, roots)
        effects -= absorbed @ (absorbed.T @ effects)
        effects -= (effects @ absorbed) @ absorbed.T
        mean = float(np.trace(effects)) / free
        evenness = free * mean**2 / float((effects**2).sum())
    top = max(df * evenness, 1.0)
    p_value = fdtrc(top, top * design.summary.df, statistic / (mean * df))
    return FitTest(statistic / mean, df, float(p_value))
