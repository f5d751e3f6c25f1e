"""The standard bivariate normal distribution, by Owen's (1956) T function; error near 1e-15."""

import numpy as np

from copula_lib.numerics.elementary import exp
from copula_lib.numerics.jit import step
from copula_lib.numerics.normal import cdf, density, interval
from copula_lib.numerics.quadrature import gauss_legendre, tanh_sinh

_NODES, _WEIGHTS = gauss_legendre(16)
_FINE_NODES, _FINE_WEIGHTS = tanh_sinh(256)
_NEGLIGIBLE = 9.0  # the normal tail past this is below double precision


@step
def _owen_t(h: float, a: float) -> float:
    """The integral of exp(-h^2 (1 + x^2) / 2) / (2 pi (1 + x^2)) from 0 to a."""
    height, reach = abs(h), abs(a)
    base, sign = 0.0, 1.0
    if reach > 1.0:
        own, other = cdf(-height), cdf(-height * reach)
        base, sign = 0.5 * (own + other) - own * other, -1.0
        height, reach = height * reach, 1.0 / reach
    total = 0.0
    for k in range(len(_NODES)):
        spread = 1.0 + (reach * _NODES[k]) ** 2
        total += _WEIGHTS[k] * exp(-0.5 * height * height * spread) / spread
    value = base + sign * reach * total / (2.0 * np.pi)
    return value if a > 0.0 else -value


@step
def bivariate_cdf(h: float, k: float, rho: float) -> float:
    """P(X < h, Y < k), for |rho| < 1."""
    if h < -_NEGLIGIBLE or k < -_NEGLIGIBLE:
        return 0.0
    if h > _NEGLIGIBLE or k > _NEGLIGIBLE:
        return cdf(h if h < k else k)
    h, k = h if h else 1e-100, k if k else 1e-100  # the formula is continuous through zero
    sd = np.sqrt((1.0 - rho) * (1.0 + rho))
    wedges = _owen_t(h, (k - rho * h) / (h * sd)) + _owen_t(k, (h - rho * k) / (k * sd))
    return 0.5 * (cdf(h) + cdf(k)) - wedges - (0.5 if h * k < 0.0 else 0.0)


@step
def strip_density(x: float, bottom: float, top: float, rho: float) -> float:
    """The density of X at x, times P(bottom < Y < top | X = x)."""
    sd = np.sqrt((1.0 - rho) * (1.0 + rho))
    return density(x) * exp(interval((bottom - rho * x) / sd, (top - rho * x) / sd)[0])


@step
def tiny_rectangle(left: float, right: float, bottom: float, top: float, rho: float) -> float:
    """A rectangle's probability where a difference of four CDFs would cancel to noise."""
    left = left if left > -_NEGLIGIBLE else -_NEGLIGIBLE
    width = (right if right < _NEGLIGIBLE else _NEGLIGIBLE) - left
    total = 0.0
    for k in range(len(_FINE_NODES)):
        total += _FINE_WEIGHTS[k] * strip_density(left + width * _FINE_NODES[k], bottom, top, rho)
    return width * total
