"""The standard normal distribution as formulas that vectorise, accurate far into the tails."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, log, polynomial
from copula_lib.numerics.jit import formula

PEAK = 1 / math.sqrt(2 * math.pi)  # the density at zero
# Stands for an open end of an interval: unlike infinity, it gives 0 when multiplied by 0.
UNBOUNDED = 1e30
_FOLD = 5.0  # the x that `_folded_tail` maps to the middle of [-1, 1]


def _folded_tail(t: Floats) -> Floats:
    """(x + 5) exp(x^2 / 2) P(Z > x) against t = (x - 5) / (x + 5): smooth on all of [-1, 1]."""
    x = _FOLD * (1 + t) / (1 - t)
    return (x + _FOLD) * erfcx(x / math.sqrt(2)) / 2


_tail_series = polynomial(Chebyshev.interpolate(_folded_tail, 21).convert(kind=Polynomial).coef)

# The rational approximations of Wichura (1988), algorithm AS 241.
# fmt: off
_centre_top = polynomial((
    3.3871328727963665, 133.14166789178438, 1971.5909503065513, 13731.69376550946,
    45921.95393154987, 67265.7709270087, 33430.57558358813, 2509.0809287301227,
))
_centre_bottom = polynomial((
    1.0, 42.31333070160091, 687.1870074920579, 5394.196021424751,
    21213.794301586597, 39307.89580009271, 28729.085735721943, 5226.495278852854,
))
_near_top = polynomial((
    1.4234371107496835, 4.630337846156546, 5.769497221460691, 3.6478483247632045,
    1.2704582524523684, 0.2417807251774506, 0.022723844989269184, 0.0007745450142783414,
))
_near_bottom = polynomial((
    1.0, 2.053191626637759, 1.6763848301838038, 0.6897673349851,
    0.14810397642748008, 0.015198666563616457, 0.0005475938084995345, 1.0507500716444169e-09,
))
_far_top = polynomial((
    6.657904643501103, 5.463784911164114, 1.7848265399172913, 0.29656057182850487,
    0.026532189526576124, 0.0012426609473880784, 2.7115555687434876e-05, 2.0103343992922881e-07,
))
_far_bottom = polynomial((
    1.0, 0.599832206555888, 0.1369298809227358, 0.014875361290850615,
    0.0007868691311456133, 1.8463183175100548e-05, 1.421511758316446e-07, 2.0442631033899397e-15,
))
# fmt: on


@formula
def scaled_tail(x: float) -> float:
    """exp(x^2 / 2) P(Z > x), for finite x >= 0."""
    reciprocal = 1.0 / (x + _FOLD)
    return reciprocal * _tail_series((x - _FOLD) * reciprocal)


@formula
def density(x: float) -> float:
    return PEAK * exp(-0.5 * x * x)


@formula
def cdf(x: float) -> float:
    """For finite x; the relative error is small in the lower tail."""
    tail = exp(-0.5 * x * x) * scaled_tail(abs(x))
    return tail if x < 0.0 else 1.0 - tail


@formula
def quantile(p: float) -> float:
    """The inverse of `cdf`, for 0 < p < 1. Its thresholds and shifts are those of AS 241."""
    offset = p - 0.5
    square = 0.180625 - offset * offset
    depth = np.sqrt(-log(p if offset < 0.0 else 1.0 - p))
    top = _near_top(depth - 1.6) if depth <= 5.0 else _far_top(depth - 5.0)
    bottom = _near_bottom(depth - 1.6) if depth <= 5.0 else _far_bottom(depth - 5.0)
    top = -top if offset < 0.0 else top
    top = offset * _centre_top(square) if square >= 0.0 else top
    bottom = _centre_bottom(square) if square >= 0.0 else bottom
    return top / bottom


@formula
def interval(lower: float, upper: float) -> tuple[float, float, float]:
    """log P, density(lower) / P and density(upper) / P, where P = P(lower < Z < upper).

    All three are scaled by the density at the end nearest zero, so nothing underflows.
    """
    mirrored = lower + upper < 0.0
    near = -upper if mirrored else lower
    far = -lower if mirrored else upper
    shift = 0.5 * near * near if near > 0.0 else 0.0
    near_height = 1.0 if near > 0.0 else exp(-0.5 * near * near)
    far_height = exp(shift - 0.5 * far * far)
    near_tail = near_height * scaled_tail(abs(near))
    mass = (near_tail if near > 0.0 else 1.0 - near_tail) - far_height * scaled_tail(abs(far))
    at_near, at_far = near_height * (PEAK / mass), far_height * (PEAK / mass)
    return log(mass) - shift, at_far if mirrored else at_near, at_near if mirrored else at_far


@formula
def above(x: float) -> tuple[float, float]:
    """log P and density(x) / P for P = P(Z > x): `interval` with one open end, at half the cost."""
    height = 1.0 if x > 0.0 else exp(-0.5 * x * x)
    tail = height * scaled_tail(abs(x))
    mass = tail if x > 0.0 else 1.0 - tail
    return log(mass) - (0.5 * x * x if x > 0.0 else 0.0), height * (PEAK / mass)
