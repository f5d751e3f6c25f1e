"""The Clayton copula. Below theta = 0 its support leaves out the lower left corner."""

from typing import Any

import numpy as np

from copula_lib.families.base import Family
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log1p
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.sums import dot

_TINY = 1e-100  # stands for theta = 0, where the formulas are 0 / 0


@formula
def _log_sum(x: float, y: float, theta: float) -> float:
    """log(exp(theta x) + exp(theta y) - 1), or minus infinity off the support."""
    low, high = (x, y) if x < y else (y, x)
    return theta * high + log1p(-exp(theta * (low - high)) * expm1(-theta * low))


@kernel
def _joint_terms(x: Floats, y: Floats, theta: float, out: Floats) -> float:
    theta = theta if theta else _TINY
    constant, power = log1p(theta), 2.0 + 1.0 / theta
    for i in range(len(out)):
        log_sum = _log_sum(x[i], y[i], theta)
        term = constant + (1.0 + theta) * (x[i] + y[i]) - power * log_sum
        out[i] = term if log_sum > -np.inf else -np.inf
    return dot(out, None)


@kernel
def _cdf(x: Floats, y: Floats, theta: float) -> Floats:
    out = np.empty(len(x))
    for i in range(len(out)):
        out[i] = exp(-_log_sum(x[i], y[i], theta) / theta)
    return out


class Clayton(Family):
    name = "clayton"
    bounds = (-1.0, np.inf)

    def tau(self, parameter: Any) -> Any:
        return 1 - 2 / np.add(parameter, 2)

    def _parameter(self, tau: Any) -> Any:
        return 2 * tau / (1 - tau)

    def scores(self, u: Floats) -> Floats:
        return -np.log(u)

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return -1 / u

    def joint_terms(self, a: Floats, b: Floats, parameter: float, out: Floats) -> float:
        return _joint_terms(a, b, parameter, out)

    def _cdf(self, u: Floats, v: Floats, parameter: float) -> Floats:
        return _cdf(self.scores(u), self.scores(v), parameter or _TINY)

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        """v^-theta = 1 + u^-theta (w^(-theta / (1 + theta)) - 1), in logs."""
        theta = np.where(parameter == 0, _TINY, parameter)
        excess = np.expm1(-theta / (1 + theta) * np.log(w))
        log_size = np.log(np.abs(excess)) - theta * np.log(u)
        below = np.log1p(-np.exp(np.minimum(log_size, -1e-16)))
        return np.exp(-np.where(theta > 0, np.logaddexp(0, log_size), below) / theta)
