"""The derivatives of a cell's log probability: for one cell, and for a whole table."""

import numpy as np

from copula_lib.frequentist.cell_likelihood import strip_end
from copula_lib.frequentist.contingency import sides, table_likelihood
from copula_lib.frequentist.latent_cells import Cells
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.bivariate_normal import bivariate_density, strip_between, strip_density
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.sums import dot

# A cell's score for rho, and its derivatives in the lower and upper ends of each of its two levels.
Score = tuple[float, float, float, float, float]


@formula
def _corner(h: float, k: float, rho: float) -> tuple[float, float, float]:
    """The bivariate density, and its derivatives in h and in k."""
    height = bivariate_density(h, k, rho)
    scaled = height * (1.0 / ((1.0 - rho) * (1.0 + rho)))
    return height, scaled * (rho * k - h), scaled * (rho * h - k)


@formula
def score_of_rectangle(
    left: float, right: float, bottom: float, top: float, rho: float, mass: float
) -> Score:
    lb, lt = _corner(left, bottom, rho), _corner(left, top, rho)
    rb, rt = _corner(right, bottom, rho), _corner(right, top, rho)
    per_mass = 1.0 / mass
    score = (rt[0] - lt[0] - rb[0] + lb[0]) * per_mass
    return (
        score,
        (lb[1] - lt[1] + score * strip_between(left, bottom, top, rho, lb[0], lt[0])) * per_mass,
        (rt[1] - rb[1] - score * strip_between(right, bottom, top, rho, rb[0], rt[0])) * per_mass,
        (lb[2] - rb[2] + score * strip_between(bottom, left, right, rho, lb[0], rb[0])) * per_mass,
        (rt[2] - lt[2] - score * strip_between(top, left, right, rho, lt[0], rt[0])) * per_mass,
    )


@formula
def score_of_strip(
    point: float, bottom: float, top: float, rho: float, at_low: float, at_high: float
) -> Score:
    """The last two are as in `Evaluation`. A point's two ends share the derivative in it."""
    per_sd = 1.0 / np.sqrt((1.0 - rho) * (1.0 + rho))
    low, low_slope = strip_end(point, bottom, rho, per_sd)
    high, high_slope = strip_end(point, top, rho, per_sd)
    score = at_high * high_slope - at_low * low_slope
    by_low = at_low * per_sd * (low * low_slope + score)
    by_high = at_high * per_sd * (high * high_slope + score)
    by_point = 0.5 * (rho * (by_high - by_low) - (at_high - at_low) * per_sd**3)
    shift = rho * per_sd**3
    return score, by_point, by_point, by_low - at_low * shift, at_high * shift - by_high


@formula
def score_of_point(a: float, b: float, rho: float) -> Score:
    variance = (1.0 - rho) * (1.0 + rho)
    scale = 1.0 / variance**2
    score = (rho * variance + (1.0 + rho * rho) * a * b - rho * (a * a + b * b)) * scale
    by_a = (0.5 * (1.0 + rho * rho) * b - rho * a) * scale
    by_b = (0.5 * (1.0 + rho * rho) * a - rho * b) * scale
    return score, by_a, by_a, by_b, by_b


@kernel
def table_derivatives(
    cells: Cells, parameters: Floats
) -> tuple[float, Floats, Floats, Floats, Floats]:
    """A table's log likelihood, gradient and information, and its cells' masses and scores.

    The scores are (parameters, cells). Differences of the gradient would not do for the
    information, since a level of tiny weight is narrower than any nudge.
    """
    (rows, columns), size, rho = cells.table.shape, len(parameters), parameters[-1]
    masses, information = np.full((rows, columns), np.nan), np.zeros((size, size))
    value, _, curvature = table_likelihood(cells.table, parameters, False, masses)
    fitted, scores = np.empty(cells.rectangles), np.zeros((size, cells.rectangles))
    information[-1, -1] = -curvature
    for cell in range(cells.rectangles):
        i, j, weight = cells.levels[0, cell], cells.levels[1, cell] - rows, cells.weights[cell]
        ends, mass = sides(parameters, rows, columns, i, j), masses[i, j]
        cuts = i - 1, i, rows + j - 2, rows + j - 1  # the parameter that each end is, if bounded
        by_rho = score_of_rectangle(ends[0], ends[1], ends[2], ends[3], rho, mass)
        fitted[cell], scores[-1, cell] = mass, by_rho[0]
        for end in range(4):
            if abs(ends[end]) == UNBOUNDED:
                continue
            cut, sign, across = cuts[end], 1.0 if end % 2 else -1.0, 2 if end < 2 else 0
            score = sign * strip_density(ends[end], ends[across], ends[across + 1], rho) / mass
            low = sign * _corner(ends[end], ends[across], rho)[0] / mass
            high = sign * _corner(ends[end], ends[across + 1], rho)[0] / mass
            scores[cut, cell] = score
            information[-1, cut] -= weight * by_rho[end + 1]
            information[cut, cut] += weight * (score * (score + ends[end]) + rho * (high - low))
            for other in range(end):
                if abs(ends[other]) < UNBOUNDED:
                    shared = 0.0 if end // 2 == other // 2 else high if other % 2 else -low
                    information[cut, cuts[other]] += weight * (
                        score * scores[cuts[other], cell] - shared
                    )
    gradient = np.empty(size)
    for k in range(size):
        gradient[k] = dot(scores[k], cells.weights)
        for other in range(k):
            information[other, k] = information[k, other]
    return value, gradient, information, fitted, scores
