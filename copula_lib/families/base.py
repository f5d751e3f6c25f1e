"""The vocabulary that every family shares."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from copula_lib.families.rank_fit import Ranked, RankFit, fit_ranks
from copula_lib.numerics.arrays import Floats, Seed, with_gaps
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.numerics.quadrature import gauss_legendre

EDGE = 2.0**-53  # samples stay this far inside (0, 1), so every margin maps them to finite values
INSIDE = (1e-300, 1 - EDGE)  # the range that u is held to, since scores are infinite at 0 and 1
MAX_SAMPLE = 100_000_000
# Whether each rotation, in degrees anticlockwise, reflects u and v.
FLIPS = {0: (False, False), 90: (True, False), 180: (True, True), 270: (False, True)}


def sign_of(rotation: int) -> int:
    return -1 if rotation % 180 else 1


class Family(ABC):
    """A bivariate copula family, with one parameter for its strength.

    A subclass describes the unrotated copula, which is symmetric in u and v; the public methods
    rotate it. It states its formulas in *scores*, a transform of each coordinate that does not
    depend on the parameter, so that a fit pays for the transform once. A second parameter, the
    family's *shape*, is fixed in an instance.
    """

    name: ClassVar[str]
    parameter_name: ClassVar[str] = "theta"
    shape_name: ClassVar[str | None] = None
    bounds: ClassVar[tuple[float, float]]
    has_negative_dependence: ClassVar[bool] = True  # before any rotation
    regular_above: ClassVar[float] = -np.inf  # the parameter below which likelihoods mislead
    rotations: ClassVar[tuple[int, ...]] = tuple(FLIPS)
    rotation = 0

    @property
    def sign(self) -> int:
        """-1 if the rotation reverses the dependence."""
        return sign_of(self.rotation)

    @property
    def label(self) -> str:
        return f"{self.name} (rotation {self.rotation})" if self.rotation else self.name

    def sample(self, n: int, parameter: Any, seed: Seed = None) -> Floats:
        """Draw pairs of uniforms.

        Parameters
        ----------
        n : int
        parameter : float or array
            One value, or one for each row.
        seed : int or Generator, optional

        Returns
        -------
        ndarray
            Of shape (n, 2).

        Examples
        --------
        >>> import copula_lib as cl
        >>> cl.family("frank").sample(3, 5.0, seed=1).shape
        (3, 2)
        """
        check_count("n", n, most=MAX_SAMPLE)
        self.check(parameter)
        pairs = np.random.default_rng(seed).random((n, 2)).clip(EDGE, 1 - EDGE)
        second = self._conditional_quantile(pairs[:, 0], pairs[:, 1], np.asarray(parameter, float))
        pairs[:, 1] = second.clip(EDGE, 1 - EDGE)
        return np.where(FLIPS[self.rotation], 1 - pairs, pairs) if self.rotation else pairs

    def log_density(self, u: Any, v: Any, parameter: float) -> Floats:
        """The log of the copula's density.

        Parameters
        ----------
        u, v : float or array
            Between 0 and 1.
        parameter : float

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import copula_lib as cl
        >>> round(float(np.exp(cl.family("clayton").log_density(0.5, 0.5, 1.0))), 4)
        1.1852
        """
        u, v = _in_unit_square(u, v)
        a, b = map(self.scores, self._unrotated(u, v))
        terms = self.joint_terms(a, b, self._one(parameter))[0]
        return (terms + self.own_terms(a) + self.own_terms(b)).reshape(u.shape)[()]

    def cdf(self, u: Any, v: Any, parameter: float) -> Floats:
        """The copula itself, P(U <= u, V <= v).

        Parameters
        ----------
        u, v : float or array
            Between 0 and 1.
        parameter : float

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import copula_lib as cl
        >>> round(float(cl.family("clayton").cdf(0.5, 0.5, 1.0)), 4)
        0.3333
        """
        u, v = _in_unit_square(u, v)
        a, b = map(self.scores, self._unrotated(u, v))
        value = self.cdfs(a, b, self._one(parameter)).reshape(u.shape)
        if self.rotation:
            value = {90: v - value, 180: u + v - 1 + value, 270: u - value}[self.rotation]
        return np.minimum(np.maximum(value, np.maximum(u + v - 1, 0)), np.minimum(u, v))

    def conditional_cdf(self, u: Any, v: Any, parameter: float, given: str = "u") -> Floats:
        """The h-function: P(V <= v | U = u), or P(U <= u | V = v).

        Parameters
        ----------
        u, v : float or array
        parameter : float
        given : {"u", "v"}
            The variable that is held fixed.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import copula_lib as cl
        >>> round(float(cl.family("clayton").conditional_cdf(0.5, 0.5, 1.0)), 4)
        0.4444
        """
        held, free, flipped, shape = self._conditioned(u, v, given)
        logs = self.log_conditionals(self.scores(held), self.scores(free), self._one(parameter))
        return (-np.expm1(logs) if flipped else np.exp(logs)).reshape(shape)[()]

    def conditional_quantile(self, u: Any, v: Any, parameter: float, given: str = "u") -> Floats:
        """The inverse of `conditional_cdf` in the variable that is not given.

        Parameters
        ----------
        u, v : float or array
            The one that is not given is a probability.
        parameter : float
        given : {"u", "v"}

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import copula_lib as cl
        >>> round(float(cl.family("clayton").conditional_quantile(0.5, 4 / 9, 1.0)), 4)
        0.5
        """
        held, share, flipped, shape = self._conditioned(u, v, given)
        value = self._conditional_quantile(held, share, self._one(parameter)).clip(0, 1)
        return (1 - value if flipped else value).reshape(shape)[()]

    def tau(self, parameter: Any) -> Any:
        """Kendall's tau.

        Parameters
        ----------
        parameter : float or array

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import copula_lib as cl
        >>> float(cl.family("clayton").tau(2.0))
        0.5
        """
        return self.sign * self._tau(parameter)

    def spearman(self, parameter: float, nodes: int = 100) -> float:
        """Spearman's rho: 12 times the integral of C - u v, by symmetry over the triangle v < u.

        Parameters
        ----------
        parameter : float
        nodes : int
            Of the quadrature, along each side.

        Returns
        -------
        float

        Examples
        --------
        >>> import copula_lib as cl
        >>> round(cl.family("normal").spearman(0.5), 4)
        0.4826
        """
        points, weights = gauss_legendre(nodes)
        u, v = np.repeat(points, nodes), np.outer(points, points).ravel()
        excess = self.cdfs(self.scores(u), self.scores(v), self._one(parameter))[0] - u * v
        return self.sign * float(24 * (weights * points) @ excess.reshape(nodes, nodes) @ weights)

    def tail_dependence(self, parameter: Any) -> tuple[Any, Any]:
        """The limits of P(V < t | U < t) as t falls to 0, and of P(V > t | U > t) as it rises to 1.

        Parameters
        ----------
        parameter : float or array

        Returns
        -------
        (lower, upper)
            A rotation by 90 or 270 degrees moves the tails to the other corners, so both are 0.

        Examples
        --------
        >>> import copula_lib as cl
        >>> [float(each) for each in cl.family("clayton", rotation=180).tail_dependence(1.0)]
        [0.0, 0.5]
        """
        self.check(parameter)
        parameter = np.asarray(parameter, float)
        tails = self._tails(parameter) if self.sign > 0 else (0.0, 0.0)
        lower, upper = (each + np.zeros(parameter.shape) for each in tails)
        return (upper, lower) if self.rotation else (lower, upper)

    def parameter(self, tau: Any) -> Any:
        """The parameter with this Kendall's tau.

        Parameters
        ----------
        tau : float or array
            One that the family cannot reach is an error.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import copula_lib as cl
        >>> float(cl.family("gumbel").parameter(0.5))
        2.0
        """
        unrotated = self.sign * np.asarray(tau, float)
        least = self._least_tau()
        lowest_ok = unrotated > least if self.has_negative_dependence else unrotated >= least
        if not np.all(lowest_ok & (unrotated < 1)):
            allowed = f"[{least:g}, 1)" if self.sign > 0 else f"(-1, {0 - least:g}]"
            allowed = "(-1, 1)" if self.has_negative_dependence else allowed
            hint = "; a rotation by 90 changes its sign" * (not self.has_negative_dependence)
            raise ValueError(
                f"tau of the {self.label} family must lie in {allowed}; got {tau}{hint}"
            )
        return np.maximum(self._parameter(unrotated), self.bounds[0])[()]

    def nearest_parameter(self, tau: float) -> float:
        """The same, but an end of the range for a tau that the family cannot reach."""
        tau *= self.sign
        if tau >= 1 or tau <= self._least_tau():
            return self.bounds[int(tau >= 1)]
        return float(self._parameter(np.float64(tau)))

    def check(self, parameter: Any) -> None:
        """Refuse a parameter outside the family's range."""
        low, high = self.bounds
        lowest_ok = np.greater if self.has_negative_dependence else np.greater_equal
        if not (lowest_ok(parameter, low) & np.less(parameter, high)).all():
            allowed = f"{'(' if self.has_negative_dependence else '['}{low:g}, {high:g})"
            raise ValueError(
                f"{self.parameter_name} of the {self.name} family must lie in {allowed}; "
                f"got {parameter}"
            )

    def _one(self, parameter: float) -> Floats:
        self.check(parameter)
        if np.ndim(parameter):
            raise ValueError(f"{self.parameter_name} must be one number here; got {parameter}")
        return np.array([float(parameter)])

    def _least_tau(self) -> float:
        return -1.0 if self.has_negative_dependence else 0.0

    def _unrotated(self, u: Floats, v: Floats) -> list[Floats]:
        pairs = zip((u.ravel(), v.ravel()), FLIPS[self.rotation], strict=True)
        return [(1 - each if flip else each).clip(*INSIDE) for each, flip in pairs]

    def _conditioned(self, u: Any, v: Any, given: str) -> tuple[Floats, Floats, bool, Any]:
        """The given coordinate and the other, unrotated; whether that is reflected; their shape."""
        check_choice("given", given, ("u", "v"))
        u, v = _in_unit_square(u, v)
        both, free = self._unrotated(u, v), int(given == "u")
        return both[1 - free], both[free], FLIPS[self.rotation][free], u.shape

    # What follows describes the unrotated copula, and is what a family's file fills in.

    @classmethod
    def with_shape(cls, position: float) -> Self:
        """The member at a position in (0, 1), over which a fit's prior on the shape is uniform."""
        return cls()

    def shape(self, parameter: float) -> float:
        """The value of the second parameter."""
        return np.nan

    def rough_parameter(self, tau: Any) -> Any:
        """A cheap, smooth, increasing stand-in for `parameter`, along which a fit searches."""
        return self._parameter(tau)

    def _parameter(self, tau: Any) -> Any:
        """A family gives this in closed form, or else a `rough_parameter` within a few percent."""
        guess = tau
        for _ in range(16):  # each correction gains over a digit
            guess = guess + tau - self._tau(self.rough_parameter(guess))
        return np.asarray(self.rough_parameter(guess))

    def fit_ranks(self, x: Ranked, y: Ranked, start: float, low: float) -> RankFit:
        """A family whose density is cheap puts a `compiled_fit` here, which halves the time."""
        return fit_ranks(self.joint_terms, self.rough_parameter, x, y, start, low)

    def own_terms(self, scores: Floats) -> Floats | float:
        """The part of the log density that involves one score and not the parameter."""
        return 0.0

    def _tails(self, parameter: Floats) -> tuple[Any, Any]:
        return 0.0, 0.0

    @abstractmethod
    def _tau(self, parameter: Any) -> Any: ...

    @abstractmethod
    def scores(self, u: Floats) -> Floats: ...

    @abstractmethod
    def score_slopes(self, u: Floats, scores: Floats) -> Floats:
        """The derivative of `scores`."""

    @abstractmethod
    def joint_terms(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        """The rest of the log density at scores (a, b), with a row for each parameter."""

    @abstractmethod
    def log_conditionals(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        """Likewise log P(V <= v | U = u), with a small relative error even next to zero."""

    @abstractmethod
    def cdfs(self, a: Floats, b: Floats, parameters: Floats) -> Floats:
        """Likewise the CDF."""

    @abstractmethod
    def _conditional_quantile(self, u: Floats, w: Floats, parameter: Floats) -> Floats:
        """The v with P(V <= v | U = u) = w."""


def _in_unit_square(u: Any, v: Any) -> tuple[Floats, Floats]:
    u, v = np.broadcast_arrays(with_gaps(u), with_gaps(v))
    if not np.all((u >= 0) & (u <= 1) & (v >= 0) & (v <= 1)):
        raise ValueError("u and v must lie between 0 and 1, with no gap")
    return u, v
