"""Gives each row a pseudo-value whose mean, given its covariates, is the conditional measure.

Rows are ranked only against their neighbours, in narrow cells of the covariates, and the trend that
the margins keep inside a cell is removed: pooled ranks would read it as dependence.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks import concordance
from copula_lib.ranks.levels import Levels, sort_levels

_SMALLEST_CELL = 12
_WIDEST_CELL = 0.34
_STEEP = 0.1  # the ratio of trend to residual variance, inside a cell, that calls for a narrower cell
_MANY_TIES = 0.02  # the share of tied pairs past which detrending would do harm by breaking them


def _halve(positions: Floats, rows: Integers, smallest: int) -> tuple[Integers, Integers] | None:
    """Cut the widest covariate that can be cut, near its median and never between equal values."""
    inside = positions[rows]
    for axis in np.argsort(-np.ptp(inside, axis=0)):
        values = inside[:, axis]
        median = np.partition(values, len(rows) // 2)[len(rows) // 2]
        for lower in sorted((values < median, values <= median), key=lambda side: abs(2 * side.sum() - len(rows))):
            if smallest <= lower.sum() <= len(rows) - smallest:
                return rows[lower], rows[~lower]
    return None


def partition(
    positions: Floats, smallest: int, largest: float, widest: float = np.inf
) -> Iterator[Integers]:
    """The rows of each cell. Cells that are too large or wide are halved, down to `smallest`."""
    pending = [np.arange(len(positions))]
    while pending:
        rows = pending.pop()
        coarse = len(rows) > largest or np.ptp(positions[rows], axis=0).max() > widest
        if coarse and len(rows) >= 2 * smallest and (halves := _halve(positions, rows, smallest)):
            pending += halves[::-1]
        else:
            yield rows


def _trend_basis(columns: Floats) -> Floats:
    """Orthonormal columns that span the centred ones."""
    basis, sizes, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return basis[:, sizes > 1e-12]


def _rows_for_gentle_trend(scores: Floats, positions: Floats) -> float:
    """How large the parts of this cell may be. Strong dependence bears less leftover trend."""
    (n, d), centred = positions.shape, positions - positions.mean(axis=0)
    basis, spread = _trend_basis(np.hstack([centred, centred**2])), scores - scores.mean(axis=0)
    explained = (basis.T @ spread) ** 2
    residuals = spread - basis @ (basis.T @ spread)
    (xx, xy), (_, yy) = residuals.T @ residuals + 1e-12 * np.eye(2)
    beyond_chance = (explained.sum(axis=0) / (xx, yy)).max() - 4 * basis.shape[1] / n
    bearable = _STEEP * (1 - xy**2 / (xx * yy))
    return n if beyond_chance <= bearable else n * (max(bearable, 0) / beyond_chance) ** (d / 2)


def _tied_share(levels: Levels) -> float:
    counts, n = np.diff(levels.starts), len(levels.codes)
    return (counts @ counts - n) / (n * (n - 1))


def _in_cell(scores: Floats, positions: Floats, measure: str) -> Floats | float:
    """A response with few ties is ranked by its residual; else the measure is made a partial one."""
    n, basis = len(scores), _trend_basis(positions)
    levels, tied = [], False
    for values in scores.T:
        each = sort_levels(values)
        if each.size == 1:
            return np.nan
        if each.size < n and _tied_share(each) > _MANY_TIES:
            tied = True
        elif basis.size:
            each = sort_levels(values - basis @ (values @ basis))
        levels.append(each)
    explained = (0.0, 0.0, 0.0)
    if tied and basis.size:
        u, v = (concordance.uniform_scores(each) for each in levels)
        of_u, of_v = u @ basis, v @ basis
        explained = (of_u @ of_v / n, of_u @ of_u / n, of_v @ of_v / n)
        if explained[1] > 0.9 * u.var() or explained[2] > 0.9 * v.var():
            return np.nan  # the covariate all but fixes a response here
    tau = concordance.kendall(levels[0], levels[1], explained)
    if measure == "kendall":
        return tau
    rho = concordance.spearman(levels, explained)
    return rho + 3 * (rho - tau) / (n - 2)  # Hoeffding's unbiased form of Spearman's rho


def pseudo_values(x: Floats, y: Floats, positions: Floats, measure: str) -> Floats:
    """NaN for the rows of a cell in which a response does not vary."""
    n, d = positions.shape
    scores = np.column_stack([ndtri(concordance.uniform_scores(sort_levels(each))) for each in (x, y)])
    smallest, largest = _SMALLEST_CELL + 2 * (d - 1), (5 if d == 1 else 1.5) * np.sqrt(n)
    pseudo = np.empty(n)
    for wide in partition(positions, smallest, largest, _WIDEST_CELL):
        gentle = _rows_for_gentle_trend(scores[wide], positions[wide])
        for part in partition(positions[wide], smallest, gentle):
            rows = wide[part]
            pseudo[rows] = _in_cell(scores[rows], positions[rows], measure)
    return pseudo
