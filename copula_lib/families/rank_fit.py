"""Maximises a family's likelihood at ranks, and allows for those ranks in the standard error.

At a hundred rows, the calls from Python would cost several times the arithmetic. So a family may
compile `fit_ranks` around its own formulas; one that does not runs the same code from Python.
"""

import math
from collections.abc import Callable

import numpy as np

from copula_lib.families.loops import compilable
from copula_lib.families.peak import Rough, Terms, highest_peak, row_totals
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.sums import dot

NUDGE = 1e-7  # of the forward differences: near the root of a double's precision

# One variable, unrotated: each row's level; by level, the scores, their slopes in u, and the rise
# of `own_terms` over a nudge (empty if there are none); and what a tied row adds to a rank.
Ranked = tuple[Integers, Floats, Floats, Floats, float]
# The strength, whether it is a turning point, and if so the se and the joint terms' sum.
RankFit = tuple[float, bool, float, float]


@kernel
def _by_row(codes: Integers, by_level: Floats, shift: float) -> Floats:
    out = np.empty(len(codes))
    for i in range(len(codes)):
        out[i] = by_level[codes[i]] + shift
    return out


@kernel
def _subtract_rank_effect(
    influence: Floats, terms: Floats, nudged: Floats, variable: Ranked
) -> None:
    """Subtract the mean over j != i of 1(u_j > u_i) score_j d log c / du_j; a tie counts `tie`."""
    codes, _, slopes, own_rises, tie = variable
    n, effect = len(codes), np.zeros(len(slopes))
    for i in range(n):
        rise = nudged[i] - terms[0, i] + (own_rises[codes[i]] if len(own_rises) else 0.0)
        term = (terms[1, i] - terms[0, i]) * rise * slopes[codes[i]] * (1.0 / (n * NUDGE))
        effect[codes[i]] += term
        influence[i] += tie * term
    above = 0.0
    for level in range(len(effect) - 1, -1, -1):
        effect[level], above = above + tie * effect[level], above + effect[level]
    for i in range(n):
        influence[i] -= effect[codes[i]]


@kernel
def _sandwich(terms: Floats, nudged_x: Floats, nudged_y: Floats, x: Ranked, y: Ranked) -> float:
    """The standard error, in units of the parameter's step between the two rows of `terms`."""
    n = terms.shape[1]
    influence = np.empty(n)
    for i in range(n):
        influence[i] = terms[1, i] - terms[0, i]
    information = dot(influence, influence)
    _subtract_rank_effect(influence, terms, nudged_x, x)
    _subtract_rank_effect(influence, terms, nudged_y, y)
    spread = (dot(influence, influence) - dot(influence, None) ** 2 / n) * n / (n - 1)
    return math.sqrt(max(spread, 0.0)) / information if information else math.nan


@compilable
def fit_ranks(
    joint_terms: Terms, rough: Rough, x: Ranked, y: Ranked, start: float, low: float
) -> RankFit:
    """Search from the strength `start`, and no lower than `low`."""
    a, b = _by_row(x[0], x[1], 0.0), _by_row(y[0], y[1], 0.0)
    point, turning = highest_peak(joint_terms, (a, b), rough, start, low, len(a))
    se = total = math.nan
    if turning:
        parameters = np.empty(2)
        parameters[0], parameters[1] = rough(math.tanh(point)), rough(math.tanh(point + NUDGE))
        terms = joint_terms(a, b, parameters)
        nudged_x = joint_terms(_by_row(x[0], x[1], NUDGE), b, parameters[:1])[0]
        nudged_y = joint_terms(a, _by_row(y[0], y[1], NUDGE), parameters[:1])[0]
        se = float(parameters[1] - parameters[0]) * _sandwich(terms, nudged_x, nudged_y, x, y)
        total = float(row_totals(terms)[0])
    return point, turning, se, total


def compiled_fit(joint_terms: Terms, rough: Rough) -> Callable[..., RankFit]:
    """`fit_ranks` as one kernel, around two `compilable` functions of a family's module."""

    def fit(x: Ranked, y: Ranked, start: float, low: float) -> RankFit:
        return fit_ranks(joint_terms, rough, x, y, start, low)

    # numba names a kernel's machine code and its cache files after this, so families must differ.
    fit.__qualname__ = f"fit_ranks_of_{joint_terms.__module__.rpartition('.')[2]}"
    return kernel(fit)
