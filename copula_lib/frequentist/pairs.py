"""One entry of a mixed correlation matrix."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from copula_lib.frequentist.contingency import cross_tabulate
from copula_lib.frequentist.estimate import fisher_interval
from copula_lib.frequentist.latent_cells import Cells, cells_of_ranks, cells_of_table, shared_counts
from copula_lib.frequentist.polyserial import polyserial
from copula_lib.frequentist.two_step import (
    TwoStep,
    fallen_by,
    inner_end_of_ranking,
    log_likelihood_at,
    two_step,
)
from copula_lib.numerics.arrays import Floats
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import complete_rows
from copula_lib.ranks.levels import Levels

# Where no row is out of order, the estimate is that of half a row out of order, as in lavaan.
_HALF_ROW = 0.5
# For very rare events half a row is far more than independence expects, and would read as strong
# dependence. So by default it is held to this multiple of what independence expects.
_MOST_OF_EXPECTED = 2.0
_METHODS = {
    "ranks": ("normal scores", "rank polyserial", "polychoric"),
    "normal": ("pearson", "polyserial", "polychoric"),
}


class Variable(NamedTuple):
    column: Column
    levels: Levels
    ordinal: bool
    scored: bool = False  # whether tied values share one score, and are no interval

    @property
    def normal_scores(self) -> Floats:
        shares = (self.levels.mid_ranks() - 0.5) / self.levels.starts[-1]
        return np.append(ndtri(shares), np.nan)[self.levels.codes]


class Pair(NamedTuple):
    method: str
    n: int
    fit: TwoStep

    def interval(self, level: float) -> tuple[float, float]:
        fit = self.fit
        if fit.inner_end is None:
            return fisher_interval(fit.value, fit.se, self.n, level)
        ends = fit.edge, fit.inner_end(level), fit.value
        return min(ends), max(ends)


def _constant_together(first: Variable, second: Variable) -> ValueError:
    names = f"{first.column.name!r} and {second.column.name!r}"
    return ValueError(f"columns {names} do not both vary in the rows that they share")


def _with_filled_cell(table: Floats, fit: TwoStep, most_of_expected: float) -> TwoStep:
    """Fill the one empty cell of a 2 x 2 table, and keep its margins."""
    ((i, j),) = np.argwhere(table == 0)
    expected = table[i].sum() * table[:, j].sum() / table.sum()
    added = min(_HALF_ROW, most_of_expected * expected) * (1 if i == j else -1)
    filled = two_step(cells_of_table(table + added * np.array([[1, -1], [-1, 1]])))
    return fit._replace(value=filled.value, se=filled.se)


def _off_the_boundary(cells: Cells, fit: TwoStep) -> TwoStep:
    """The same for any other separation: the log likelihood falls by the rows out of order."""
    duplicates = 2 * len(cells.weights) == len(np.unique(cells.levels))
    if cells.moments[0] or duplicates:
        return fit
    expected = log_likelihood_at(cells, fit.value) - log_likelihood_at(cells, 0)
    fall = min(_HALF_ROW, _MOST_OF_EXPECTED * expected)
    return fit._replace(value=fallen_by(cells, fit.value, fall))


def _without_rank_noise(fit: TwoStep, untied: float, n: float) -> TwoStep:
    """Normal scores are noisy, which weakens a strong correlation by more than its standard error.

    With s^2 = 1 - |rho|, two empirical CDFs differ at z with variance 2 density(z) s / n sqrt(pi).
    Over the scores' range that adds `noise` |rho| s to 1 - |rho|, which is then solved for s.
    """
    noise = 2 * ndtri(1 - 0.5 / n) / (n * math.sqrt(math.pi)) * untied / n
    size = abs(fit.value)
    root = math.sqrt((noise * size) ** 2 + 4 * (1 - size))
    s = (root - noise * size) / 2
    slope = 2 * s * (1 + noise * s) / root
    return fit._replace(value=math.copysign(1 - s**2, fit.value), se=fit.se * slope)


def _with_normal_margins(first: Variable, second: Variable, by_scores: bool) -> tuple[int, TwoStep]:
    variables = sorted((first, second), key=lambda each: each.ordinal)
    values = [each.normal_scores if by_scores else each.column.values for each in variables]
    try:
        columns, _ = complete_rows(
            [(each.column.name, own) for each, own in zip(variables, values, strict=True)]
        )
    except ValueError:
        raise _constant_together(first, second) from None
    x, y = (column.values for column in columns)
    if variables[1].ordinal:
        fit = polyserial(x, y, "two-step")
        edge = fit.value if fit.inner_end else math.nan
        return fit.n, TwoStep(fit.value, fit.se, fit.status, math.nan, edge, fit.inner_end)
    rho = float(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1])
    if abs(rho) > 1 - 1e-12:  # one column is a linear function of the other
        sign = math.copysign(1, rho)
        inner_end = partial(inner_end_of_ranking, len(x), sign)
        return len(x), TwoStep(sign, math.nan, "boundary", math.nan, sign, inner_end)
    return len(x), TwoStep(rho, (1 - rho**2) / math.sqrt(len(x)), "ok", math.nan)


def fit_pair(first: Variable, second: Variable, margins: str) -> Pair:
    """The two-step estimate on the rows that the two share."""
    method = _METHODS[margins][first.ordinal + second.ordinal]
    a, b, by_ranks = first.levels, second.levels, margins == "ranks"
    if method == "polychoric":
        table = cross_tabulate(a.codes, a.size, b.codes, b.size)
        if min(table.shape) < 2:
            raise _constant_together(first, second)
        cells = cells_of_table(table)
    elif by_ranks and not (first.scored or second.scored):
        counts = shared_counts(a.codes, a.size, b.codes), shared_counts(b.codes, b.size, a.codes)
        if min(map(np.count_nonzero, counts)) < 2:
            raise _constant_together(first, second)
        cells = cells_of_ranks(
            a.codes, counts[0], first.ordinal, b.codes, counts[1], second.ordinal
        )
    else:
        return Pair(method, *_with_normal_margins(first, second, by_ranks))
    fit = two_step(cells)
    if fit.status == "boundary":
        if method == "polychoric" and table.shape == (2, 2) and np.count_nonzero(table) == 3:
            fit = _with_filled_cell(table, fit, _MOST_OF_EXPECTED if by_ranks else math.inf)
        elif by_ranks:
            fit = _off_the_boundary(cells, fit)
    elif cells.moments[0]:
        fit = _without_rank_noise(fit, cells.moments[0], cells.weights.sum())
    return Pair(method, int(cells.weights.sum()), fit)
