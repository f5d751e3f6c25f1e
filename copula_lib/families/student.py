"""The t copula, with fixed degrees of freedom."""

import math

import numpy as np
from scipy.special import stdtr, stdtrit

from copula_lib.families.normal import Elliptical
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.quadrature import tanh_sinh
from copula_lib.numerics.sums import dot

_NODES, _WEIGHTS = tanh_sinh(200)
_LARGEST_SCORE = 1e150  # its square is still finite


@kernel
def _joint_terms(a: Floats, b: Floats, rho: float, df: float, out: Floats) -> float:
    """The log density of the bivariate t."""
    variance = (1.0 - rho) * (1.0 + rho)
    constant = -np.log(2.0 * np.pi) - 0.5 * np.log(variance)
    precision, per_df = 1.0 / variance, 1.0 / df
    for i in range(len(out)):
        distance = a[i] ** 2 + precision * (b[i] - rho * a[i]) ** 2
        out[i] = constant - (0.5 * df + 1.0) * log(1.0 + distance * per_df)
    return dot(out, None)


class Student(Elliptical):
    name = "t"

    def __init__(self, df: float = 4) -> None:
        if not 0.5 <= df <= 1e4:
            raise ValueError(f"df of the t family must lie between 0.5 and 10,000; got {df}")
        self.df = float(df)

    def _uniforms(self, normals: Floats, rng: np.random.Generator) -> Floats:
        scales = np.sqrt(rng.chisquare(self.df, (len(normals), 1)) / self.df)
        return stdtr(self.df, normals / scales)

    def scores(self, u: Floats) -> Floats:
        if self.df != 4:
            return stdtrit(self.df, u).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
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

    def joint_terms(self, a: Floats, b: Floats, parameter: float, out: Floats) -> float:
        return _joint_terms(a, b, parameter, self.df, out)

    def _cdf(self, u: Floats, v: Floats, parameter: float) -> Floats:
        """Integrate the derivative in rho = cos(angle) down from rho = 1 (Genz 2004)."""
        if parameter < 0:
            return u - self._cdf(u, np.minimum(1 - v, 1 - 2.0**-53), -parameter)
        a, b, span = self.scores(u), self.scores(v), math.acos(parameter)
        lost = np.zeros(len(u))
        with np.errstate(over="ignore"):
            for angle, weight in zip(span * _NODES, _WEIGHTS, strict=True):
                distance = ((a - b) / math.sin(angle)) ** 2 + 2 * a * b / (1 + math.cos(angle))
                lost += weight * (1 + distance / self.df) ** (-self.df / 2)
        return np.minimum(u, v) - span * lost / (2 * np.pi)

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        a, df = self.scores(u), self.df
        spread = np.sqrt((df + a**2) * (1 - parameter**2) / (df + 1))
        return stdtr(df, parameter * a + spread * stdtrit(df + 1, w))
