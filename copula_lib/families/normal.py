"""The Gaussian copula."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtr

from copula_lib.families.base import EDGE, MAX_SAMPLE, Family
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.bivariate_normal import bivariate_cdfs
from copula_lib.numerics.checks import check_count
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.normal import PEAK, quantile
from copula_lib.numerics.sums import dot


@kernel
def _quantiles(u: Floats) -> Floats:
    out = np.empty(len(u))
    for i in range(len(u)):
        out[i] = quantile(u[i])
    return out


@kernel
def _joint_terms(a: Floats, b: Floats, rho: float, out: Floats) -> float:
    """The log ratio of the density of b given a to that of b."""
    variance = (1.0 - rho) * (1.0 + rho)
    constant, half_precision = -0.5 * np.log(variance), 0.5 / variance
    for i in range(len(out)):
        out[i] = constant + 0.5 * b[i] ** 2 - half_precision * (b[i] - rho * a[i]) ** 2
    return dot(out, None)


class Elliptical(Family):
    """What the normal and t families share: rho, and tau = (2 / pi) asin(rho)."""

    parameter_name: ClassVar[str] = "rho"
    bounds = (-1.0, 1.0)

    def tau(self, parameter: Any) -> Any:
        return np.arcsin(parameter) * (2 / np.pi)

    def _parameter(self, tau: Any) -> Any:
        return np.sin(np.pi / 2 * tau)

    def sample_matrix(self, n: int, matrix: Floats, seed: Seed = None) -> Floats:
        """(n, p) uniforms, for a p x p correlation matrix."""
        check_count("n", n, most=2 * MAX_SAMPLE // len(matrix))
        rng = np.random.default_rng(seed)
        normals = rng.standard_normal((n, len(matrix))) @ np.linalg.cholesky(matrix).T
        return self._uniforms(normals, rng).clip(EDGE, 1 - EDGE)

    @abstractmethod
    def _uniforms(self, normals: Floats, rng: np.random.Generator) -> Floats: ...


class Normal(Elliptical):
    name = "normal"

    def _uniforms(self, normals: Floats, rng: np.random.Generator) -> Floats:
        return ndtr(normals)

    def scores(self, u: Floats) -> Floats:
        return _quantiles(np.ascontiguousarray(u))

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return np.exp(0.5 * scores**2) / PEAK

    def joint_terms(self, a: Floats, b: Floats, parameter: float, out: Floats) -> float:
        return _joint_terms(a, b, parameter, out)

    def _cdf(self, u: Floats, v: Floats, parameter: float) -> Floats:
        return bivariate_cdfs(self.scores(u), self.scores(v), parameter)

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        return ndtr(parameter * self.scores(u) + np.sqrt(1 - parameter**2) * self.scores(w))
