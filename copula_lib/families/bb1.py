"""The BB1 copula, with both tails: Clayton's at delta = 1, and Gumbel's at theta = 0."""

from typing import Any, Self

import numpy as np

from copula_lib.families.base import Family
from copula_lib.families.loops import TINY, invert_monotone, tabulate
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log, log1p, log1pexp
from copula_lib.numerics.jit import formula, kernel

Rule = tuple[float, float]  # delta = rule[0] (1 + theta / 2)^rule[1]


@formula
def _parts(
    x: float, y: float, theta: float, rule: Rule
) -> tuple[float, float, float, float, float]:
    """With scores -log u, g = exp(theta x) - 1 and A the delta-norm of both g, C^-theta = 1 + A.

    Gives delta, g_x / (1 + g_x), and the logs of g_y / g_x, A / g_x and (1 + A) / (1 + g_x).
    """
    delta, share = rule[0] * exp(rule[1] * log1p(0.5 * theta)), -expm1(-theta * x)
    gap = theta * (y - x) + log(-expm1(-theta * y) / share)
    growth = (1.0 / delta) * log1pexp(delta * gap)
    return delta, share, gap, growth, log1p(share * expm1(growth))


@formula
def _joint_term(x: float, y: float, theta: float, rule: Rule) -> float:
    theta += TINY
    low, high = (x, y) if x < y else (y, x)
    delta, share, gap, growth, excess = _parts(high, low, theta, rule)
    bracket = theta * (delta - 1.0) - (1.0 + theta) * expm1(-theta * high - excess)
    powers = (1.0 - 2.0 * delta) * growth + (delta - 1.0) * gap - (1.0 + 1.0 / theta) * excess
    return powers + log(bracket / share) + low - theta * (high - low)


@formula
def _log_conditional(x: float, y: float, theta: float, rule: Rule) -> float:
    theta += TINY
    delta, _, _, growth, excess = _parts(x, y, theta, rule)
    return -(1.0 + 1.0 / theta) * excess - (delta - 1.0) * growth


@formula
def _cdf(x: float, y: float, theta: float, rule: Rule) -> float:
    theta += TINY
    low, high = (x, y) if x < y else (y, x)
    return exp(-high - _parts(high, low, theta, rule)[4] / theta)


@kernel
def _joint_terms(a: Floats, b: Floats, parameters: Floats, rule: Rule) -> Floats:
    return tabulate(_joint_term, a, b, parameters, rule)


@kernel
def _log_conditionals(a: Floats, b: Floats, parameters: Floats, rule: Rule) -> Floats:
    return tabulate(_log_conditional, a, b, parameters, rule)


@kernel
def _cdfs(a: Floats, b: Floats, parameters: Floats, rule: Rule) -> Floats:
    return tabulate(_cdf, a, b, parameters, rule)


@kernel
def _conditional_scores(a: Floats, targets: Floats, parameters: Floats, rule: Rule) -> Floats:
    return invert_monotone(_log_conditional, a, targets, parameters, rule, False)


class BB1(Family):
    """Its tau has 1 - tau = 1 / (delta (1 + theta / 2)).

    Unless it is given, delta is 1 + theta / 2: the two factors are equal, and any tau is in reach.
    """

    name = "bb1"
    shape_name = "delta"
    bounds = (0.0, np.inf)
    has_negative_dependence = False

    def __init__(self, delta: float | None = None) -> None:
        if delta is not None and not 1 <= delta < np.inf:
            raise ValueError(f"delta of the bb1 family must be at least 1; got {delta}")
        self._rule = (1.0, 1.0) if delta is None else (float(delta), 0.0)

    @classmethod
    def with_shape(cls, position: float) -> Self:
        """The position is delta's share of log(1 - tau)."""
        copula = cls()
        copula._rule = 1.0, position / (1 - position)
        return copula

    def shape(self, parameter: Any) -> Any:
        return self._rule[0] * (1 + parameter / 2) ** self._rule[1]

    def _least_tau(self) -> float:
        return 1 - 1 / self._rule[0]

    def _tau(self, parameter: Any) -> Any:
        return 1 - 2 / (self.shape(np.asarray(parameter)) * np.add(parameter, 2))

    def _parameter(self, tau: Any) -> Any:
        return 2 * np.expm1(-(np.log(self._rule[0]) + np.log1p(-tau)) / (1 + self._rule[1]))

    def _tails(self, parameter: Floats) -> tuple[Any, Any]:
        delta = self.shape(parameter)
        return 2 ** (-1 / (delta * (parameter + TINY))), 2 - 2 ** (1 / delta)

    def scores(self, u: Floats) -> Floats:
        return -np.log(u)

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return -1 / u

    def joint_terms(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        return _joint_terms(a, b, parameters, self._rule)

    def log_conditionals(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        return _log_conditionals(a, b, parameters, self._rule)

    def cdfs(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        return _cdfs(a, b, parameters, self._rule)

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        return np.exp(
            -_conditional_scores(self.scores(u), np.log(w), np.full(len(u), parameter), self._rule)
        )
