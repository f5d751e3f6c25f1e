"""The pseudo-likelihood estimator of Genest, Ghoudi and Rivest (1995)."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from copula_lib.families import registry
from copula_lib.families.base import Family
from copula_lib.frequentist.estimate import Estimate, fisher_interval
from copula_lib.frequentist.two_step import inner_end_of_ranking
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.optimise import maximise_scalar
from copula_lib.ranks.inputs import Order, codings, complete_rows
from copula_lib.ranks.levels import Levels, sort_levels

_REACH = 5.0  # the search runs over atanh(tau), up to |tau| = 0.9999
_SPACING = 1e-4
_TIE_WEIGHTS = {"mid": 0.5, "top": 1.0}  # how much a tied row adds to a rank
_SMALL_SAMPLE = 30  # below this the likelihood may have several peaks


class _Ranked(NamedTuple):
    """One variable: `u` and `level_scores` by level, `scores` by row."""

    levels: Levels
    u: Floats
    level_scores: Floats
    scores: Floats

    @classmethod
    def of(cls, values: Floats, copula: Family, ties: str, twin: "_Ranked | None") -> "_Ranked":
        levels = sort_levels(values)
        if twin and twin.levels.size == levels.size == len(values):
            u, level_scores = twin.u, twin.level_scores
        else:
            u = (levels.mid_ranks() if ties == "mid" else levels.starts[1:]) / (len(values) + 1)
            level_scores = copula.scores(u)
        return cls(levels, u, level_scores, level_scores[levels.codes])


@kernel
def _rough_tau(u: Floats, first: Integers, v: Floats, second: Integers) -> float:
    """The tau of a normal copula with this Spearman's rho."""
    n = len(first)
    su = sv = suu = svv = suv = 0.0
    for i in range(n):
        a, b = u[first[i]], v[second[i]]
        su, sv, suu, svv, suv = su + a, sv + b, suu + a * a, svv + b * b, suv + a * b
    spearman = (n * suv - su * sv) / np.sqrt((n * suu - su * su) * (n * svv - sv * sv))
    return np.arcsin(1.9999 * np.sin(np.pi / 6 * spearman)) * 2 / np.pi


def _search(copula: Family, x: _Ranked, y: _Ranked) -> tuple[float, bool]:
    """The maximising atanh(tau), and whether it is inside the range."""
    terms = np.empty(len(x.scores))

    def total(point: float) -> float:
        return copula.joint_terms(
            x.scores, y.scores, copula.rough_parameter(math.tanh(point)), terms
        )

    def derivatives(point: float) -> tuple[float, float]:
        left, centre, right = total(point - _SPACING), total(point), total(point + _SPACING)
        if left == -math.inf:  # a point lies off the support of a negative Clayton copula
            return math.inf, math.nan
        return (right - left) / (2 * _SPACING), (right - 2 * centre + left) / _SPACING**2

    low = -_REACH if copula.has_negative_dependence else _SPACING
    start = math.atanh(_rough_tau(x.u, x.levels.codes, y.u, y.levels.codes))
    if len(terms) < _SMALL_SAMPLE:
        start = max((max(0.25 * k, low) for k in range(-7, 8)), key=total)
    point, inside = maximise_scalar(derivatives, start, low, _REACH)
    # Heavy ties can leave a peak on each side of zero.
    if low < -point and abs(point) < 0.5 and total(-point) > total(point):
        return maximise_scalar(derivatives, -point, low, _REACH)
    return point, inside


@kernel
def _subtract_rank_effect(
    influence: Floats, score: Floats, rise: Floats, per_level: Floats, codes: Integers, tie: float
) -> None:
    """Subtract the mean over j != i of 1(u_j > u_i) score_j d log c / du_j; a tie counts `tie`."""
    n = len(score)
    effect = np.zeros(len(per_level))
    for i in range(n):
        term = score[i] * rise[i] * per_level[codes[i]] / n
        effect[codes[i]] += term
        influence[i] += tie * term
    above = 0.0
    for level in range(len(effect) - 1, -1, -1):
        effect[level], above = above + tie * effect[level], above + effect[level]
    for i in range(n):
        influence[i] -= effect[codes[i]]


def _standard_error(
    copula: Family, x: _Ranked, y: _Ranked, point: float, tie: float
) -> tuple[float, float]:
    """The sandwich that allows for the estimated ranks, and the log likelihood."""
    n, nudge = len(x.scores), 1e-7
    value, above = (copula.rough_parameter(math.tanh(point + move)) for move in (0, nudge))
    base, score, rise = np.empty((3, n))
    log_likelihood = copula.joint_terms(x.scores, y.scores, value, base)
    copula.joint_terms(x.scores, y.scores, above, score)
    score -= base
    influence = score.copy()
    for own, other in ((x, y), (y, x)):  # every family is symmetric in its two arguments
        copula.joint_terms(own.scores + nudge, other.scores, value, rise)
        rise -= base
        alone = copula.own_terms(own.level_scores)
        if isinstance(alone, np.ndarray):
            log_likelihood += alone[own.levels.codes].sum()
            rise += (copula.own_terms(own.level_scores + nudge) - alone)[own.levels.codes]
        per_level = copula.score_slopes(own.u, own.level_scores) / nudge
        _subtract_rank_effect(influence, score, rise, per_level, own.levels.codes, tie)
    spread = (influence @ influence - influence.sum() ** 2 / n) * n / (n - 1)
    information = score @ score
    se = (above - value) * math.sqrt(max(spread, 0)) / information if information else math.nan
    return float(se), float(log_likelihood)


def _inner_end(copula: Family, n: int, value: float, level: float) -> float:
    """The far end of the interval for an estimate on the boundary.

    At independence, or where a point meets the edge of the support, the estimate is about as
    uncertain as Kendall's tau is under independence.
    """
    tau = float(copula.tau(value))
    if abs(tau) == 1:
        end = math.asin(inner_end_of_ranking(n, tau, level)) * 2 / math.pi
    else:
        se = math.sqrt(2 * (2 * n + 5) / (9 * n * (n - 1)))
        end = fisher_interval(tau, se * (1 - tau**2), n, level)[1]
    return copula.nearest_parameter(end)


def pseudo_likelihood(
    x: Any,
    y: Any,
    family: str = "normal",
    *,
    df: float | None = None,
    ties: str = "mid",
    order: Order | None = None,
) -> Estimate:
    """Maximise a copula's likelihood at rank / (n + 1).

    Parameters
    ----------
    x, y : array, list or Series
        Series are paired by index, and rows with a gap are dropped.
    family : {"normal", "t", "frank", "clayton", "gumbel"}
    df : float, optional
        The t family's degrees of freedom, 4 by default.
    ties : {"mid", "top"}
        "mid" gives tied values their mean rank; "top", the literal empirical CDF, their highest.
    order : mapping or list, optional
        Maps "x", "y" or a Series' name to its levels, lowest first.

    Returns
    -------
    Estimate
        Its standard error assumes continuous margins, and that the family is the right one.

    References
    ----------
    Genest, Ghoudi and Rivest (1995), A semiparametric estimation procedure of dependence
    parameters in multivariate families of distributions, Biometrika 82.

    Examples
    --------
    >>> import copula_lib as cl
    >>> x, y = cl.sample("frank", 2000, tau=0.5, seed=1).T
    >>> round(pseudo_likelihood(x, y, "frank").tau, 1)
    0.5
    """
    copula = registry.family(family, df)
    check_choice("ties", ties, _TIE_WEIGHTS)
    columns, dropped = complete_rows([("x", x), ("y", y)], order=order)
    ranked_x = _Ranked.of(columns[0].values, copula, ties, None)
    ranked_y = _Ranked.of(columns[1].values, copula, ties, ranked_x)
    point, inside = _search(copula, ranked_x, ranked_y)
    value, se, log_likelihood = copula.rough_parameter(math.tanh(point)), math.nan, math.nan
    if inside:
        se, log_likelihood = _standard_error(copula, ranked_x, ranked_y, point, _TIE_WEIGHTS[ties])
    elif point > _REACH - 1e-6:
        value = copula.bounds[1]
    elif point < 1e-6 + (-_REACH if copula.has_negative_dependence else _SPACING):
        value = copula.bounds[0]
    n = len(ranked_x.scores)
    return Estimate(
        f"Pseudo-likelihood of the {copula.name} copula",
        float(value),
        se,
        "ok" if inside else "boundary",
        n,
        dropped,
        codings(columns),
        log_likelihood,
        copula,
        None if inside else partial(_inner_end, copula, n, value),
        se_df=n / 2,  # the sandwich's terms are heavy-tailed, so it is noisier than a variance
    )
