"""One entry of a mixed correlation matrix."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.design_errors import design_two_step, with_design_errors
from copula_lib.frequentist.design_inputs import require_two_clusters
from copula_lib.frequentist.estimate import fisher_interval
from copula_lib.frequentist.latent_cells import (
    Cells,
    cells_of_pair,
    cells_of_ranks,
    cells_of_table,
)
from copula_lib.frequentist.latent_fit import LatentFit
from copula_lib.frequentist.polyserial import fit_polyserial
from copula_lib.frequentist.two_step import (
    fallen_by,
    inner_end_of_ranking,
    log_likelihood_at,
    two_step,
)
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.columns import Column
from copula_lib.ranks.levels import Levels

# Where no row is out of order, the estimate is that of half a row out of order, as in lavaan.
_HALF_ROW = 0.5
# For very rare events half a row is far more than independence expects, and would read as strong
# dependence. So by default it is held to this multiple of what independence expects.
_MOST_OF_EXPECTED = 2.0
METHODS = {  # by the margins, and then by how many of the two are ordinal
    "ranks": ("normal scores", "rank polyserial", "polychoric"),
    "normal": ("pearson", "polyserial", "polychoric"),
}


class Variable(NamedTuple):
    column: Column
    levels: Levels
    ordinal: bool
    scored: bool = False  # whether tied values share one score, and are no interval

    def normal_scores(self, design: SurveyDesign | None) -> Floats:
        """The normal quantile at the middle of each row's level, or NaN for a gap."""
        counts = np.bincount(self.levels.codes + 1, design.weights if design else None)[1:]
        shares = (counts.cumsum() - counts / 2) / counts.sum()
        return np.append(ndtri(shares), np.nan)[self.levels.codes]


class Pair(NamedTuple):
    n: int
    fit: LatentFit

    def interval(self, level: float) -> tuple[float, float]:
        fit = self.fit
        if fit.inner_end is None:
            return fisher_interval(fit.value, fit.se * fit.widening, self.n, level, fit.df)
        ends = fit.edge, fit.inner_end(level), fit.value
        return min(ends), max(ends)


def _constant_together(first: Variable, second: Variable) -> ValueError:
    names = f"{first.column.name!r} and {second.column.name!r}"
    return ValueError(f"columns {names} do not both vary in the rows that they share")


def _with_filled_cell(table: Floats, fit: LatentFit, most_of_expected: float) -> LatentFit:
    """Fill the one empty cell of a 2 x 2 table, and keep its margins."""
    ((i, j),) = np.argwhere(table == 0)
    expected = table[i].sum() * table[:, j].sum() / table.sum()
    added = min(_HALF_ROW, most_of_expected * expected) * (1 if i == j else -1)
    filled = two_step(cells_of_table(table + added * np.array([[1, -1], [-1, 1]])))
    return fit._replace(value=filled.value, se=filled.se)


def _off_the_boundary(cells: Cells, fit: LatentFit) -> LatentFit:
    """The same for any other separation: the log likelihood falls by the rows out of order."""
    duplicates = 2 * len(cells.weights) == np.count_nonzero(np.bincount(cells.levels.ravel()))
    if cells.moments[0] or duplicates:
        return fit
    expected = log_likelihood_at(cells, fit.value) - log_likelihood_at(cells, 0.0)
    fall = min(_HALF_ROW, _MOST_OF_EXPECTED * expected)
    return fit._replace(value=fallen_by(cells, fit.value, fall))


def without_rank_noise(rho: Any, se: Any, untied_share: Any, n: Any) -> tuple[Any, Any]:
    """Normal scores are noisy, which weakens a strong correlation by more than its standard error.

    With s^2 = 1 - |rho|, two empirical CDFs differ at z with variance 2 density(z) s / n sqrt(pi).
    Over the scores' range that adds `noise` |rho| s to 1 - |rho|, which is then solved for s.
    Gives rho and its standard error, for numbers or for arrays.
    """
    noise = 2 * ndtri(1 - 0.5 / n) / (n * math.sqrt(math.pi)) * untied_share
    size = abs(rho)
    root = np.sqrt((noise * size) ** 2 + 4 * (1 - size))
    s = (root - noise * size) / 2
    slope = 2 * s * (1 + noise * s) / root
    return np.copysign(1 - s**2, rho), se * slope


def _pearson(x: Floats, y: Floats, design: SurveyDesign | None) -> LatentFit:
    both, n = np.array([x / np.abs(x).max(), y / np.abs(y).max()]), len(x)
    weights = design.weights if design else np.ones(n)
    both -= (both @ weights / n)[:, None]
    a, b = both / np.sqrt(both**2 @ weights / n)[:, None]
    rho = float(a * b @ weights / n)
    if abs(rho) > 1 - 1e-12:  # one column is a linear function of the other
        sign, size = math.copysign(1, rho), round(design.effective_size(a)) if design else n
        inner_end = partial(inner_end_of_ranking, size, sign)
        return LatentFit(sign, math.nan, "boundary", math.nan, sign, inner_end)
    fit = LatentFit(rho, (1 - rho**2) / math.sqrt(n), "ok", math.nan)
    if design is None:
        return fit
    return with_design_errors(fit, (a * b - rho * (a**2 + b**2) / 2) / n, design)


def _shared_rows(first: Variable, second: Variable) -> Integers:
    rows = np.flatnonzero((first.levels.codes >= 0) & (second.levels.codes >= 0))
    if not (len(rows) and all(np.ptp(each.levels.codes[rows]) for each in (first, second))):
        raise _constant_together(first, second)
    return rows


def _domain(
    first: Variable, second: Variable, rows: Integers, design: SurveyDesign
) -> SurveyDesign:
    domain = design.within(rows)
    require_two_clusters(domain, (first.column.name, second.column.name))
    return domain


def _with_normal_margins(
    first: Variable, second: Variable, by_scores: bool, design: SurveyDesign | None
) -> tuple[int, LatentFit]:
    rows = _shared_rows(first, second)
    domain = _domain(first, second, rows, design) if design else None
    variables = sorted((first, second), key=lambda each: each.ordinal)
    x, y = (
        Column(
            each.column.name,
            (each.normal_scores(design) if by_scores else each.column.values)[rows],
        )
        for each in variables
    )
    if variables[1].ordinal:
        return len(x.values), fit_polyserial(x, y, "two-step", domain)[0]
    return len(x.values), _pearson(x.values, y.values, domain)


def _finished(
    fit: LatentFit, cells: Cells, both_ordinal: bool, by_ranks: bool, rows: float
) -> LatentFit:
    """Take an estimate off the boundary, or else remove the noise of ranks among so many rows."""
    if fit.status != "boundary":
        if not (untied_share := cells.moments[0] / cells.weights.sum()):
            return fit
        rho, se = without_rank_noise(fit.value, fit.se, untied_share, rows)
        return fit._replace(value=float(rho), se=float(se))
    if both_ordinal and cells.table.shape == (2, 2) and cells.rectangles == 3:
        return _with_filled_cell(cells.table, fit, _MOST_OF_EXPECTED if by_ranks else math.inf)
    return _off_the_boundary(cells, fit) if by_ranks else fit


def _under_design(
    first: Variable, second: Variable, rows: Integers, by_ranks: bool, domain: SurveyDesign
) -> LatentFit:
    a, b, repeats = first.levels.codes[rows], second.levels.codes[rows], domain.repeats
    counts = [np.bincount(codes, repeats).astype(float) for codes in (a, b)]
    cells = cells_of_ranks(
        a, counts[0], first.ordinal, b, counts[1], second.ordinal, domain.weights
    )
    raw, cells = design_two_step(cells, domain, a, b)
    finish = partial(_finished, raw, cells, first.ordinal and second.ordinal, by_ranks)
    fit = finish(repeats.sum())
    if fit.status == "ok":  # weighted ranks are noisier than repeated rows, which leaves a bias
        bias = finish(domain.kish_size).value - fit.value
        # A 95% interval reaches two standard errors, and this adds the bias to its reach.
        fit = fit._replace(widening=fit.widening + abs(bias) / (2 * fit.se))
    return fit


def fit_pair(first: Variable, second: Variable, margins: str, design: SurveyDesign | None) -> Pair:
    """The two-step estimate on the rows that the two share."""
    both_ordinal, by_ranks = first.ordinal and second.ordinal, margins == "ranks"
    if not both_ordinal and (not by_ranks or first.scored or second.scored):
        return Pair(*_with_normal_margins(first, second, by_ranks, design))
    if design:
        rows = _shared_rows(first, second)
        domain = _domain(first, second, rows, design)
        return Pair(len(domain.weights), _under_design(first, second, rows, by_ranks, domain))
    a, b = first.levels, second.levels
    cells = cells_of_pair(a.codes, a.size, first.ordinal, b.codes, b.size, second.ordinal)
    if cells is None:
        raise _constant_together(first, second)
    n = int(cells.weights.sum())
    return Pair(n, _finished(two_step(cells), cells, both_ordinal, by_ranks, n))
