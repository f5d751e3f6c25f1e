"""The Frank copula."""

from typing import Any

import numpy as np
from scipy.special import spence

from copula_lib.families.base import Family
from copula_lib.families.loops import TINY, compilable, tabulate
from copula_lib.families.rank_fit import compiled_fit
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log, log1p, log1pexp
from copula_lib.numerics.jit import formula, kernel

# The formulas take exp of negative numbers only; a negative theta mirrors u.


@formula
def _root(u: float, v: float, theta: float, _: float) -> float:
    """The r in the density, theta (1 - exp(-theta)) exp(-theta |u - v|) / r^2."""
    size, u = abs(theta) + TINY, u if theta > 0.0 else 1.0 - u
    larger, gap = u if u > v else v, size * abs(u - v)
    return -expm1(-size * larger) - exp(-gap) * expm1(size * (larger - 1.0))


@formula
def _joint_term(u: float, v: float, theta: float, root: float) -> float:
    size, u = abs(theta) + TINY, u if theta > 0.0 else 1.0 - u
    return log(-size * expm1(-size)) - size * abs(u - v) - 2.0 * log(root)


@formula
def _log_conditional(u: float, v: float, theta: float, _: float) -> float:
    size, u = abs(theta) + TINY, u if theta > 0.0 else 1.0 - u
    return -log1pexp(size * (u - v) + log(expm1(size * (v - 1.0)) / expm1(-size * v)))


@formula
def _cdf(u: float, v: float, theta: float, _: float) -> float:
    size, u = abs(theta) + TINY, u if theta > 0.0 else 1.0 - u
    low, high = (u, v) if u < v else (v, u)
    excess = exp(size * (low - high)) * expm1(size * (high - 1.0)) * expm1(-size * low)
    value = low - log1p(-excess / expm1(-size)) / size
    return value if theta > 0.0 else v - value


@compilable
def _joint_terms(a: Floats, b: Floats, parameters: Floats) -> Floats:
    """In two passes, which are a fifth quicker than one in which each log waits for its exps."""
    out = tabulate(_root, a, b, parameters, 0.0)
    for k in range(len(parameters)):
        theta, row = parameters[k], out[k]
        for i in range(len(a)):
            row[i] = _joint_term(a[i], b[i], theta, row[i])
    return out


@compilable
def _rough_theta(tau: Any) -> Any:
    return tau * (9 - tau * tau) / (1 - tau * tau)


@kernel
def _log_conditionals(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_log_conditional, a, b, parameters, 0.0)


@kernel
def _cdfs(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_cdf, a, b, parameters, 0.0)


class Frank(Family):
    name = "frank"
    bounds = (-np.inf, np.inf)
    rotations = (0,)
    joint_terms = staticmethod(kernel(_joint_terms))
    log_conditionals = staticmethod(_log_conditionals)
    cdfs = staticmethod(_cdfs)
    fit_ranks = staticmethod(compiled_fit(_joint_terms, _rough_theta))

    def _tau(self, parameter: Any) -> Any:
        """1 - 4 (1 - D(theta)) / theta with Debye's D; by its series where that cancels."""
        size = np.clip(np.abs(parameter), 0.1, 1e300)
        rest = -np.expm1(-size)
        debye = (np.pi**2 / 6 + size * np.log(rest) - spence(rest)) / size
        small = np.clip(parameter, -0.1, 0.1)
        series = small / 9 - small**3 / 900 + small**5 / 52920 - small**7 / 2721600
        return np.where(size > 0.1, np.sign(parameter) * (1 - 4 * (1 - debye) / size), series)[()]

    def rough_parameter(self, tau: Any) -> Any:
        return _rough_theta(tau)

    def scores(self, u: Floats) -> Floats:
        return u

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        slopes = np.empty(len(u))
        slopes.fill(1)  # `np.ones` would add 2% to a fit of 100 rows
        return slopes

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        size = np.abs(parameter) + TINY
        log_odds = np.log(w) - np.log1p(-w)
        u = np.where(parameter < 0, 1 - u, u)
        log_ratio = np.log(-np.expm1(-size)) - np.logaddexp(-size, -size * u - log_odds)
        return np.logaddexp(0, log_ratio) / size
