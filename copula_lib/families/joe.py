"""The Joe copula, with upper tail dependence and no negative dependence."""

from typing import Any

import numpy as np
from scipy.special import digamma, zeta

from copula_lib.families.base import Family
from copula_lib.families.clayton import log_excess
from copula_lib.families.loops import compilable, invert_monotone, tabulate
from copula_lib.families.rank_fit import compiled_fit
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log, log1mexp
from copula_lib.numerics.jit import formula, kernel


@formula
def _log_sum(x: float, y: float, theta: float) -> float:
    """With scores -log(1 - u), this is theta log(1 - C)."""
    low, high = (x, y) if x < y else (y, x)
    return log_excess(high, low, theta) - theta * low


@formula
def _joint_term(x: float, y: float, theta: float, _: float) -> float:
    """It needs `_log_sum` and its exponential, and gets both from the sum's two factors."""
    low, high = (x, y) if x < y else (y, x)
    factor = 1.0 - exp(theta * (low - high)) * expm1(-theta * low)
    log_sum, total = log(factor) - theta * low, factor * exp(-theta * low)
    return (1.0 / theta - 2.0) * log_sum - (theta - 1.0) * (x + y) + log(theta - 1.0 + total)


@formula
def _log_conditional(x: float, y: float, theta: float, _: float) -> float:
    return (1.0 / theta - 1.0) * log_excess(y, x, theta) + log1mexp(-theta * y)


@formula
def _cdf(x: float, y: float, theta: float, _: float) -> float:
    return -expm1(_log_sum(x, y, theta) / theta)


@compilable
def _joint_terms(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_joint_term, a, b, parameters, 0.0)


@compilable
def _rough_theta(tau: Any) -> Any:
    """It has the true slope at both ends."""
    return (1 + tau * (0.725 + 0.275 * tau)) / (1 - tau)


@kernel
def _log_conditionals(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_log_conditional, a, b, parameters, 0.0)


@kernel
def _cdfs(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_cdf, a, b, parameters, 0.0)


@kernel
def _conditional_scores(a: Floats, targets: Floats, parameters: Floats) -> Floats:
    return invert_monotone(_log_conditional, a, targets, parameters, 0.0, True)


class Joe(Family):
    name = "joe"
    bounds = (1.0, np.inf)
    has_negative_dependence = False
    joint_terms = staticmethod(kernel(_joint_terms))
    log_conditionals = staticmethod(_log_conditionals)
    cdfs = staticmethod(_cdfs)
    fit_ranks = staticmethod(compiled_fit(_joint_terms, _rough_theta))

    def _tau(self, parameter: Any) -> Any:
        """By a difference quotient of the digamma function; near theta = 2, by its derivative."""
        gap = np.divide(2, parameter) - 1
        close = np.abs(gap) < 1e-5
        quotient = (digamma(2 + gap) - digamma(2)) / np.where(close, 1, gap)
        return (1 - (1 + gap) * np.where(close, zeta(2, 2 + gap / 2), quotient))[()]

    def rough_parameter(self, tau: Any) -> Any:
        return _rough_theta(tau)

    def scores(self, u: Floats) -> Floats:
        return -np.log1p(-u)

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return 1 / (1 - u)

    def _tails(self, parameter: Floats) -> tuple[Any, Any]:
        return 0.0, 2 - 2 ** (1 / parameter)

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        return -np.expm1(
            -_conditional_scores(self.scores(u), np.log(w), np.full(len(u), parameter))
        )
