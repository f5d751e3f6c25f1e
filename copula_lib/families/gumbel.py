"""The Gumbel copula, which has no negative dependence."""

from typing import Any

import numpy as np

from copula_lib.families.base import Family
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, log
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.sums import dot


@kernel
def _joint_terms(a: Floats, b: Floats, theta: float, out: Floats) -> float:
    """With scores log(-log u), and A = -log C the theta-norm of their exponentials."""
    per_theta = 1.0 / theta
    for i in range(len(out)):
        larger = a[i] if a[i] > b[i] else b[i]
        log_norm = larger + per_theta * log(1.0 + exp(-theta * abs(a[i] - b[i])))
        norm = exp(log_norm)
        powers = (theta - 1.0) * (a[i] + b[i]) + (1.0 - 2.0 * theta) * log_norm
        out[i] = powers - norm + log(norm + (theta - 1.0))
    return dot(out, None)


class Gumbel(Family):
    name = "gumbel"
    bounds = (1.0, np.inf)
    has_negative_dependence = False

    def tau(self, parameter: Any) -> Any:
        return 1 - np.divide(1, parameter)

    def _parameter(self, tau: Any) -> Any:
        return 1 / (1 - tau)

    def scores(self, u: Floats) -> Floats:
        return np.log(-np.log(u))

    def own_terms(self, scores: Floats) -> Floats:
        return np.exp(scores)

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return 1 / (u * np.log(u))

    def joint_terms(self, a: Floats, b: Floats, parameter: float, out: Floats) -> float:
        return _joint_terms(a, b, parameter, out)

    def _cdf(self, u: Floats, v: Floats, parameter: float) -> Floats:
        log_sum = np.logaddexp(parameter * self.scores(u), parameter * self.scores(v))
        return np.exp(-np.exp(log_sum / parameter))

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        """With x = -log u and A = x exp(d), solve x expm1(d) + (theta - 1) d = -log w.

        The left side is convex, so Newton's steps from an upper bound fall straight to the root.
        """
        x, target, slope = -np.log(u), -np.log(w), parameter - 1
        growth = np.minimum(np.log1p(target / x), target / np.maximum(slope, 1e-100))
        for _ in range(100):
            rise = x * np.expm1(growth)
            move = (rise + slope * growth - target) / (rise + x + slope)
            growth = growth - move
            if np.all(move <= 1e-10 * growth):
                break
        return np.exp(-x * np.exp(growth + np.log(-np.expm1(-parameter * growth)) / parameter))
