"""One family's maximum likelihood fit to rows with ties, and its likelihood-ratio interval."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from scipy.special import gammainccinv, stdtrit

from copula_lib.families.base import Family
from copula_lib.families.peak import REACH
from copula_lib.frequentist.strength import along, least_strength, search
from copula_lib.frequentist.tied_likelihood import TiedLikelihood, score_variances
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.optimise import bisect

_FLAT = 1e-7  # an end of the range whose log likelihood is this near the peak's is the peak
_BEND_STEP = 0.003  # wide enough that rounding in small rectangles does not reach the curvature


class TiedFit(NamedTuple):
    value: float
    se: float
    inside: bool
    log_likelihood: float
    ends: Callable[[float], tuple[float, float]]  # of the interval, by its level


def _parameter_at(copula: Family, strength: float) -> float:
    if least_strength(copula) < strength < REACH:
        return float(copula.rough_parameter(math.tanh(strength)))
    return copula.bounds[strength >= REACH]


def _ends(
    likelihood: TiedLikelihood, peak: float, inflation: float, level: float
) -> tuple[float, float]:
    """Where the log likelihood has fallen by chi-squared / 2, inflated for the margins.

    For perfectly orderly data the fall is that of `two_step`'s boundary interval.
    """
    copula, rows = likelihood.copula, likelihood.rows
    fall = inflation * stdtrit(rows.n / 2, (1 + level) / 2) ** 2 / 2
    if abs(peak) == REACH:
        fall = gammainccinv(2 if rows.strips.size else 1, 1 - level)
    target = along(likelihood, copula, peak)[0] - fall

    def holds(strength: float) -> bool:
        return along(likelihood, copula, strength)[0] > target

    lower, upper = (
        _parameter_at(copula, edge if holds(edge) else bisect(holds, peak, edge))
        for edge in (least_strength(copula), REACH)
    )
    return lower, upper


def tied_fit(rows: TiedRows, copula: Family) -> TiedFit:
    likelihood, low = TiedLikelihood(rows, copula), least_strength(copula)
    peak = search(likelihood, copula, copula.sign * rows.rough_strength(), rows.n)[0]
    top, *at_edges = along(likelihood, copula, peak, low, REACH)
    if max(at_edges) > top - _FLAT:
        peak = (low, REACH)[at_edges[1] > at_edges[0]]
        ends = partial(_ends, likelihood, peak, 1.0)
        return TiedFit(_parameter_at(copula, peak), math.nan, False, math.nan, ends)
    stencil = [max(peak - _BEND_STEP, low) + k * _BEND_STEP for k in range(3)]
    left, centre, right = along(likelihood, copula, *stencil)
    information = (2 * centre - left - right) / _BEND_STEP**2
    inflation, se = 1.0, math.nan  # where a row meets the edge of a negative Clayton's support
    if 0 < information < math.inf:
        inflation += score_variances(rows, copula, peak)[0] / information
        first, _, last = (copula.rough_parameter(math.tanh(each)) for each in stencil)
        se = float(last - first) / (2 * _BEND_STEP) * math.sqrt(inflation / information)
    ends = partial(_ends, likelihood, peak, inflation)
    return TiedFit(_parameter_at(copula, peak), se, True, top, ends)
