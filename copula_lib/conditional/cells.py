"""Gives each row a pseudo-value whose mean, given its covariates, is the conditional measure.

Rows are ranked only against their neighbours, in narrow cells of the covariates, and the trend that
the margins keep inside a cell is removed: pooled ranks would read it as dependence.
"""

import warnings
from functools import partial

import numpy as np
from scipy.special import chdtri, ndtri

from copula_lib.conditional.partition import partition
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks import concordance
from copula_lib.ranks.levels import sort_levels

_SMALLEST_CELL = 12  # rows, with one covariate; ranks among fewer are mostly noise
_ROWS_PER_PARABOLA = 2  # more for each further covariate, whose trend takes two coefficients
_ROWS_PER_ROOT = 5  # times the root of n at most, so that cells gain rows and narrow as n grows
_WIDEST_CELL = 0.34  # so that rows are ranked within a third of a covariate's range
_WIDEST_TREND = 0.75  # with several covariates, where narrow cells would hold too few rows to fit
_STEEP = 0.1  # the ratio of trend to residual variance in a cell that calls for a narrower one
_CHANCE_TREND = 4  # times the variance that a fit explains by chance is not counted as trend
_LEAST_OFF_MODE = 20  # rows in a cell that differ from a response's commonest value
_MOST_WAVES, _ROWS_PER_WAVE = 12, 40  # in each covariate, which costs few degrees of freedom
_MOST_WAVES_IN_CELL, _ROWS_PER_WAVE_IN_CELL = 8, 8  # these are only tested, so they may be denser
_FALSE_ALARMS = 1e-3  # of a test for waves, which is made in many cells
_ALL_BUT_FIXED = 0.9  # the share of a response's variance past which too little is left to rank
_ALIKE_BEYOND_CHANCE = 3.5  # a z that chance passes once in 4,000 times
_MANY_TIES = 0.02  # the share of tied pairs past which detrending would do harm by breaking them


def _trend_basis(columns: Floats) -> Floats:
    """Orthonormal columns that span the centred ones."""
    basis, sizes, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return basis[:, sizes > 1e-9 * sizes[0] + 1e-14]


def _fit_trend(scores: Floats, positions: Floats) -> tuple[Floats, float]:
    """The scores less their trend, and how many rows may be ranked together after that.

    A steep trend gets a curved fit, and narrower cells, in which the fit's errors matter less.
    Strongly dependent responses differ little, so smaller errors already reorder their ranks.
    """
    (n, d), centred = positions.shape, positions - positions.mean(axis=0)
    curved, spread = _trend_basis(np.hstack([centred, centred**2])), scores - scores.mean(axis=0)
    explained = curved.T @ spread
    residuals = spread - curved @ explained
    (xx, xy), (_, yy) = residuals.T @ residuals + 1e-12 * np.eye(2)
    steepness = ((explained**2).sum(axis=0) / (xx, yy)).max() - _CHANCE_TREND * curved.shape[1] / n
    bearable = _STEEP * max(1 - xy**2 / (xx * yy), 0)
    if steepness > bearable:
        return residuals, n * (bearable / steepness) ** (d / 2)
    straight = _trend_basis(centred)
    return spread - straight @ (straight.T @ spread), n


def _is_wavy(scores: Floats, positions: Floats, rows: Integers) -> bool:
    """Whether a margin bends within the cell more than a parabola can follow, beyond chance."""
    centred = positions[rows] - positions[rows].mean(axis=0)
    unit = centred / (np.abs(centred).max(axis=0) + 1e-300)
    count = min(_MOST_WAVES_IN_CELL, len(rows) // _ROWS_PER_WAVE_IN_CELL)
    waves = np.cos(np.arccos(unit)[:, :, None] * np.arange(3, 3 + count))  # cubics and above
    low = _trend_basis(np.hstack([unit, unit**2]))
    high = _trend_basis(np.hstack([low, waves.reshape(len(rows), -1)]))
    spread = scores[rows] - scores[rows].mean(axis=0)
    by_low, by_high = (((basis.T @ spread) ** 2).sum(axis=0) for basis in (low, high))
    left = ((spread**2).sum(axis=0) - by_high) / max(len(rows) - high.shape[1] - 1, 1)
    extra = high.shape[1] - low.shape[1]
    return extra > 0 and bool((by_high - by_low > chdtri(extra, _FALSE_ALARMS) * left + 1e-9).any())


def _varies_enough(scores: Floats, rows: Integers) -> bool:
    """A rare event needs a larger cell: with few events the estimate is pulled towards zero."""
    sample = scores[rows]
    off_mode = (sample != np.partition(sample, len(rows) // 2, axis=0)[len(rows) // 2]).sum(axis=0)
    return bool(off_mode.min() >= min(_LEAST_OFF_MODE, len(rows) // 3))


def _can_bear_a_fit(scores: Floats, least: int, rows: Integers) -> bool:
    return len(rows) >= least and _varies_enough(scores, rows)


def _has_more_than(count: float, rows: Integers) -> bool:
    return len(rows) > count


def _has_many_ties(values: Floats) -> bool:
    counts, n = np.diff(sort_levels(values).starts), len(values)
    return counts @ counts - n > _MANY_TIES * n * (n - 1)


def _without_main_effects(scores: Floats, positions: Floats) -> Floats:
    """With several covariates cells stay wide, so each one's own effect is removed first."""
    n, d = positions.shape
    orders = np.arange(1, min(_MOST_WAVES, n // (_ROWS_PER_WAVE * d)) + 1)
    waves = np.cos(np.arccos((2 * positions - 1).clip(-1, 1))[:, :, None] * orders)
    basis, spread = _trend_basis(waves.reshape(n, -1)), scores - scores.mean(axis=0)
    explained = basis.T @ spread
    residuals = spread - basis @ explained
    by_chance = chdtri(basis.shape[1], _FALSE_ALARMS) * residuals.var(axis=0)
    beyond_chance = (explained**2).sum(axis=0) > by_chance
    untied = [not _has_many_ties(each) for each in scores.T]
    return np.where(beyond_chance & untied, residuals, scores)


def _in_cell(responses: Floats, trend: Floats | None, measure: str) -> tuple[Floats | float, float]:
    """Pseudo-values from one cell's ranks; partial ones, if the covariates' `trend` is left in.

    The second result is the largest squared deviation that a further row could have, if an event
    is so rare that such a row may be missing by chance; otherwise it is 0.
    """
    n, levels = len(responses), [sort_levels(values) for values in responses.T]
    if min(each.size for each in levels) == 1:
        return np.nan, 0.0
    explained = (0.0, 0.0, 0.0)
    if trend is not None:
        u, v = (concordance.uniform_scores(each) for each in levels)
        of_u, of_v = np.array([u, v]) @ _trend_basis(trend)
        explained = (of_u @ of_v / n, of_u @ of_u / n, of_v @ of_v / n)
        if explained[1] > _ALL_BUT_FIXED * u.var() or explained[2] > _ALL_BUT_FIXED * v.var():
            return np.nan, 0.0
    corners = concordance.corners(2) if concordance.lumped(levels) else None
    pseudo = concordance.kendall(levels[0], levels[1], explained, corners)
    if measure == "spearman":
        rho = concordance.spearman(levels, explained, corners)
        pseudo = rho + 3 * (rho - pseudo) / (n - 2)  # Hoeffding's unbiased form of Spearman's rho
    return pseudo[:n], ((pseudo[n:] - pseudo[:n].mean()) ** 2).max(initial=0)


def _warn_of_leftover_trend(residuals: Floats, covariate: Floats) -> None:
    """Neighbouring rows should be unrelated once the trend is out, unless it is too fast to fit."""
    order = covariate.argsort()
    distinct, ordered = np.diff(covariate[order]) > 0, residuals[order]
    before, after = ordered[:-1][distinct], ordered[1:][distinct]
    alike = (before * after).sum(axis=0) / np.sqrt(((before * after) ** 2).sum(axis=0) + 1e-12)
    if (alike > _ALIKE_BEYOND_CHANCE).all():
        warnings.warn(
            "both responses move faster with the covariate than these rows can resolve, or are "
            "serially correlated; the curve may read that as dependence",
            stacklevel=5,
        )


def pseudo_values(x: Floats, y: Floats, positions: Floats, measure: str) -> tuple[Floats, Floats]:
    """Both results of `_in_cell` for each row; NaN where a response is constant in its cell."""
    n, d = positions.shape
    scores = np.column_stack(
        [ndtri(concordance.uniform_scores(sort_levels(each))) for each in (x, y)]
    )
    scores = _without_main_effects(scores, positions) if d > 1 else scores
    smallest, pseudo = _SMALLEST_CELL + _ROWS_PER_PARABOLA * (d - 1), np.empty(n)
    leftover, unseen = np.empty((n, 2)), np.empty(n)
    largest, widest = _ROWS_PER_ROOT * np.sqrt(n), _WIDEST_CELL if d == 1 else _WIDEST_TREND
    checks = (
        partial(_can_bear_a_fit, scores, 3 * smallest // 2),
        partial(_is_wavy, scores, positions),
    )
    for wide in partition(positions, smallest, largest, widest, *checks):
        inside, own = positions[wide], scores[wide]
        residuals, gentle = _fit_trend(own, inside)
        leftover[wide] = residuals
        # Detrending would break ties, and order both responses' tied rows by the covariate.
        tied = np.array([_has_many_ties(values) for values in own.T])
        responses = np.where(tied, own, residuals)
        for part in partition(
            inside,
            smallest,
            largest / d**2,
            _WIDEST_CELL,
            partial(_varies_enough, own),
            must_split=partial(_has_more_than, gentle),
        ):
            pseudo[wide[part]], unseen[wide[part]] = _in_cell(
                responses[part], inside[part] if tied.any() else None, measure
            )
    if d == 1:
        _warn_of_leftover_trend(leftover, positions[:, 0])
    return pseudo, unseen
