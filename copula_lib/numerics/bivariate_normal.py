"""The standard bivariate normal distribution, by Owen's (1956) T function; error near 1e-15."""

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, log
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.normal import cdf, density, scaled_tail
from copula_lib.numerics.quadrature import gauss_legendre, tanh_sinh
from copula_lib.numerics.sums import dot

_NODES, _WEIGHTS = gauss_legendre(16)  # for Owen's T
_FINE_NODES, _FINE_WEIGHTS = tanh_sinh(256)  # for a tiny rectangle, whose mass lies at one edge
_NEGLIGIBLE = 9.0  # the normal tail past this is below double precision
_MOST_TERMS = 256  # of the tetrachoric series, which reaches |rho| = 0.87
_LOG_PRECISION = -34.0  # once rho^n is this small, the rest of the series is below 1e-16
_STEPS_FOR_A_CDF = 100  # steps of the series' recurrence that take as long as `bivariate_cdf`
_ORDERS = np.arange(1.0, _MOST_TERMS + 1)
_RECIPROCALS, _OF_LAST, _OF_EARLIER = 1 / _ORDERS, _ORDERS**-0.5, np.sqrt(1 - 1 / _ORDERS)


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


@kernel
def grid_cdf(cuts: Floats, split: int, rho: float) -> Floats:
    """`bivariate_cdf` for each h in `cuts[:split]` by each k in `cuts[split:]`, all finite.

    The tetrachoric series adds to the margins' product the sum of rho^(n + 1) f_n(h) f_n(k) /
    (n + 1), where f_n is the density times the n-th orthonormal Hermite polynomial. A whole row
    or column shares its f_n, so an entry costs one dot product.
    """
    size = len(cuts)
    grid = np.empty((split, size - split))
    terms = 4 * int(min(_LOG_PRECISION / log(abs(rho) + 1e-300), 2.0 * _MOST_TERMS) / 4 + 1)
    if terms > _MOST_TERMS or terms * size > _STEPS_FOR_A_CDF * grid.size:
        for i in range(split):
            for j in range(size - split):
                grid[i, j] = bivariate_cdf(cuts[i], cuts[split + j], rho)
        return grid
    series, margins = np.empty((size + 1, terms)), np.empty(size)
    for i in range(size):
        margins[i], series[i, 0] = cdf(cuts[i]), density(cuts[i])
        series[i, 1] = cuts[i] * series[i, 0]
    for n in range(1, terms - 1):
        here, before, after = np.uint64(n), np.uint64(n - 1), np.uint64(n + 1)
        of_last, of_earlier = _OF_LAST[here], _OF_EARLIER[here]
        for i in range(size):
            series[i, after] = of_last * cuts[i] * series[i, here] - of_earlier * series[i, before]
    power = 1.0
    for n in range(terms):  # the spare last row takes the coefficients
        power *= rho
        series[size, n] = power * _RECIPROCALS[n]
    for i in range(split):
        for n in range(terms):
            series[i, n] *= series[size, n]
    _add_up(series, margins, grid)
    return grid


@step
def _add_up(series: Floats, margins: Floats, grid: Floats) -> None:
    split = len(grid)
    for i in range(split):
        for j in range(grid.shape[1]):
            grid[i, j] = margins[i] * margins[split + j] + dot(series[i], series[split + j])


@formula
def bivariate_density(h: float, k: float, rho: float) -> float:
    per_variance = 1.0 / ((1.0 - rho) * (1.0 + rho))
    distance = k * k + (h - rho * k) ** 2 * per_variance
    return exp(-0.5 * distance) * (np.sqrt(per_variance) / (2.0 * np.pi))


@formula
def strip_between(
    x: float, bottom: float, top: float, rho: float, at_bottom: float, at_top: float
) -> float:
    """`strip_density` from the bivariate densities at the strip's ends, which scale its tails."""
    sd = np.sqrt((1.0 - rho) * (1.0 + rho))
    low, high = (bottom - rho * x) * (1.0 / sd), (top - rho * x) * (1.0 / sd)
    from_low = at_bottom * scaled_tail(abs(low)) * (-1.0 if low < 0.0 else 1.0)
    from_high = at_top * scaled_tail(abs(high)) * (-1.0 if high < 0.0 else 1.0)
    whole = density(x) if (low < 0.0) & (high >= 0.0) else 0.0
    return whole + (from_low - from_high) * (sd * np.sqrt(2.0 * np.pi))


@formula
def strip_density(x: float, bottom: float, top: float, rho: float) -> float:
    """The density of X at x, times P(bottom < Y < top | X = x)."""
    at_bottom, at_top = bivariate_density(x, bottom, rho), bivariate_density(x, top, rho)
    return strip_between(x, bottom, top, rho, at_bottom, at_top)


@kernel
def tiny_rectangle(left: float, right: float, bottom: float, top: float, rho: float) -> float:
    """A rectangle's probability where a difference of four CDFs would cancel to noise."""
    left = left if left > -_NEGLIGIBLE else -_NEGLIGIBLE
    width = (right if right < _NEGLIGIBLE else _NEGLIGIBLE) - left
    heights = np.empty(len(_FINE_NODES))
    for k in range(len(heights)):
        heights[k] = strip_density(left + width * _FINE_NODES[k], bottom, top, rho)
    return width * dot(heights, _FINE_WEIGHTS)
