"""Gives each row a pseudo-value whose mean, given its covariates, is the conditional measure.

Rows are ranked only against their neighbours, in narrow cells of the covariates, and the trend that
the margins keep inside a cell is removed: pooled ranks would read it as dependence.
"""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import chdtri, ndtri

from copula_lib.conditional.partition import partition
from copula_lib.conditional.trends import fit_trend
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


def _detrended(scores: Floats, positions: Floats) -> tuple[Floats, float]:
    """The scores less their trend, and how many rows may be ranked together after that.

    A steep trend gets a curved fit, and narrower cells, in which the fit's errors matter less.
    Strongly dependent responses differ little, so smaller errors already reorder their ranks.
    """
    (n, d), curved = positions.shape, fit_trend(scores, positions, 2)
    ((all_x, _), (_, all_y)), _, ((xx, xy), (_, yy)) = curved.squares.tolist()
    xx, yy = xx + 1e-12, yy + 1e-12  # a response may be constant in the cell
    steepness = max(all_x / xx, all_y / yy) - 1 - _CHANCE_TREND * curved.terms[2] / n
    bearable = _STEEP * max(1 - xy**2 / (xx * yy), 0)
    if steepness > bearable:
        return curved.residuals, n * (bearable / steepness) ** (d / 2)
    return fit_trend(scores, positions, 1).residuals, n


def _is_wavy(scores: Floats, positions: Floats, rows: Integers) -> bool:
    """Whether a margin bends within the cell more than a parabola can follow, beyond chance."""
    waves = min(_MOST_WAVES_IN_CELL, len(rows) // _ROWS_PER_WAVE_IN_CELL)
    _, terms, squares = fit_trend(
        scores.take(rows, axis=0), positions.take(rows, axis=0), 2 + waves
    )
    if not (extra := terms[-1] - terms[2]):
        return False
    before, after = squares[2].diagonal(), squares[-1].diagonal()
    by_chance = chdtri(extra, _FALSE_ALARMS) / max(len(rows) - terms[-1] - 1, 1) * after
    return bool((before - after > by_chance + 1e-9).any())


def _varies_enough(with_ties: Sequence[Floats], rows: Integers) -> bool:
    """A rare event needs a larger cell: with few events the estimate is pulled towards zero."""
    middle, least = len(rows) // 2, min(_LEAST_OFF_MODE, len(rows) // 3)
    samples = (each[rows] for each in with_ties)
    return all(
        np.count_nonzero(each != np.partition(each, middle)[middle]) >= least for each in samples
    )


def _can_bear_a_fit(with_ties: Sequence[Floats], least: int, rows: Integers) -> bool:
    return len(rows) >= least and _varies_enough(with_ties, rows)


def _has_more_than(count: float, rows: Integers) -> bool:
    return len(rows) > count


def _has_many_ties(values: Floats) -> bool:
    counts, n = sort_levels(values).counts, len(values)
    return bool(counts @ counts - n > _MANY_TIES * n * (n - 1))


def _without_main_effects(scores: Floats, positions: Floats) -> Floats:
    """With several covariates cells stay wide, so each one's own effect is removed first."""
    n, d = positions.shape
    degree = min(_MOST_WAVES, n // (_ROWS_PER_WAVE * d))
    residuals, terms, squares = fit_trend(scores, positions, degree)
    before, after = squares[0].diagonal(), squares[-1].diagonal()
    beyond_chance = before - after > chdtri(terms[-1], _FALSE_ALARMS) * after / n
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
        uniforms = np.column_stack([concordance.uniform_scores(each) for each in levels])
        whole, left = fit_trend(uniforms, trend, 1).squares / n
        (of_u, shared), (_, of_v) = (whole - left).tolist()
        explained = (shared, of_u, of_v)
        if of_u > _ALL_BUT_FIXED * whole[0, 0] or of_v > _ALL_BUT_FIXED * whole[1, 1]:
            return np.nan, 0.0
    corners = concordance.corners(2) if concordance.lumped(levels) else None
    pseudo = concordance.kendall(levels[0], levels[1], explained, corners)
    if measure == "spearman":
        rho = concordance.spearman(levels, explained, corners)
        pseudo = rho + 3 * (rho - pseudo) / (n - 2)  # Hoeffding's unbiased form of Spearman's rho
    return pseudo[:n], 0.0 if corners is None else ((pseudo[n:] - pseudo[:n].mean()) ** 2).max()


def _warn_of_leftover_trend(residuals: Floats, covariate: Floats) -> None:
    """Neighbouring rows should be unrelated once the trend is out, unless it is too fast to fit."""
    order = covariate.argsort()
    ordered = residuals.T.take(order, axis=1)
    products = ordered[:, :-1] * ordered[:, 1:] * (np.diff(covariate[order]) > 0)
    alike = products.sum(axis=1) / np.sqrt((products**2).sum(axis=1) + 1e-12)
    if (alike > _ALIKE_BEYOND_CHANCE).all():
        warnings.warn(
            "both responses move faster with the covariate than these rows can resolve, or are "
            "serially correlated; the curve may read that as dependence",
            stacklevel=5,
        )


def pseudo_values(x: Floats, y: Floats, positions: Floats, measure: str) -> tuple[Floats, Floats]:
    """Both results of `_in_cell` for each row; NaN where a response is constant in its cell."""
    n, d = positions.shape
    levels = [sort_levels(each) for each in (x, y)]
    scores = np.column_stack([ndtri(concordance.uniform_scores(each)) for each in levels])
    scores = _without_main_effects(scores, positions) if d > 1 else scores
    with_ties = [k for k, each in enumerate(levels) if each.size < n]
    smallest, pseudo = _SMALLEST_CELL + _ROWS_PER_PARABOLA * (d - 1), np.empty(n)
    leftover, unseen = np.empty((n, 2)), np.empty(n)
    largest, widest = _ROWS_PER_ROOT * np.sqrt(n), _WIDEST_CELL if d == 1 else _WIDEST_TREND
    checks = (
        partial(_can_bear_a_fit, [scores[:, k] for k in with_ties], 3 * smallest // 2),
        partial(_is_wavy, scores, positions),
    )
    for wide in partition(positions, smallest, largest, widest, *checks):
        inside, own = positions.take(wide, axis=0), scores.take(wide, axis=0)
        residuals, gentle = _detrended(own, inside)
        leftover[wide] = residuals
        # Detrending would break ties, and order both responses' tied rows by the covariate.
        tied = [k in with_ties and _has_many_ties(own[:, k]) for k in range(2)]
        responses = np.where(tied, own, residuals)
        for part in partition(
            inside,
            smallest,
            largest / d**2,
            _WIDEST_CELL,
            partial(_varies_enough, [own[:, k] for k in with_ties]),
            must_split=partial(_has_more_than, gentle),
        ):
            pseudo[wide[part]], unseen[wide[part]] = _in_cell(
                responses.take(part, axis=0), inside[part] if any(tied) else None, measure
            )
    if d == 1:
        _warn_of_leftover_trend(leftover, positions[:, 0])
    return pseudo, unseen
