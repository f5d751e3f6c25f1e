"""Two variables placed on the normal scale, and their rows gathered into cells.

A level of a variable is an interval of the scale, or a point if it is untied or narrow. A row is
then a rectangle (two intervals), a strip (a point and an interval) or a point of the plane.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.frequentist.contingency import cross_tabulate
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.normal import UNBOUNDED, quantile
from copula_lib.numerics.sums import dot

# Taking an interval this narrow as a point loses under 0.001 of the latent's variance, and it
# bounds the table of rectangles however many levels there are.
_NARROW = 0.1
_TIED = 1.5  # between one row and two, since a weighted count need not be whole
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
    for i in range(len(first)):  # without a branch, which gaps at random would defeat
        counts[np.uint64(max(first[i], 0))] += (first[i] | second[i]) >= 0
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
    n, size, tied = 0.0, len(counts), 0
    points, ends, at = np.empty(size), np.empty(2 * size), np.empty(size, np.int64)
    for level in range(size):  # only tied levels have ends, which spares most of the quantiles
        points[level] = n + 0.5 * counts[level]
        at[tied], ends[2 * tied] = level, n
        n += counts[level]
        ends[2 * tied + 1] = n
        tied += ordinal | (counts[level] >= _TIED)
    for k in range(2 * tied):
        share = ends[k] / n  # of the running total, so that the last share is exactly 1
        end = quantile(share)
        ends[k] = UNBOUNDED if share == 1.0 else end if share else -UNBOUNDED
    sd = np.sqrt(1.0 - 1.27 / n)  # the scores at (k - 1/2) / n have that variance, to 0.15 / n
    for level in range(0 if ordinal else size):
        point = quantile(points[level] / n) / sd
        points[level] = point if counts[level] else 0.0
    lower, upper = points, points.copy()
    for k in range(tied):
        if ordinal or ends[2 * k + 1] - ends[2 * k] >= _NARROW:
            lower[at[k]], upper[at[k]] = ends[2 * k], ends[2 * k + 1]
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
def _rows_by_kind(
    first: Integers, second: Integers, lower: Floats, upper: Floats, split: int
) -> tuple[Integers, Integers]:
    """The rows of rectangles, of strips, of points and with a gap; and how many each list has."""
    rows, counts = np.empty((4, len(first)), np.uint64), np.zeros(4, np.int64)
    for row in range(len(first)):
        a, b = np.uint64(max(first[row], 0)), np.uint64(second[row] + split)
        points = int(lower[a] == upper[a]) + int(lower[b] == upper[b])
        kind = np.uint64(points | 3 * ((first[row] | second[row]) < 0))
        rows[kind, np.uint64(counts[kind])] = row
        counts[kind] += 1
    return rows, counts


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

    rows, kinds = _rows_by_kind(first, second, lower, upper, split)
    rectangle_at, members = np.full(table.shape, -1), np.full(len(first), -1)
    rectangles = 0
    for row in rows[0, : kinds[0]]:
        i, j = block[first[row]], block[second[row] + split]
        new = rectangle_at[i, j] < 0
        members[row] = rectangle_at[i, j] = rectangles if new else rectangle_at[i, j]
        table[i, j] += weights[row] if len(weights) else 1.0
        rows[0, rectangles] = row  # the list shrinks to one row for each rectangle
        rectangles += new
    kinds[0] = rectangles
    size = kinds[0] + kinds[1] + kinds[2]
    levels, cell_weights = np.empty((2, size), np.int64), np.empty(size)
    strips, cell = np.empty((3, kinds[1])), np.uint64(0)
    count = squares = products = 0.0
    for kind in range(3):
        for k in range(kinds[kind]):
            row = rows[kind, k]
            a, b = np.uint64(first[row]), np.uint64(second[row] + split)
            weight = weights[row] if len(weights) else 1.0
            if kind == 0:
                weight = table[block[a], block[b]]
            elif kind == 1:
                a, b = (a, b) if lower[a] == upper[a] else (b, a)
                strips[0, k], strips[1, k], strips[2, k] = lower[a], lower[b], upper[b]
            else:
                count += weight
                squares += weight * (lower[a] ** 2 + lower[b] ** 2)
                products += weight * (lower[a] * lower[b])
            levels[0, cell], levels[1, cell], cell_weights[cell], members[row] = a, b, weight, cell
            cell += np.uint64(1)
    moments = np.array((count, squares, products))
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
    """From the counts of two ordinal variables, with no empty row or column.

    Each level is a block of its own, so nothing needs sorting. `members` is by the table's entries.
    """
    rows, columns = table.shape
    counts, block, size = np.zeros(rows + columns), np.empty(rows + columns, np.int64), 0
    members = np.empty(table.size, np.int64)
    for i in range(rows):
        for j in range(columns):
            counts[i] += table[i, j]
            counts[rows + j] += table[i, j]
            members[i * columns + j] = size if table[i, j] else -1
            size += table[i, j] != 0.0
    levels, weights = np.empty((2, size), np.int64), np.empty(size)
    for i in range(rows):
        for j in range(columns):
            cell = members[i * columns + j]
            if cell >= 0:
                levels[0, cell], levels[1, cell], weights[cell] = i, rows + j, table[i, j]
    lower, upper = np.empty(rows + columns), np.empty(rows + columns)
    parameters = np.zeros(rows + columns - 1)
    for variable in range(2):
        start, stop, seen = variable * rows, rows + variable * columns, 0.0
        for level in range(start, stop):
            seen += counts[level]
            block[level], counts[level] = level - start, seen
        lower[start], upper[stop - 1] = -UNBOUNDED, UNBOUNDED
        for level in range(start, stop - 1):
            cut = quantile(counts[level] / seen)
            parameters[level - variable] = upper[level] = lower[level + 1] = cut
    strips, moments = np.empty((3, 0)), np.zeros(3)
    return Cells(
        lower,
        upper,
        rows,
        levels,
        weights,
        members,
        size,
        table,
        block,
        parameters,
        strips,
        moments,
    )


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
