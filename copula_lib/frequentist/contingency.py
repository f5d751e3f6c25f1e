"""A two-way table and its likelihood under a latent bivariate normal (Olsson 1979).

`parameters` holds the row thresholds, the column thresholds and rho, in that order.
"""

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.bivariate_normal import bivariate_cdf, strip_density, tiny_rectangle
from copula_lib.numerics.elementary import exp, log
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.normal import UNBOUNDED

_CANCELS_BELOW = 1e-5
_NUDGE = 1e-6  # of a parameter: the differences then keep six digits, and rounding leaves nine


@kernel
def cross_tabulate(first: Integers, rows: int, second: Integers, columns: int) -> Floats:
    """Counts of the rows where both codes are present, without the levels that then never occur."""
    counts = np.zeros((rows + 1, columns + 1), np.int64)
    for i in range(len(first)):
        counts[np.uint64(first[i] + 1), np.uint64(second[i] + 1)] += 1
    row_at, column_at = np.zeros(rows + 1, np.int64), np.zeros(columns + 1, np.int64)
    for i in range(1, rows + 1):
        for j in range(1, columns + 1):
            if counts[i, j]:
                row_at[i] = column_at[j] = 1
    for i in range(rows):
        row_at[i + 1] += row_at[i]
    for j in range(columns):
        column_at[j + 1] += column_at[j]
    table = np.zeros((row_at[rows], column_at[columns]))
    for i in range(1, rows + 1):
        for j in range(1, columns + 1):
            if counts[i, j]:
                table[row_at[i] - 1, column_at[j] - 1] = counts[i, j]
    return table


@step
def _cut(parameters: Floats, offset: int, levels: int, index: int) -> float:
    if 0 < index < levels:
        return parameters[offset + index - 1]
    return UNBOUNDED if index else -UNBOUNDED


@step
def sides(
    parameters: Floats, rows: int, columns: int, i: int, j: int
) -> tuple[float, float, float, float]:
    """The left, right, bottom and top of the cell in row i and column j."""
    left, right = _cut(parameters, 0, rows, i), _cut(parameters, 0, rows, i + 1)
    bottom, top = _cut(parameters, rows - 1, columns, j), _cut(parameters, rows - 1, columns, j + 1)
    return left, right, bottom, top


@step
def _over_cell(corners: Floats, i: int, j: int) -> float:
    return corners[i + 1, j + 1] - corners[i, j + 1] - corners[i + 1, j] + corners[i, j]


@kernel
def table_likelihood(
    table: Floats, parameters: Floats, with_thresholds: bool, masses: Floats
) -> tuple[float, Floats, float]:
    """The log likelihood, its gradient (in the thresholds on request) and curvature in rho.

    The probability of each occupied cell is left in `masses`.
    """
    rows, columns = table.shape
    rho, gradient = parameters[-1], np.zeros(len(parameters))
    if not abs(rho) < 1.0:
        return -np.inf, gradient, np.nan
    variance = (1.0 - rho) * (1.0 + rho)
    peak = 1.0 / (2.0 * np.pi * np.sqrt(variance))
    corners = np.zeros((3, rows + 1, columns + 1))  # the CDF and its two derivatives in rho
    for i in range(1, rows + 1):
        for j in range(1, columns + 1):
            h, k = _cut(parameters, 0, rows, i), _cut(parameters, rows - 1, columns, j)
            corners[0, i, j] = bivariate_cdf(h, k, rho)
            if i < rows and j < columns:
                distance = k * k + (h - rho * k) ** 2 / variance
                corners[1, i, j] = peak * exp(-0.5 * distance)
                corners[2, i, j] = corners[1, i, j] * (rho + h * k - rho * distance) / variance

    value = curvature = 0.0
    for i in range(rows):
        for j in range(columns):
            left, right, bottom, top = sides(parameters, rows, columns, i, j)
            if not (left < right and bottom < top):
                return -np.inf, gradient, np.nan
            if table[i, j] == 0.0:
                continue
            mass = _over_cell(corners[0], i, j)
            if mass < _CANCELS_BELOW:
                mass = tiny_rectangle(left, right, bottom, top, rho)
            if not mass > 1e-290:
                gradient[-1] = -np.inf if rho > 0.0 else np.inf
                return -np.inf, gradient, np.nan
            masses[i, j] = mass
            value += table[i, j] * log(mass)
            weight, slope = table[i, j] / mass, _over_cell(corners[1], i, j)
            gradient[-1] += weight * slope
            curvature += weight * (_over_cell(corners[2], i, j) - slope * (slope / mass))
            for side in range(2 if with_thresholds else 0):
                signed = weight if side else -weight
                if 0 < i + side < rows:
                    edge = right if side else left
                    gradient[i + side - 1] += signed * strip_density(edge, bottom, top, rho)
                if 0 < j + side < columns:
                    edge = top if side else bottom
                    gradient[rows + j + side - 2] += signed * strip_density(edge, left, right, rho)
    return value, gradient, curvature


@kernel
def with_information(table: Floats, parameters: Floats) -> tuple[float, Floats, Floats]:
    """The log likelihood, its gradient, and the observed information from its differences."""
    masses, size = np.empty(table.shape), len(parameters)
    value, gradient, _ = table_likelihood(table, parameters, True, masses)
    information, nudge = np.zeros((size, size)), -np.copysign(_NUDGE, parameters[-1])
    for k in range(size if value > -np.inf else 0):
        moved = parameters.copy()
        moved[k] += nudge
        moved_gradient = table_likelihood(table, moved, True, masses)[1]
        for other in range(size):
            information[k, other] = gradient[other] - moved_gradient[other]
    for k in range(size):
        for other in range(k + 1):
            both = information[k, other] + information[other, k]
            information[k, other] = information[other, k] = both / (2 * nudge)
    return value, gradient, information
