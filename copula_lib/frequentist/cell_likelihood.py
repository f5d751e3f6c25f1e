"""The likelihood of two variables' cells as a function of rho."""

import numpy as np

from copula_lib.frequentist.contingency import table_likelihood
from copula_lib.frequentist.latent_cells import Cells
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.normal import interval
from copula_lib.numerics.sums import dot

_ROUNDING = 1e-11  # between the quantiles at p and 1 - p


@kernel
def first_guess(cells: Cells) -> tuple[float, int]:
    """A rough rho, and the separation: 1 or -1 if the data are possible at that rho, else 0."""
    lower, upper = cells.lower, cells.upper
    means = lower.copy()
    for level in range(len(means)):
        if lower[level] < upper[level]:
            _, at_lower, at_upper = interval(lower[level], upper[level])
            means[level] = at_lower - at_upper
    n = product = first = second = 0.0
    for cell in range(len(cells.weights)):
        a, b = np.uint64(cells.levels[0, cell]), np.uint64(cells.levels[1, cell])
        own, other, weight = means[min(a, b)], means[max(a, b)], cells.weights[cell]
        n, product = n + weight, product + weight * own * other
        first, second = first + weight * own**2, second + weight * other**2
    rising = falling = True
    for cell in range(len(cells.weights)):
        a, b = cells.levels[0, cell], cells.levels[1, cell]
        slack = -_ROUNDING if lower[a] < upper[a] and lower[b] < upper[b] else _ROUNDING
        rising &= max(lower[a], lower[b]) < min(upper[a], upper[b]) + slack
        falling &= max(lower[a], -upper[b]) < min(upper[a], -lower[b]) + slack
        if not (rising or falling):
            break
    # To first order in rho, the means' covariance is rho times the product of their variances.
    return min(max(n * product / (first * second), -0.95), 0.95), int(rising) - int(falling)


@formula
def strip_end(point: float, end: float, rho: float, per_sd: float) -> tuple[float, float]:
    """An interval's end as a standard normal deviate given the point, and its slope in rho."""
    return (end - rho * point) * per_sd, (rho * end - point) * per_sd**3


@kernel
def along_rho(cells: Cells, rho: float, masses: Floats) -> tuple[float, float, float]:
    """The log likelihood, with its slope and curvature in rho. `masses` is as for the table's."""
    value = slope = curvature = 0.0
    if cells.rectangles:
        parameters = cells.parameters.copy()
        parameters[-1] = rho
        value, gradient, curvature = table_likelihood(cells.table, parameters, False, masses)
        slope = gradient[-1]
        if cells.rectangles == len(cells.weights):
            return value, slope, curvature

    variance = (1.0 - rho) * (1.0 + rho)
    per_sd = 1.0 / np.sqrt(variance)
    points, bottoms, tops = cells.strips[0], cells.strips[1], cells.strips[2]
    values, slopes, curvatures = np.empty(len(points)), np.empty(len(points)), np.empty(len(points))
    for i in range(len(points)):
        low, low_slope = strip_end(points[i], bottoms[i], rho, per_sd)
        high, high_slope = strip_end(points[i], tops[i], rho, per_sd)
        values[i], at_low, at_high = interval(low, high)
        score = slopes[i] = at_high * high_slope - at_low * low_slope
        curvatures[i] = (
            at_high * (tops[i] * per_sd**3 - high * high_slope**2)
            - at_low * (bottoms[i] * per_sd**3 - low * low_slope**2)
            + score * (3.0 * rho / variance - score)
        )

    weights = cells.weights[cells.rectangles :]
    count, squares, products = cells.moments[0], cells.moments[1], cells.moments[2]
    distance = (squares - 2.0 * rho * products) / variance
    score = (count * rho + products - rho * distance) / variance
    bend = count - distance + 2.0 * rho * (score + (products - rho * distance) / variance)
    return (
        value + dot(values, weights) - 0.5 * (count * np.log(variance) + distance),
        slope + dot(slopes, weights) + score,
        curvature + dot(curvatures, weights) + bend / variance,
    )
