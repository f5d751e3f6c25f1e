"""Fits a family by matching Kendall's tau-b, for where its likelihood is not regular."""

import math

import numpy as np

from copula_lib.families.base import Family
from copula_lib.numerics.optimise import bisect
from copula_lib.ranks.concordance import kendall
from copula_lib.ranks.levels import Levels, sort_levels

_GROUPS = 100  # of a variable's levels; finer ones would cost more and tell almost nothing
_STRONGEST = 0.999  # the search runs between this tau and its negative
_STEP = 1e-3  # in tau, for the slope


def _grouped(levels: Levels) -> Levels:
    groups = _GROUPS * levels.starts[:-1] // len(levels.codes)
    return sort_levels(1.0 * groups[levels.codes]) if levels.size > _GROUPS else levels


def by_inversion(first: Levels, second: Levels, copula: Family) -> tuple[float, float]:
    """The parameter at which a table with these margins expects the data's tau-b, and its se."""
    x, y = _grouped(first), _grouped(second)
    n, pseudo = len(x.codes), kendall(x, y)
    u, v = x.starts / n, y.starts / n
    untied = math.sqrt(math.prod(1 - (np.diff(each) ** 2).sum() for each in (u, v)))

    def expected(tau: float) -> float:
        cdf = copula.cdf(u[:, None], v, copula.parameter(tau))
        cells = np.diff(np.diff(cdf, axis=0), axis=1)
        # Among the rows below a cell: those to its left, less those to its right.
        net = cdf[:-1, :-1] - (u[:-1, None] - cdf[:-1, 1:])
        return 2 * float((cells * net).sum()) / untied

    seen = pseudo.mean()
    tau = bisect(lambda tau: expected(tau) < seen, -_STRONGEST, _STRONGEST)
    low, high = max(tau - _STEP, -_STRONGEST), min(tau + _STEP, _STRONGEST)
    rise = expected(high) - expected(low)
    reach = abs(copula.parameter(high) - copula.parameter(low))
    se = pseudo.std(ddof=1) / math.sqrt(n) * reach / rise if rise > 0 else math.nan
    return float(copula.parameter(tau)), float(se)
