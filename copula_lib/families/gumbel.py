"""The Gumbel copula, which has no negative dependence."""

from typing import Any

import numpy as np

from copula_lib.families.base import Family
from copula_lib.families.loops import compilable, tabulate
from copula_lib.families.rank_fit import compiled_fit
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log, log1pexp
from copula_lib.numerics.jit import formula, kernel


@formula
def _log_norm(a: float, b: float, theta: float) -> float:
    """With scores log(-log u), A = -log C is the theta-norm of their exponentials."""
    return (a if a > b else b) + (1.0 / theta) * log(1.0 + exp(-theta * abs(a - b)))


@formula
def _joint_term(a: float, b: float, theta: float, _: float) -> float:
    log_norm = _log_norm(a, b, theta)
    norm = exp(log_norm)
    powers = (theta - 1.0) * (a + b) + (1.0 - 2.0 * theta) * log_norm
    return powers - norm + log(norm + (theta - 1.0))


@formula
def _log_conditional(a: float, b: float, theta: float, _: float) -> float:
    growth = (1.0 / theta) * log1pexp(theta * (b - a))  # log A - a
    return -exp(a) * expm1(growth) - (theta - 1.0) * growth


@formula
def _cdf(a: float, b: float, theta: float, _: float) -> float:
    return exp(-exp(_log_norm(a, b, theta)))


@compilable
def _joint_terms(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_joint_term, a, b, parameters, 0.0)


@compilable
def _theta(tau: Any) -> Any:
    return 1 / (1 - tau)


@kernel
def _log_conditionals(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_log_conditional, a, b, parameters, 0.0)


@kernel
def _cdfs(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_cdf, a, b, parameters, 0.0)


class Gumbel(Family):
    name = "gumbel"
    bounds = (1.0, np.inf)
    has_negative_dependence = False
    joint_terms = staticmethod(kernel(_joint_terms))
    log_conditionals = staticmethod(_log_conditionals)
    cdfs = staticmethod(_cdfs)
    fit_ranks = staticmethod(compiled_fit(_joint_terms, _theta))

    def _tau(self, parameter: Any) -> Any:
        return 1 - np.divide(1, parameter)

    def _parameter(self, tau: Any) -> Any:
        return _theta(tau)

    def scores(self, u: Floats) -> Floats:
        return np.log(-np.log(u))

    def own_terms(self, scores: Floats) -> Floats:
        return np.exp(scores)

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return 1 / (u * np.log(u))

    def _tails(self, parameter: Floats) -> tuple[Any, Any]:
        return 0.0, 2 - 2 ** (1 / parameter)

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
