"""The Clayton copula. Below theta = 0 its support leaves out the lower left corner."""

from typing import Any

import numpy as np

from copula_lib.families.base import Family
from copula_lib.families.loops import TINY, compilable, tabulate
from copula_lib.families.rank_fit import compiled_fit
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log1p
from copula_lib.numerics.jit import formula, kernel


@formula
def log_excess(x: float, y: float, theta: float) -> float:
    """log(exp(theta x) + exp(theta y) - 1) - theta x, or minus infinity off the support."""
    gap = theta * (y - x)
    held = gap if gap < 600.0 else 600.0  # so that exp cannot overflow
    return log1p(-exp(held) * expm1(-theta * y)) + (gap - held)


@formula
def _joint_term(x: float, y: float, theta: float, _: float) -> float:
    theta = theta if theta else TINY
    low, high = (x, y) if x < y else (y, x)
    excess = log_excess(high, low, theta)
    term = log1p(theta) + low - theta * (high - low) - (2.0 + 1.0 / theta) * excess
    return term if excess > -np.inf else -np.inf


@formula
def _log_conditional(x: float, y: float, theta: float, _: float) -> float:
    theta = theta if theta else TINY
    return -(1.0 + 1.0 / theta) * log_excess(x, y, theta)


@formula
def _cdf(x: float, y: float, theta: float, _: float) -> float:
    theta = theta if theta else TINY
    low, high = (x, y) if x < y else (y, x)
    return exp(-high - log_excess(high, low, theta) / theta)


@compilable
def _joint_terms(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_joint_term, a, b, parameters, 0.0)


@compilable
def _theta(tau: Any) -> Any:
    return 2 * tau / (1 - tau)


@kernel
def _log_conditionals(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_log_conditional, a, b, parameters, 0.0)


@kernel
def _cdfs(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_cdf, a, b, parameters, 0.0)


class Clayton(Family):
    name = "clayton"
    bounds = (-1.0, np.inf)
    # From -1/3 down, ranks put rows outside the support, whose edge they crowd. With a margin.
    regular_above = -0.25
    joint_terms = staticmethod(kernel(_joint_terms))
    log_conditionals = staticmethod(_log_conditionals)
    cdfs = staticmethod(_cdfs)
    fit_ranks = staticmethod(compiled_fit(_joint_terms, _theta))

    def _tau(self, parameter: Any) -> Any:
        return 1 - 2 / np.add(parameter, 2)

    def _parameter(self, tau: Any) -> Any:
        return _theta(tau)

    def scores(self, u: Floats) -> Floats:
        return -np.log(u)

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return -1 / u

    def _tails(self, parameter: Floats) -> tuple[Any, Any]:
        return 2 ** (-1 / np.maximum(parameter, TINY)), 0.0

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        """v^-theta = 1 + u^-theta (w^(-theta / (1 + theta)) - 1), in logs."""
        theta = np.where(parameter == 0, TINY, parameter)
        excess = np.expm1(-theta / (1 + theta) * np.log(w))
        log_size = np.log(np.abs(excess)) - theta * np.log(u)
        below = np.log1p(-np.exp(np.minimum(log_size, -1e-16)))
        return np.exp(-np.where(theta > 0, np.logaddexp(0, log_size), below) / theta)
