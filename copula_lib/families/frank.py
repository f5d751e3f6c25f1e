"""The Frank copula."""

from typing import Any

import numpy as np
from scipy.special import spence

from copula_lib.families.base import Family
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.sums import dot

_TINY = 1e-100  # stands for theta = 0, where the formulas are 0 / 0


@kernel
def _joint_terms(u: Floats, v: Floats, theta: float, out: Floats) -> float:
    """Written with exp of negative numbers only; a negative theta mirrors v."""
    size = abs(theta) + _TINY
    constant = log(-size * expm1(-size))
    for i in range(len(out)):
        other = v[i] if theta > 0.0 else 1.0 - v[i]
        larger, gap = u[i] if u[i] > other else other, size * abs(u[i] - other)
        rest = -expm1(-size * larger) - exp(-gap) * expm1(size * (larger - 1.0))
        out[i] = constant - gap - 2.0 * log(rest)
    return dot(out, None)


class Frank(Family):
    name = "frank"
    bounds = (-np.inf, np.inf)

    def tau(self, parameter: Any) -> Any:
        """1 - 4 (1 - D(theta)) / theta with Debye's D; by its series where that cancels."""
        size = np.clip(np.abs(parameter), 0.1, 1e300)
        rest = -np.expm1(-size)
        debye = (np.pi**2 / 6 + size * np.log(rest) - spence(rest)) / size
        small = np.clip(parameter, -0.1, 0.1)
        series = small / 9 - small**3 / 900 + small**5 / 52920 - small**7 / 2721600
        return np.where(size > 0.1, np.sign(parameter) * (1 - 4 * (1 - debye) / size), series)[()]

    def rough_parameter(self, tau: Any) -> Any:
        return tau * (9 - tau * tau) / (1 - tau * tau)

    def _parameter(self, tau: Any) -> Any:
        # The rough map is within a few percent, so each correction gains over a digit.
        guess = tau
        for _ in range(16):
            guess = guess + tau - self.tau(self.rough_parameter(guess))
        return np.asarray(self.rough_parameter(guess))

    def scores(self, u: Floats) -> Floats:
        return u

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return np.ones(len(u))

    def joint_terms(self, a: Floats, b: Floats, parameter: float, out: Floats) -> float:
        return _joint_terms(a, b, parameter, out)

    def _cdf(self, u: Floats, v: Floats, parameter: float) -> Floats:
        if parameter < 0:
            return u - self._cdf(u, 1 - v, -parameter)
        theta, low, high = parameter + _TINY, np.minimum(u, v), np.maximum(u, v)
        excess = (
            np.exp(theta * (low - high)) * np.expm1(theta * (high - 1)) * np.expm1(-theta * low)
        )
        return low - np.log1p(-excess / np.expm1(-theta)) / theta

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        size = np.abs(parameter) + _TINY
        log_odds = np.log(w) - np.log1p(-w)
        u = np.where(parameter < 0, 1 - u, u)
        log_ratio = np.log(-np.expm1(-size)) - np.logaddexp(-size, -size * u - log_odds)
        return np.logaddexp(0, log_ratio) / size
