"""The Gaussian copula."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtr

from copula_lib.families.base import EDGE, MAX_SAMPLE, Family
from copula_lib.families.loops import compilable, tabulate
from copula_lib.families.rank_fit import compiled_fit
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.bivariate_normal import bivariate_cdf
from copula_lib.numerics.checks import check_count
from copula_lib.numerics.elementary import log, log1mexp
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.normal import PEAK, quantile, scaled_tail


@kernel
def _quantiles(u: Floats) -> Floats:
    out = np.empty(len(u))
    for i in range(len(u)):
        out[i] = quantile(u[i])
    return out


@formula
def _joint_term(a: float, b: float, rho: float, _: float) -> float:
    """The log ratio of the density of b given a to that of b."""
    variance = (1.0 - rho) * (1.0 + rho)
    return 0.5 * (b * b - log(variance)) - (0.5 / variance) * (b - rho * a) ** 2


@formula
def _log_conditional(a: float, b: float, rho: float, _: float) -> float:
    deviate = (b - rho * a) * (1.0 / np.sqrt((1.0 - rho) * (1.0 + rho)))
    log_tail = log(scaled_tail(abs(deviate))) - 0.5 * deviate * deviate
    return log_tail if deviate < 0.0 else log1mexp(log_tail)


@formula
def _cdf(a: float, b: float, rho: float, _: float) -> float:
    return bivariate_cdf(a, b, rho)


@compilable
def _joint_terms(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_joint_term, a, b, parameters, 0.0)


@compilable
def _rho(tau: Any) -> Any:
    return np.sin(np.pi / 2 * tau)


@kernel
def _log_conditionals(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_log_conditional, a, b, parameters, 0.0)


@kernel
def _cdfs(a: Floats, b: Floats, parameters: Floats) -> Floats:
    return tabulate(_cdf, a, b, parameters, 0.0)


class Elliptical(Family):
    """What the normal and t families share: rho, and tau = (2 / pi) asin(rho)."""

    parameter_name: ClassVar[str] = "rho"
    bounds = (-1.0, 1.0)
    rotations = (0,)

    def _tau(self, parameter: Any) -> Any:
        return np.arcsin(parameter) * (2 / np.pi)

    def _parameter(self, tau: Any) -> Any:
        return _rho(tau)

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
    joint_terms = staticmethod(kernel(_joint_terms))
    log_conditionals = staticmethod(_log_conditionals)
    cdfs = staticmethod(_cdfs)
    fit_ranks = staticmethod(compiled_fit(_joint_terms, _rho))

    def _uniforms(self, normals: Floats, rng: np.random.Generator) -> Floats:
        return ndtr(normals)

    def scores(self, u: Floats) -> Floats:
        return _quantiles(np.ascontiguousarray(u))

    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        return np.exp(0.5 * scores**2) / PEAK

    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        return ndtr(parameter * self.scores(u) + np.sqrt(1 - parameter**2) * self.scores(w))
