"""The vocabulary that every family shares."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from copula_lib.numerics.arrays import Floats, Seed, with_gaps
from copula_lib.numerics.checks import check_count

EDGE = 2.0**-53  # samples stay this far inside (0, 1), so every margin maps them to finite values
MAX_SAMPLE = 100_000_000


class Family(ABC):
    """A one-parameter bivariate copula family.

    A family states its density in *scores*, a transform of each coordinate that does not depend on
    the parameter, so that a fit pays for the transform once.
    """

    name: ClassVar[str]
    parameter_name: ClassVar[str] = "theta"
    bounds: ClassVar[tuple[float, float]]
    has_negative_dependence: ClassVar[bool] = True

    def sample(self, n: int, parameter: Any, seed: Seed = None) -> Floats:
        """(n, 2) uniforms; `parameter` is one value, or one for each row."""
        check_count("n", n, most=MAX_SAMPLE)
        self.check(parameter)
        pairs = np.random.default_rng(seed).random((n, 2)).clip(EDGE, 1 - EDGE)
        second = self._conditional_quantile(pairs[:, 0], pairs[:, 1], np.asarray(parameter, float))
        pairs[:, 1] = second.clip(EDGE, 1 - EDGE)
        return pairs

    def log_density(self, u: Any, v: Any, parameter: float) -> Floats:
        self.check(parameter)
        u, v = _in_unit_square(u, v)
        a, b = (self.scores(w.ravel().clip(1e-300, 1 - EDGE)) for w in (u, v))
        terms = np.empty(len(a))
        self.joint_terms(a, b, float(parameter), terms)
        return (terms + self.own_terms(a) + self.own_terms(b)).reshape(u.shape)[()]

    def cdf(self, u: Any, v: Any, parameter: float) -> Floats:
        self.check(parameter)
        u, v = _in_unit_square(u, v)
        first, second = (w.ravel().clip(1e-300, 1 - EDGE) for w in (u, v))
        value = self._cdf(first, second, float(parameter)).reshape(u.shape)
        return np.minimum(np.maximum(value, np.maximum(u + v - 1, 0)), np.minimum(u, v))

    def parameter(self, tau: Any) -> Any:
        """The parameter with this Kendall's tau."""
        lowest_ok = (
            np.greater(tau, -1) if self.has_negative_dependence else np.greater_equal(tau, 0)
        )
        if not np.all(lowest_ok & np.less(tau, 1)):
            allowed = "(-1, 1)" if self.has_negative_dependence else "[0, 1)"
            raise ValueError(f"tau of the {self.name} family must lie in {allowed}; got {tau}")
        return self._parameter(np.asarray(tau, float))[()]

    def nearest_parameter(self, tau: float) -> float:
        """The same, but an end of the range for a tau that the family cannot reach."""
        if tau >= 1 or tau <= (-1 if self.has_negative_dependence else 0):
            return self.bounds[int(tau >= 1)]
        return float(self._parameter(np.float64(tau)))

    def check(self, parameter: Any) -> None:
        low, high = self.bounds
        lowest_ok = np.greater if self.has_negative_dependence else np.greater_equal
        if not (lowest_ok(parameter, low) & np.less(parameter, high)).all():
            allowed = f"{'(' if self.has_negative_dependence else '['}{low:g}, {high:g})"
            raise ValueError(
                f"{self.parameter_name} of the {self.name} family must lie in {allowed}; "
                f"got {parameter}"
            )

    def rough_parameter(self, tau: float) -> float:
        """A cheap, smooth, increasing stand-in for `parameter`, along which a fit searches."""
        return self._parameter(tau)

    def own_terms(self, scores: Floats) -> Floats | float:
        """The part of the log density that involves one score and not the parameter."""
        return 0.0

    @abstractmethod
    def tau(self, parameter: Any) -> Any:
        """Kendall's tau."""

    @abstractmethod
    def scores(self, u: Floats) -> Floats: ...

    @abstractmethod
    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        """The derivative of `scores`."""

    @abstractmethod
    def joint_terms(self, a: Floats, b: Floats, parameter: float, out: Floats) -> float:
        """Write the rest of the log density at scores (a, b) to `out`, and return its sum."""

    @abstractmethod
    def _parameter(self, tau: Any) -> Any: ...

    @abstractmethod
    def _cdf(self, u: Floats, v: Floats, parameter: float) -> Floats: ...

    @abstractmethod
    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        """The v with P(V <= v | U = u) = w."""


def _in_unit_square(u: Any, v: Any) -> tuple[Floats, Floats]:
    u, v = np.broadcast_arrays(with_gaps(u), with_gaps(v))
    if not np.all((u >= 0) & (u <= 1) & (v >= 0) & (v <= 1)):
        raise ValueError("u and v must lie between 0 and 1, with no gap")
    return u, v
