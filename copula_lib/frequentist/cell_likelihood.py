"""The likelihood of two variables' cells as a function of rho."""

from typing import NamedTuple

import numpy as np

from copula_lib.frequentist.contingency import cut_at, table_likelihood
from copula_lib.frequentist.latent_cells import Cells
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel, step, template
from copula_lib.numerics.normal import interval
from copula_lib.numerics.sums import dot

_ROUNDING = 1e-11  # between the quantiles at p and 1 - p
_STRONGEST_GUESS = 0.95  # a first-order guess can pass 1


class Evaluation(NamedTuple):
    """What `along_rho` finds for each cell, from which the influence values follow."""

    masses: Floats  # of the table's occupied cells
    # (5, strips): the log probability; the densities at the two ends, over the probability; and
    # the log's slope and curvature in rho
    strips: Floats


@kernel
def room_to_evaluate(cells: Cells) -> Evaluation:
    return Evaluation(np.empty(cells.table.shape), np.empty((5, cells.strips.shape[1])))


@step
def separation(cells: Cells) -> int:
    """1 or -1 if the data are possible at that rho, and else 0."""
    lower, upper, rising, falling = cells.lower, cells.upper, True, True
    for cell in range(len(cells.weights)):
        a, b = cells.levels[0, cell], cells.levels[1, cell]
        slack = -_ROUNDING if lower[a] < upper[a] and lower[b] < upper[b] else _ROUNDING
        rising &= max(lower[a], lower[b]) < min(upper[a], upper[b]) + slack
        falling &= max(lower[a], -upper[b]) < min(upper[a], -lower[b]) + slack
        if not (rising or falling):
            break
    return int(rising) - int(falling)


@step
def first_guess(cells: Cells, means: Floats) -> float:
    """A rough rho. `means` is room for the mean of each row and column of the table."""
    rows, columns = cells.table.shape
    for k in range(rows + columns):
        offset, size, index = (0, rows, k) if k < rows else (rows - 1, columns, k - rows)
        _, at_lower, at_upper = interval(
            cut_at(cells.parameters, offset, size, index),
            cut_at(cells.parameters, offset, size, index + 1),
        )
        means[k] = at_lower - at_upper
    lower, upper, block = cells.lower, cells.upper, cells.block
    n = product = first = second = 0.0
    for cell in range(len(cells.weights)):
        a, b = np.uint64(cells.levels[0, cell]), np.uint64(cells.levels[1, cell])
        a, b, weight = min(a, b), max(a, b), cells.weights[cell]
        own = lower[a] if lower[a] == upper[a] else means[np.uint64(block[a])]
        other = lower[b] if lower[b] == upper[b] else means[np.uint64(rows + block[b])]
        n, product = n + weight, product + weight * own * other
        first, second = first + weight * own**2, second + weight * other**2
    # To first order in rho, the means' covariance is rho times the product of their variances.
    return min(max(n * product / (first * second), -_STRONGEST_GUESS), _STRONGEST_GUESS)


@formula
def strip_end(point: float, end: float, rho: float, per_sd: float) -> tuple[float, float]:
    """An interval's end as a standard normal deviate given the point, and its slope in rho."""
    return (end - rho * point) * per_sd, (rho * end - point) * per_sd**3


@step
def _of_strips(cells: Cells, rho: float, found: Floats) -> tuple[float, float, float]:
    """The strips' part of `along_rho`. `found` is `Evaluation.strips`."""
    variance = (1.0 - rho) * (1.0 + rho)
    per_sd = 1.0 / np.sqrt(variance)
    points, bottoms, tops = cells.strips[0], cells.strips[1], cells.strips[2]
    values, at_lows, at_highs, slopes, curvatures = found[0], found[1], found[2], found[3], found[4]
    for i in range(len(points)):
        values[i], at_lows[i], at_highs[i] = interval(
            strip_end(points[i], bottoms[i], rho, per_sd)[0],
            strip_end(points[i], tops[i], rho, per_sd)[0],
        )
    for i in range(len(points)):
        low, low_slope = strip_end(points[i], bottoms[i], rho, per_sd)
        high, high_slope = strip_end(points[i], tops[i], rho, per_sd)
        score = at_highs[i] * high_slope - at_lows[i] * low_slope
        curvatures[i] = (
            at_highs[i] * (tops[i] * per_sd**3 - high * high_slope**2)
            - at_lows[i] * (bottoms[i] * per_sd**3 - low * low_slope**2)
            + score * (3.0 * rho / variance - score)
        )
        slopes[i] = score
    weights = cells.weights[cells.rectangles :]
    return dot(values, weights), dot(slopes, weights), dot(curvatures, weights)


@step
def _of_points(moments: Floats, rho: float) -> tuple[float, float, float]:
    """The points' part of `along_rho`."""
    variance = (1.0 - rho) * (1.0 + rho)
    count, squares, products = moments[0], moments[1], moments[2]
    distance = (squares - 2.0 * rho * products) / variance
    score = (count * rho + products - rho * distance) / variance
    bend = count - distance + 2.0 * rho * (score + (products - rho * distance) / variance)
    return -0.5 * (count * np.log(variance) + distance), score, bend / variance


@template
def along_rho(cells: Cells, rho: float, found: Evaluation) -> tuple[float, float, float]:
    """The log likelihood, with its slope and curvature in rho."""
    value = slope = curvature = 0.0
    if cells.rectangles:
        parameters = cells.parameters.copy()
        parameters[-1] = rho
        value, gradient, curvature = table_likelihood(cells.table, parameters, False, found.masses)
        slope = gradient[-1]
    if cells.rectangles < len(cells.weights):
        strips, points = _of_strips(cells, rho, found.strips), _of_points(cells.moments, rho)
        value += strips[0] + points[0]
        slope += strips[1] + points[1]
        curvature += strips[2] + points[2]
    return value, slope, curvature
