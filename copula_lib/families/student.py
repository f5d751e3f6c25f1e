"""The t copula."""

import math
from typing import Any, Self

import numpy as np
from scipy.special import stdtr

from copula_lib.families.loops import tabulate
from copula_lib.families.normal import Elliptical
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, log, log1p
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.quadrature import tanh_sinh
from copula_lib.numerics.student import log_cdf, quantiles, tail_series

_NODES, _WEIGHTS = tanh_sinh(96)  # of the CDF's integral, which turns sharply at one end
_MOST_DF = 1e4  # beyond it, the t cannot be told from the normal


@formula
def _joint_term(a: float, b: float, rho: float, df: float) -> float:
    """The log density of the bivariate t."""
    variance = (1.0 - rho) * (1.0 + rho)
    distance = a * a + (1.0 / variance) * (b - rho * a) ** 2
    constant = -np.log(2.0 * np.pi) - 0.5 * log(variance)
    return constant - (0.5 * df + 1.0) * log(1.0 + distance * (1.0 / df))


@formula
def _log_conditional(a: float, b: float, rho: float, shape: tuple[float, Floats]) -> float:
    """Given a, b is a t with one more degree of freedom."""
    return log_cdf(
        (b - rho * a) / np.sqrt((shape[0] + a * a) * (1.0 - rho) * (1.0 + rho)), shape[1]
    )


@kernel
def _joint_terms(a: Floats, b: Floats, parameters: Floats, df: float) -> Floats:
    return tabulate(_joint_term, a, b, parameters, df)


@kernel
def _log_conditionals(
    a: Floats, b: Floats, parameters: Floats, df: float, series: Floats
) -> Floats:
    return tabulate(_log_conditional, a, b, parameters, (df, series))


@kernel
def _cdfs(a: Floats, b: Floats, parameters: Floats, df: float, series: Floats) -> Floats:
    """Integrate the derivative in |rho| = cos(angle) from the bound at |rho| = 1 (Genz 2004)."""
    out = np.empty((len(parameters), len(a)))
    for k in range(len(parameters)):
        sign, span, row = -1.0 if parameters[k] < 0 else 1.0, math.acos(abs(parameters[k])), out[k]
        for i in range(len(a)):
            u, v = (
                exp(log_cdf(a[i] / np.sqrt(df), series)),
                exp(log_cdf(b[i] / np.sqrt(df), series)),
            )
            row[i] = min(u, v) if sign > 0 else max(u + v - 1.0, 0.0)
        for node in range(len(_NODES)):
            angle, weight = span * _NODES[node], sign * span * _WEIGHTS[node] / (2.0 * np.pi)
            apart, together = (
                1 / (df * math.sin(angle) ** 2),
                2 * sign / (df + df * math.cos(angle)),
            )
            for i in range(len(a)):
                distance = apart * (a[i] - sign * b[i]) ** 2 + together * a[i] * b[i]
                row[i] -= weight * exp(-0.5 * df * log1p(distance if distance < 1e300 else 1e300))
    return out


class Student(Elliptical):
    name = "t"
    shape_name = "df"

    def __init__(self, df: float = 4) -> None:
        if not 0.5 <= df <= _MOST_DF:
            raise ValueError(f"df of the t family must lie between 0.5 and 10,000; got {df}")
        self.df = float(df)

    @classmethod
    def with_shape(cls, position: float) -> Self:
        """1 / df runs from 0, the normal copula, to 1/2."""
        return cls(2 / max(position, 2 / _MOST_DF))

    def shape(self, parameter: float) -> float:
        return self.df

    def _tails(self, parameter: Floats) -> tuple[Any, Any]:
        both = 2 * stdtr(self.df + 1, -np.sqrt((self.df + 1) * (1 - parameter) / (1 + parameter)))
        return both, both

    def _uniforms(self, normals: Floats, rng: np.random.Generator) -> Floats:
        scales = np.sqrt(rng.chisquare(self.df, (len(normals), 1)) / self.df)
        return stdtr(self.df, normals / scales)

    def scores(self, u: Floats) -> Floats:
        if self.df != 4:
            return quantiles(np.ascontiguousarray(u), tail_series(self.df))
        # The usual df has a closed form (Shaw 2006), here rearranged to be accurate at the median.
        cosine = 2 * np.sqrt(u * (1 - u))
        third = np.arctan2(2 * u - 1, cosine) / 3
        return 4 * np.sin(third) * np.sqrt(np.cos(third) / cosine)

    def own_terms(self, scores: Floats) -> Floats:
        df = self.df
        log_peak = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
        return (df + 1) / 2 * np.log1p(scores**2 / df) - log_peak

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return np.exp(self.own_terms(scores))

    def joint_terms(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        return _joint_terms(a, b, parameters, self.df)

    def log_conditionals(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        return _log_conditionals(a, b, parameters, self.df, tail_series(self.df + 1))

    def cdfs(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        return _cdfs(a, b, parameters, self.df, tail_series(self.df))

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        a, df = self.scores(u), self.df
        spread = np.sqrt((df + a**2) * (1 - parameter**2) / (df + 1))
        return stdtr(
            df, parameter * a + spread * quantiles(np.ascontiguousarray(w), tail_series(df + 1))
        )
