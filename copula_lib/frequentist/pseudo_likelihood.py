"""The pseudo-likelihood estimator of Genest, Ghoudi and Rivest (1995), and its form for ties."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from copula_lib.families import registry
from copula_lib.families.base import FLIPS, Family
from copula_lib.frequentist.estimate import Estimate, fisher_interval
from copula_lib.frequentist.inversion import by_inversion
from copula_lib.frequentist.strength import REACH, least_strength, rough_strength, search
from copula_lib.frequentist.tied_fit import tied_fit
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.frequentist.two_step import inner_end_of_ranking
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.sums import dot
from copula_lib.ranks.inputs import Order, codings, complete_rows
from copula_lib.ranks.levels import Levels, sort_levels

_TIE_WEIGHTS = {"exact": 0.5, "mid": 0.5, "top": 1.0}  # how much a tied row adds to a rank


class _Ranked(NamedTuple):
    """One variable: `u` and `level_scores` by level, `scores` by row, before any rotation."""

    levels: Levels
    u: Floats
    level_scores: Floats
    scores: Floats
    tie: float

    @classmethod
    def of(
        cls, levels: Levels, flip: bool, copula: Family, tie: float, twin: "_Ranked | None"
    ) -> "_Ranked":
        n = len(levels.codes)
        if flip:
            levels, tie = sort_levels(-1.0 * levels.codes), 1 - tie
        if twin and twin.levels.size == levels.size == n:
            u, level_scores = twin.u, twin.level_scores
        else:
            ranks = levels.starts[1:]
            if levels.size < n:
                ranks = tie * ranks + (1 - tie) * (levels.starts[:-1] + 1)
            u = ranks / (n + 1)
            level_scores = copula.scores(u)
        return cls(levels, u, level_scores, level_scores[levels.codes], tie)


@kernel
def _totals(terms: Floats) -> Floats:
    out = np.empty(len(terms))
    for k in range(len(terms)):
        out[k] = dot(terms[k], None)
    return out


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


def _standard_error(copula: Family, x: _Ranked, y: _Ranked, point: float) -> tuple[float, float]:
    """The sandwich that allows for the estimated ranks, and the log likelihood."""
    n, nudge = len(x.scores), 1e-7
    value, above = (copula.rough_parameter(math.tanh(point + move)) for move in (0, nudge))
    parameters = np.array([value, above])
    terms = copula.joint_terms(x.scores, y.scores, parameters)
    base, score, log_likelihood = terms[0], terms[1], _totals(terms)[0]
    score -= base
    influence = score.copy()
    for own, other in ((x, y), (y, x)):  # unrotated, a family is symmetric in its two arguments
        rise = copula.joint_terms(own.scores + nudge, other.scores, parameters[:1])[0]
        rise -= base
        alone = copula.own_terms(own.level_scores)
        if isinstance(alone, np.ndarray):
            log_likelihood += alone[own.levels.codes].sum()
            rise += (copula.own_terms(own.level_scores + nudge) - alone)[own.levels.codes]
        per_level = copula.score_slopes(own.u, own.level_scores) / nudge
        _subtract_rank_effect(influence, score, rise, per_level, own.levels.codes, own.tie)
    spread = (influence @ influence - influence.sum() ** 2 / n) * n / (n - 1)
    information = score @ score
    se = (above - value) * math.sqrt(max(spread, 0)) / information if information else math.nan
    return float(se), float(log_likelihood)


def _inner_end(copula: Family, n: int, value: float, level: float) -> float:
    """The far end of the interval for an estimate on the boundary.

    At independence, or where a point meets the edge of the support, the estimate is about as
    uncertain as Kendall's tau is under independence.
    """
    tau = copula.sign * float(copula.tau(value))
    if abs(tau) == 1:
        end = math.asin(inner_end_of_ranking(n, tau, level)) * 2 / math.pi
    else:
        se = math.sqrt(2 * (2 * n + 5) / (9 * n * (n - 1)))
        end = fisher_interval(tau, se * (1 - tau**2), n, level)[1]
    return copula.nearest_parameter(copula.sign * end)


def _at_ranks(
    first: Levels, second: Levels, copula: Family, tie: float
) -> tuple[float, float, bool, float]:
    """The estimate, its standard error, whether it is inside the range, and the log likelihood."""
    flip_x, flip_y = FLIPS[copula.rotation]
    x = _Ranked.of(first, flip_x, copula, tie, None)
    y = _Ranked.of(second, flip_y, copula, tie, x)
    point, inside = search(
        lambda parameters: _totals(copula.joint_terms(x.scores, y.scores, parameters)),
        copula,
        rough_strength(x.u, x.levels.codes, y.u, y.levels.codes),
        len(x.scores),
    )
    value, se, log_likelihood = float(copula.rough_parameter(math.tanh(point))), math.nan, math.nan
    if inside:
        se, log_likelihood = _standard_error(copula, x, y, point)
    elif point > REACH - 1e-6:
        value = copula.bounds[1]
    elif point < 1e-6 + least_strength(copula):
        value = copula.bounds[0]
    return value, se, inside, log_likelihood


def pseudo_likelihood(
    x: Any,
    y: Any,
    family: str = "normal",
    *,
    df: float | None = None,
    rotation: int = 0,
    ties: str = "exact",
    order: Order | None = None,
) -> Estimate:
    """Maximise a copula's likelihood at rank / (n + 1), with tied values as intervals.

    Parameters
    ----------
    x, y : array, list or Series
        Series are paired by index, and rows with a gap are dropped.
    family : {"normal", "t", "frank", "clayton", "gumbel", "joe"}
    df : float, optional
        The t family's degrees of freedom, 4 by default.
    rotation : {0, 90, 180, 270}
        As for `family`.
    ties : {"exact", "mid", "top"}
        "exact" takes a tied value as the interval between the empirical CDF just below it and at
        it. "mid", Genest's estimator, gives tied values their mean rank, and "top" their highest;
        both are biased by many ties. Without ties the three are the same, except that for a Clayton
        theta below -0.25, where the likelihood is not regular, "exact" matches Kendall's tau.
    order : mapping or list, optional
        Maps "x", "y" or a Series' name to its levels, lowest first.

    Returns
    -------
    Estimate
        Its standard error assumes that the family is the right one; `fit_copula` does not.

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
    copula = registry.family(family, df, rotation=rotation)
    if copula.shape_name not in (None, "df"):
        raise ValueError(
            f"the {family} family has two parameters; use fit_copula(x, y, families=[{family!r}])"
        )
    check_choice("ties", ties, _TIE_WEIGHTS)
    columns, dropped = complete_rows([("x", x), ("y", y)], order=order)
    first, second = sort_levels(columns[0].values), sort_levels(columns[1].values)
    n, ends, inner_end = len(first.codes), None, None
    if ties == "exact" and min(first.size, second.size) < n:
        value, se, inside, log_likelihood, ends = tied_fit(TiedRows.of(first, second), copula)
    else:
        value, se, inside, log_likelihood = _at_ranks(first, second, copula, _TIE_WEIGHTS[ties])
        inner_end = None if inside else partial(_inner_end, copula, n, value)
    method = "Pseudo-likelihood"
    if ties == "exact" and copula.bounds[0] < value < copula.regular_above:
        value, se = by_inversion(first, second, copula)
        method, inside, log_likelihood, ends, inner_end = (
            "Tau-inversion fit",
            True,
            math.nan,
            None,
            None,
        )
    return Estimate(
        f"{method} of the {copula.label} copula",
        value,
        se,
        "ok" if inside else "boundary",
        n,
        dropped,
        codings(columns),
        log_likelihood,
        copula,
        inner_end,
        se_df=n / 2,  # the sandwich's terms are heavy-tailed, so it is noisier than a variance
        ends=ends,
    )
