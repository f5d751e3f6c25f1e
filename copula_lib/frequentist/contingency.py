"""A two-way table and its likelihood under a latent bivariate normal (Olsson 1979).

`parameters` holds the row thresholds, the column thresholds and rho, in that order.
"""

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.bivariate_normal import (
    bivariate_density,
    grid_cdf,
    strip_density,
    tiny_rectangle,
)
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.normal import UNBOUNDED, cdf
from copula_lib.numerics.sums import dot

_CANCELS_BELOW = 1e-5  # a difference of four CDFs keeps about ten digits here
_NUDGE = 1e-6  # of a parameter: the differences then keep six digits, and rounding leaves nine


@kernel
def occupied(counts: Floats) -> Floats:
    """A table without its empty rows and columns."""
    rows, columns = counts.shape
    row_at, column_at = np.zeros(rows + 1, np.int64), np.zeros(columns + 1, np.int64)
    for i in range(rows):
        for j in range(columns):
            if counts[i, j]:
                row_at[i + 1] = column_at[j + 1] = 1
    for i in range(rows):
        row_at[i + 1] += row_at[i]
    for j in range(columns):
        column_at[j + 1] += column_at[j]
    if row_at[rows] == rows and column_at[columns] == columns:
        return counts
    table = np.zeros((row_at[rows], column_at[columns]))
    for i in range(rows):
        for j in range(columns):
            if counts[i, j]:
                table[row_at[i], column_at[j]] = counts[i, j]
    return table


@kernel
def cross_tabulate(first: Integers, rows: int, second: Integers, columns: int) -> Floats:
    """Counts of the rows where both codes are present, without the levels that then never occur."""
    with_gaps, counts = np.zeros((rows + 1, columns + 1), np.int64), np.empty((rows, columns))
    for i in range(len(first)):
        with_gaps[np.uint64(first[i] + 1), np.uint64(second[i] + 1)] += 1
    for i in range(rows):
        for j in range(columns):
            counts[i, j] = with_gaps[i + 1, j + 1]
    return occupied(counts)


@step
def cut_at(parameters: Floats, offset: int, levels: int, index: int) -> float:
    """The lower end of a level, for the variable whose thresholds start at `offset`."""
    if 0 < index < levels:
        return parameters[offset + index - 1]
    return UNBOUNDED if index else -UNBOUNDED


@step
def sides(
    parameters: Floats, rows: int, columns: int, i: int, j: int
) -> tuple[float, float, float, float]:
    """The left, right, bottom and top of the cell in row i and column j."""
    return (
        cut_at(parameters, 0, rows, i),
        cut_at(parameters, 0, rows, i + 1),
        cut_at(parameters, rows - 1, columns, j),
        cut_at(parameters, rows - 1, columns, j + 1),
    )


@step
def _over_cell(corners: Floats, layer: int, at: int, width: int) -> float:
    """The difference over the cell whose lower left corner is number `at`."""
    low, high, one = np.uint64(at), np.uint64(at + width), np.uint64(1)
    return (
        corners[layer, high + one]
        - corners[layer, low + one]
        - corners[layer, high]
        + corners[layer, low]
    )


@kernel
def _corners(parameters: Floats, rows: int, columns: int) -> Floats:
    """The CDF and its two derivatives in rho at the corners, row by row in one run for each."""
    rho, width = parameters[-1], columns + 1
    inner = grid_cdf(parameters[:-1], rows - 1, rho)
    corners = np.zeros((3, (rows + 1) * width))
    # Until they are replaced below, the derivatives' rows hold each corner's h and k.
    corners[1] = UNBOUNDED
    for i in range(rows - 1):
        for j in range(columns - 1):
            at = np.uint64((i + 1) * width + j + 1)
            corners[0, at], corners[1, at] = inner[i, j], parameters[i]
            corners[2, at] = parameters[rows - 1 + j]
        corners[0, (i + 1) * width + columns] = cdf(parameters[i])
    for j in range(columns - 1):
        corners[0, rows * width + j + 1] = cdf(parameters[rows - 1 + j])
    corners[0, -1] = 1.0
    per_variance = 1.0 / ((1.0 - rho) * (1.0 + rho))
    slopes, bends = corners[1], corners[2]
    for corner in range(len(slopes)):
        h, k = slopes[corner], bends[corner]
        slopes[corner] = height = bivariate_density(h, k, rho)
        distance = k * k + (h - rho * k) ** 2 * per_variance
        bends[corner] = height * (rho + h * k - rho * distance) * per_variance
    return corners


@step
def _threshold_gradient(
    table: Floats, parameters: Floats, masses: Floats, gradient: Floats
) -> None:
    (rows, columns), rho = table.shape, parameters[-1]
    for i in range(rows):
        for j in range(columns):
            left, right, bottom, top = sides(parameters, rows, columns, i, j)
            for side in range(2 if table[i, j] else 0):
                signed = table[i, j] / masses[i, j] * (1.0 if side else -1.0)
                if 0 < i + side < rows:
                    edge = right if side else left
                    gradient[i + side - 1] += signed * strip_density(edge, bottom, top, rho)
                if 0 < j + side < columns:
                    edge = top if side else bottom
                    gradient[rows + j + side - 2] += signed * strip_density(edge, left, right, rho)


@kernel
def table_likelihood(
    table: Floats, parameters: Floats, with_thresholds: bool, masses: Floats
) -> tuple[float, Floats, float]:
    """The log likelihood, its gradient (in the thresholds on request) and curvature in rho.

    The probability of each occupied cell is left in `masses`.
    """
    rows, columns = table.shape
    rho, gradient = parameters[-1], np.zeros(len(parameters))
    possible = abs(rho) < 1.0
    for k in range(1, len(parameters) - 1):
        possible &= k == rows - 1 or parameters[k - 1] < parameters[k]
    if not possible:
        return -np.inf, gradient, np.nan
    corners, occupied_cells = _corners(parameters, rows, columns), np.empty((2, table.size))
    size, slope, curvature = 0, 0.0, 0.0
    for i in range(rows):
        for j in range(columns):
            if table[i, j] == 0.0:
                continue
            at = i * (columns + 1) + j
            mass = _over_cell(corners, 0, at, columns + 1)
            if mass < _CANCELS_BELOW:
                left, right, bottom, top = sides(parameters, rows, columns, i, j)
                mass = tiny_rectangle(left, right, bottom, top, rho)
            if not mass > 1e-290:
                gradient[-1] = -np.inf if rho > 0.0 else np.inf
                return -np.inf, gradient, np.nan
            masses[i, j] = occupied_cells[0, size] = mass
            occupied_cells[1, size] = table[i, j]
            size += 1
            score = _over_cell(corners, 1, at, columns + 1) * (1.0 / mass)
            bend = _over_cell(corners, 2, at, columns + 1) * (1.0 / mass)
            slope += table[i, j] * score
            curvature += table[i, j] * (bend - score * score)
    logs = occupied_cells[0, :size]
    for cell in range(size):  # apart from the loop above, so that it vectorises
        logs[cell] = log(logs[cell])
    gradient[-1] = slope
    if with_thresholds:
        _threshold_gradient(table, parameters, masses, gradient)
    return dot(logs, occupied_cells[1]), gradient, curvature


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
