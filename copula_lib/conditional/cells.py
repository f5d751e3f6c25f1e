"""Gives each row a pseudo-value whose mean, given its covariates, is the conditional measure.

Rows are ranked only against their neighbours, in narrow cells of the covariates, and the trend that
the margins keep inside a cell is removed: pooled ranks would read it as dependence.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks import concordance
from copula_lib.ranks.levels import sort_levels

_SMALLEST_CELL = 12
_WIDEST_CELL = 0.34
_STEEP = (
    0.1  # the ratio of trend to residual variance, inside a cell, that calls for a narrower cell
)
_MANY_TIES = 0.02  # the share of tied pairs past which detrending would do harm by breaking them


def _halve(positions: Floats, rows: Integers, smallest: int) -> tuple[Integers, Integers] | None:
    """Cut the widest covariate that can be cut, near its median and never between equal values."""
    inside = positions[rows]
    for axis in np.argsort(-np.ptp(inside, axis=0)):
        values = inside[:, axis]
        median = np.partition(values, len(rows) // 2)[len(rows) // 2]
        for lower in sorted(
            (values < median, values <= median), key=lambda side: abs(2 * side.sum() - len(rows))
        ):
            if smallest <= lower.sum() <= len(rows) - smallest:
                return rows[lower], rows[~lower]
    return None


def partition(
    positions: Floats, smallest: int, largest: float, widest: float = np.inf
) -> Iterator[Integers]:
    """The rows of each cell. Cells that are too large or wide are halved, down to `smallest`."""
    pending: list[Integers] = [np.arange(len(positions))]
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


def _fit_trend(scores: Floats, positions: Floats) -> tuple[Floats, float]:
    """The scores less their trend, and how many rows may be ranked together after that.

    A steep trend gets a curved fit, and narrower cells, in which its errors matter less. Strong
    dependence bears less of them.
    """
    (n, d), centred = positions.shape, positions - positions.mean(axis=0)
    curved, spread = _trend_basis(np.hstack([centred, centred**2])), scores - scores.mean(axis=0)
    explained = curved.T @ spread
    residuals = spread - curved @ explained
    (xx, xy), (_, yy) = residuals.T @ residuals + 1e-12 * np.eye(2)
    steepness = ((explained**2).sum(axis=0) / (xx, yy)).max() - 4 * curved.shape[1] / n
    bearable = _STEEP * max(1 - xy**2 / (xx * yy), 0)
    if steepness > bearable:
        return residuals, n * (bearable / steepness) ** (d / 2)
    straight = _trend_basis(centred)
    return spread - straight @ (straight.T @ spread), n


def _has_many_ties(values: Floats) -> bool:
    counts, n = np.diff(sort_levels(values).starts), len(values)
    return counts @ counts - n > _MANY_TIES * n * (n - 1)


def _in_cell(responses: Floats, trend: Floats | None, measure: str) -> Floats | float:
    """Pseudo-values from one cell's ranks; partial ones, if the covariates' `trend` is left in."""
    n, levels = len(responses), [sort_levels(values) for values in responses.T]
    if min(each.size for each in levels) == 1:
        return np.nan
    explained = (0.0, 0.0, 0.0)
    if trend is not None:
        u, v = (concordance.uniform_scores(each) for each in levels)
        of_u, of_v = np.array([u, v]) @ _trend_basis(trend)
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
    scores = np.column_stack(
        [ndtri(concordance.uniform_scores(sort_levels(each))) for each in (x, y)]
    )
    smallest, pseudo = _SMALLEST_CELL + 2 * (d - 1), np.empty(n)
    for wide in partition(
        positions, 3 * smallest // 2, 5 * np.sqrt(n), _WIDEST_CELL if d == 1 else 0.75
    ):
        inside, own = positions[wide], scores[wide]
        residuals, largest = _fit_trend(own, inside)
        # Detrending would break ties, and order both responses' tied rows by the covariate.
        tied = np.array([_has_many_ties(values) for values in own.T])
        responses = np.where(tied, own, residuals)
        for part in partition(inside, smallest, min(largest, 5 * np.sqrt(n) / d**2), _WIDEST_CELL):
            pseudo[wide[part]] = _in_cell(
                responses[part], inside[part] if tied.any() else None, measure
            )
    return pseudo
