"""The pseudo-likelihood estimator of Genest, Ghoudi and Rivest (1995), and its form for ties."""

import math
from functools import partial
from typing import Any

import numpy as np

from copula_lib.families import registry
from copula_lib.families.base import FLIPS, Family
from copula_lib.families.peak import REACH
from copula_lib.families.rank_fit import NUDGE, Ranked
from copula_lib.frequentist.estimate import Estimate, fisher_interval
from copula_lib.frequentist.inversion import by_inversion
from copula_lib.frequentist.strength import least_strength, rough_strength
from copula_lib.frequentist.tied_fit import tied_fit
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.frequentist.two_step import inner_end_of_ranking
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.jit import kernel
from copula_lib.ranks.inputs import Order, codings, complete_rows
from copula_lib.ranks.levels import Levels, sort_levels

_TIE_WEIGHTS = {"exact": 0.5, "mid": 0.5, "top": 1.0}  # how much a tied row adds to a rank
_AT_END = 1e-6  # a search that stops this near an end of the strengths has reached it
_NO_RISES: Floats = np.empty(0)


@kernel
def _scaled_ranks(starts: Integers, tie: float) -> Floats:
    """Each level's rank over n + 1."""
    u = np.empty(len(starts) - 1)
    for level in range(len(u)):
        u[level] = (tie * starts[level + 1] + (1 - tie) * (starts[level] + 1)) / (starts[-1] + 1)
    return u


def _scored(levels: Levels, copula: Family, tie: float) -> tuple[Floats, Ranked, float]:
    """A variable's u by level, the form in which a family fits it, and its own terms' sum."""
    codes, starts = levels.codes, levels.starts
    u = _scaled_ranks(starts, tie)
    scores = copula.scores(u)
    own, rises, total = copula.own_terms(scores), _NO_RISES, 0.0
    if isinstance(own, np.ndarray):
        rises, total = copula.own_terms(scores + NUDGE) - own, float(own[codes].sum())
    return u, (codes, scores, copula.score_slopes(u, scores), rises, tie), total


def _reflected(levels: Levels, tie: float) -> tuple[Levels, float]:
    return sort_levels(-1.0 * levels.codes), 1 - tie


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
    first, tie_x = _reflected(first, tie) if flip_x else (first, tie)
    second, tie_y = _reflected(second, tie) if flip_y else (second, tie)
    u, x, own_x = _scored(first, copula, tie_x)
    if len(u) == second.size == len(second.codes):  # without ties, both have the same levels
        v, y, own_y = u, (second.codes, x[1], x[2], x[3], tie_y), own_x
    else:
        v, y, own_y = _scored(second, copula, tie_y)
    low = least_strength(copula)
    start = rough_strength(u, first.codes, v, second.codes)
    point, inside, se, joint = copula.fit_ranks(x, y, start, low)
    value = float(copula.rough_parameter(math.tanh(point)))
    if not inside and point > REACH - _AT_END:
        value = copula.bounds[1]
    elif not inside and point < low + _AT_END:
        value = copula.bounds[0]
    return value, se, inside, joint + own_x + own_y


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
        method, inside, log_likelihood = "Tau-inversion fit", True, math.nan
        ends = inner_end = None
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
