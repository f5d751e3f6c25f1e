"""Copulas that no estimator here knows, to draw samples from. Each has one knob in (0, 1)."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from copula_lib.families.gumbel import Gumbel
from copula_lib.families.normal import Normal
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.optimise import bisect

_CUTS = np.linspace(0, 1, 201)  # Kendall's tau on this grid is right to 1e-3
_TAWN_SHARE = 0.75  # of u's exponent that is tied to v; also the greatest tau
_WEAK_SHARE = 0.3  # of the mixture's rows, which have a third of the others' rho
_LARGEST_KNOB = 0.99  # at 1, the formulas divide by zero


def _plackett_cdf(u: Floats, v: Floats, knob: float) -> Floats:
    """The odds ratio of every 2 x 2 table is (1 - knob)^-3."""
    odds = (1 - knob) ** -3
    total = 1 + (odds - 1) * (u + v)
    return 2 * odds * u * v / (total + np.sqrt(total**2 - 4 * odds * (odds - 1) * u * v))


def _plackett(n: int, knob: float, rng: np.random.Generator) -> Floats:
    """Inverts the h-function, which is a quadratic equation."""
    odds, (u, w) = (1 - knob) ** -3, rng.random((2, n))
    spread = w * (1 - w)
    centre = 2 * spread * (u * odds**2 + 1 - u) + odds * (1 - 2 * spread)
    root = np.sqrt(odds * (odds + 4 * spread * u * (1 - u) * (1 - odds) ** 2))
    return np.column_stack(
        [u, (centre - (1 - 2 * w) * root) / (2 * (odds + spread * (odds - 1) ** 2))]
    )


def _tawn_cdf(u: Floats, v: Floats, knob: float) -> Floats:
    """Gumbel's, made asymmetric in u and v."""
    return u ** (1 - _TAWN_SHARE) * Gumbel().cdf(u**_TAWN_SHARE, v, 1 / (1 - knob))


def _tawn(n: int, knob: float, rng: np.random.Generator) -> Floats:
    u, v = Gumbel().sample(n, 1 / (1 - knob), rng).T
    return np.column_stack(
        [np.maximum(u ** (1 / _TAWN_SHARE), rng.random(n) ** (1 / (1 - _TAWN_SHARE))), v]
    )


def _mixture_cdf(u: Floats, v: Floats, knob: float) -> Floats:
    return _WEAK_SHARE * Normal().cdf(u, v, knob / 3) + (1 - _WEAK_SHARE) * Normal().cdf(u, v, knob)


def _mixture(n: int, knob: float, rng: np.random.Generator) -> Floats:
    return Normal().sample(n, np.where(rng.random(n) < _WEAK_SHARE, knob / 3, knob), rng)


class Outside(NamedTuple):
    cdf: Callable[[Floats, Floats, float], Floats]
    draw: Callable[[int, float, np.random.Generator], Floats]

    def tau(self, knob: float) -> float:
        """4 E[C] - 1, with each cell of the grid at the mean of its corners."""
        grid = self.cdf(_CUTS[:, None], _CUTS, knob)
        means = (grid[1:, 1:] + grid[1:, :-1] + grid[:-1, 1:] + grid[:-1, :-1]) / 4
        return 4 * float((means * np.diff(np.diff(grid), axis=0)).sum()) - 1

    def sample(self, n: int, tau: float, rng: np.random.Generator) -> Floats:
        """A negative tau reflects v."""
        pairs = self.draw(n, _knob(self, abs(tau)), rng)
        return np.where([False, tau < 0], 1 - pairs, pairs)


@cache
def _knob(copula: Outside, tau: float) -> float:
    """The knob that gives this tau."""
    if not tau < (most := copula.tau(_LARGEST_KNOB)):
        raise ValueError(f"the size of tau must be under {most:.2f} for this family; got {tau}")
    return bisect(lambda knob: copula.tau(knob) < tau, 0.0, _LARGEST_KNOB)


OUTSIDE = {
    "plackett": Outside(_plackett_cdf, _plackett),
    "tawn": Outside(_tawn_cdf, _tawn),
    "mixture": Outside(_mixture_cdf, _mixture),
}
