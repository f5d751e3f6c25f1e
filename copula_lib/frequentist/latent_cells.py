"""Two variables placed on the normal scale, and their likelihood as a function of rho.

A level of a variable is an interval of the scale, or a point if it is untied or narrow. A row is
then a rectangle (two intervals), a strip (a point and an interval) or a point of the plane.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.frequentist.contingency import cross_tabulate, table_likelihood
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.normal import UNBOUNDED, interval, quantile
from copula_lib.numerics.sums import dot

# Taking an interval this narrow as a point loses under 0.001 of the latent's variance, and it
# bounds the table of rectangles however many levels there are.
_NARROW = 0.1
_TIED = 1.5  # between one row and two, since a weighted count need not be whole
_ROUNDING = 1e-11  # between the quantiles at p and 1 - p
UNWEIGHTED = np.empty(0)  # stands for a weight of one on every row


class Cells(NamedTuple):
    """Levels are numbered through both variables, the second's after the first's.

    The cells are the rectangles, then the strips (with the point's level first), then the points.
    """

    lower: Floats  # of each level
    upper: Floats  # the same, for a point
    split: int  # the number of the second variable's first level
    levels: Integers  # (2, cells)
    weights: Floats  # rows in each cell, or their weight
    members: Integers  # each row's cell, or -1 for a gap
    rectangles: int  # how many of the cells are
    table: Floats  # the rectangles' counts; a run of points is one empty row or column
    block: Integers  # each level's row or column in the table
    parameters: Floats  # the table's thresholds, and room for rho
    strips: Floats  # (3, strips): the point, and the two ends of the interval
    moments: Floats  # of the points: their number, sum of a^2 + b^2 and sum of a b


@kernel
def shared_counts(first: Integers, size: int, second: Integers) -> Floats:
    """The count of each level of `first`, in the rows where both codes are present."""
    counts = np.zeros(size)
    for i in range(len(first)):
        if first[i] >= 0 and second[i] >= 0:
            counts[first[i]] += 1.0
    return counts


@step
def _varies(counts: Floats) -> bool:
    return dot(counts, counts) < dot(counts, None) ** 2


@kernel
def _place_by_rank(counts: Floats, ordinal: bool) -> tuple[Floats, Floats]:
    """Each level's ends, from the empirical CDF. No level of an `ordinal` variable is a point.

    Points are stretched so that an untied variable has variance 1, which removes the bias towards
    +-1 in few rows. Each stays inside its level's own interval.
    """
    n, size = 0.0, len(counts)
    shares, lower, upper = np.empty(size), np.empty(size), np.empty(size)
    for level in range(size):
        n += counts[level]
        shares[level] = n
    for level in range(size):
        shares[level] /= n  # the running total, so that the last share is exactly 1
    for level in range(size):
        upper[level] = quantile(shares[level])
    for level in range(size):
        share = shares[level]
        upper[level] = UNBOUNDED if share == 1.0 else upper[level] if share else -UNBOUNDED
        lower[level] = upper[level - 1] if level else -UNBOUNDED
    if ordinal:
        return lower, upper
    for level in range(size):
        shares[level] = quantile(shares[level] - 0.5 * counts[level] / n)
    sd = np.sqrt(1.0 - 1.27 / n)  # the scores at (k - 1/2) / n have that variance, to 0.15 / n
    for level in range(size):
        if counts[level] < _TIED or upper[level] - lower[level] < _NARROW:
            point = shares[level] / sd if counts[level] else 0.0
            lower[level] = upper[level] = point
    return lower, upper


@kernel
def _blocks(lower: Floats, upper: Floats, block: Integers) -> Floats:
    """Number the stretches that a variable's intervals cut the scale into, and return the cuts."""
    cuts, count, reached = np.empty(2 * len(lower)), 0, -UNBOUNDED
    for level in range(len(lower)):
        if lower[level] < upper[level]:
            if lower[level] > reached:
                cuts[count] = lower[level]
                count += 1
            block[level], cuts[count], reached = count, upper[level], upper[level]
            count += 1
    return cuts[: count - (reached == UNBOUNDED)]


@kernel
def _gather(
    first: Integers, second: Integers, weights: Floats, lower: Floats, upper: Floats, split: int
) -> Cells:
    """Sort rows, given as codes with -1 for a gap, into cells. `weights` may be empty, for ones."""
    block = np.zeros(len(lower), np.int64)
    row_cuts = _blocks(lower[:split], upper[:split], block[:split])
    column_cuts = _blocks(lower[split:], upper[split:], block[split:])
    table = np.zeros((len(row_cuts) + 1, len(column_cuts) + 1))
    parameters = np.zeros(len(row_cuts) + len(column_cuts) + 1)
    for k in range(len(parameters) - 1):
        parameters[k] = row_cuts[k] if k < len(row_cuts) else column_cuts[k - len(row_cuts)]

    kinds, counts = np.full(len(first), -1), np.zeros(4, np.int64)
    members, rectangle_at = np.full(len(first), -1), np.empty(table.shape, np.int64)
    for i in range(len(first)):
        if first[i] >= 0 and second[i] >= 0:
            a, b = first[i], second[i] + split
            kind = int(lower[a] == upper[a]) + int(lower[b] == upper[b])
            if kind or not table[block[a], block[b]]:
                kinds[i] = kind
                if not kind:
                    rectangle_at[block[a], block[b]] = counts[1]
                counts[kind + 1] += 1
            if not kind:
                members[i] = rectangle_at[block[a], block[b]]
                table[block[a], block[b]] += weights[i] if len(weights) else 1.0
    rectangles, size = counts[1], counts[1] + counts[2] + counts[3]
    levels, cell_weights = np.empty((2, size), np.int64), np.empty(size)
    strips, moments = np.empty((3, counts[2])), np.zeros(3)
    counts[2] += rectangles  # counts[kind] is now where the next cell of that kind goes
    for i in range(len(first)):
        kind = kinds[i]
        if kind < 0:
            continue
        a, b, cell = first[i], second[i] + split, counts[kind]
        counts[kind] += 1
        members[i] = cell
        cell_weights[cell] = weight = weights[i] if len(weights) else 1.0
        if kind == 0:
            cell_weights[cell] = table[block[a], block[b]]
        elif kind == 1:
            a, b = (a, b) if lower[a] == upper[a] else (b, a)
            strip = cell - rectangles
            strips[0, strip], strips[1, strip], strips[2, strip] = lower[a], lower[b], upper[b]
        else:
            moments[0] += weight
            moments[1] += weight * (lower[a] ** 2 + lower[b] ** 2)
            moments[2] += weight * (lower[a] * lower[b])
        levels[0, cell], levels[1, cell] = a, b
    return Cells(
        lower,
        upper,
        split,
        levels,
        cell_weights,
        members,
        rectangles,
        table,
        block,
        parameters,
        strips,
        moments,
    )


@kernel
def _side_by_side(first: Floats, second: Floats) -> Floats:
    both = np.empty(len(first) + len(second))
    for k in range(len(both)):
        both[k] = first[k] if k < len(first) else second[k - len(first)]
    return both


@kernel
def _of_ends(
    first: Integers,
    first_ends: tuple[Floats, Floats],
    second: Integers,
    second_ends: tuple[Floats, Floats],
    weights: Floats,
) -> Cells:
    lower = _side_by_side(first_ends[0], second_ends[0])
    upper = _side_by_side(first_ends[1], second_ends[1])
    return _gather(first, second, weights, lower, upper, len(first_ends[0]))


@kernel
def cells_of_ranks(
    first: Integers,
    first_counts: Floats,
    first_ordinal: bool,
    second: Integers,
    second_counts: Floats,
    second_ordinal: bool,
    weights: Floats,
) -> Cells:
    """From each variable's codes, its `shared_counts`, and whether it is ordinal."""
    first_ends = _place_by_rank(first_counts, first_ordinal)
    second_ends = _place_by_rank(second_counts, second_ordinal)
    return _of_ends(first, first_ends, second, second_ends, weights)


@kernel
def cells_of_scores(scores: Floats, codes: Integers, counts: Floats, weights: Floats) -> Cells:
    """From a normal variable's standardised values, and an ordinal one's codes and counts."""
    ends = _place_by_rank(counts, True)
    return _of_ends(np.arange(len(scores)), (scores, scores), codes, ends, weights)


@kernel
def cells_of_table(table: Floats) -> Cells:
    """From the counts of two ordinal variables, with no empty row or column."""
    rows, columns = table.shape
    first, second = np.empty(table.size, np.int64), np.empty(table.size, np.int64)
    row_counts, column_counts = np.zeros(rows), np.zeros(columns)
    for i in range(rows):
        for j in range(columns):
            first[i * columns + j], second[i * columns + j] = i if table[i, j] else -1, j
            row_counts[i] += table[i, j]
            column_counts[j] += table[i, j]
    row_ends, column_ends = _place_by_rank(row_counts, True), _place_by_rank(column_counts, True)
    return _of_ends(first, row_ends, second, column_ends, table.ravel())


@kernel
def cells_of_pair(
    first: Integers,
    first_size: int,
    first_ordinal: bool,
    second: Integers,
    second_size: int,
    second_ordinal: bool,
) -> Cells | None:
    """From unweighted codes with gaps; None unless both vary in the rows that they share."""
    if first_ordinal and second_ordinal:
        table = cross_tabulate(first, first_size, second, second_size)
        return cells_of_table(table) if min(table.shape) > 1 else None
    first_counts = shared_counts(first, first_size, second)
    second_counts = shared_counts(second, second_size, first)
    if not (_varies(first_counts) and _varies(second_counts)):
        return None
    return cells_of_ranks(
        first, first_counts, first_ordinal, second, second_counts, second_ordinal, np.empty(0)
    )


@kernel
def cells_of_weighted_codes(
    first: Integers, rows: int, second: Integers, columns: int, weights: Floats
) -> Cells:
    """From two ordinal variables' codes, with no gap and no unused level."""
    flat, members = np.zeros(rows * columns), np.empty(len(first), np.int64)
    for i in range(len(first)):
        members[i] = first[i] * columns + second[i]
        flat[np.uint64(members[i])] += weights[i]
    cells = cells_of_table(flat.reshape(rows, columns))
    for i in range(len(first)):
        members[i] = cells.members[np.uint64(members[i])]
    lower, upper, split, levels, totals, _, rectangles, table, block, cuts, strips, moments = cells
    return Cells(
        lower,
        upper,
        split,
        levels,
        totals,
        members,
        rectangles,
        table,
        block,
        cuts,
        strips,
        moments,
    )


def rescaled(cells: Cells, factor: float) -> Cells:
    """The same cells, as if there were `factor` times as many rows."""
    return cells._replace(
        weights=cells.weights * factor, table=cells.table * factor, moments=cells.moments * factor
    )


@kernel
def first_guess(cells: Cells) -> tuple[float, int]:
    """A rough rho, and the separation: 1 or -1 if the data are possible at that rho, else 0."""
    lower, upper = cells.lower, cells.upper
    means = lower.copy()
    for level in range(len(means)):
        if lower[level] < upper[level]:
            _, at_lower, at_upper = interval(lower[level], upper[level])
            means[level] = at_lower - at_upper
    rising = falling = True
    n = product = first = second = 0.0
    for cell in range(len(cells.weights)):
        a, b, weight = cells.levels[0, cell], cells.levels[1, cell], cells.weights[cell]
        a, b = min(a, b), max(a, b)
        slack = -_ROUNDING if lower[a] < upper[a] and lower[b] < upper[b] else _ROUNDING
        rising &= max(lower[a], lower[b]) < min(upper[a], upper[b]) + slack
        falling &= max(lower[a], -upper[b]) < min(upper[a], -lower[b]) + slack
        n, product = n + weight, product + weight * means[a] * means[b]
        first, second = first + weight * means[a] ** 2, second + weight * means[b] ** 2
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
