"""Two variables placed on the normal scale, and their rows gathered into cells.

A level of a variable is an interval of the scale, or a point if it is untied or narrow. A row is
then a rectangle (two intervals), a strip (a point and an interval) or a point of the plane.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.frequentist.contingency import cross_tabulate
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import formula, kernel, step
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


@step
def _count_shared(first: Integers, second: Integers, split: int, counts: Integers) -> None:
    """Add up each level's rows where both codes are present."""
    for row in range(len(first)):  # without a branch, which gaps at random would defeat
        shared = (first[row] | second[row]) >= 0
        counts[np.uint64(max(first[row], 0))] += shared
        counts[np.uint64(second[row] + split)] += shared


@step
def _varies(counts: Floats) -> bool:
    return dot(counts, counts) < dot(counts, None) ** 2


@step
def _place_by_rank(
    counts: Floats, ordinal: bool, lower: Floats, upper: Floats, ends: Floats, at: Integers
) -> None:
    """Each level's ends, from the empirical CDF. No level of an `ordinal` variable is a point.

    Points are stretched so that an untied variable has variance 1, which removes the bias towards
    +-1 in few rows. Each stays inside its level's own interval. `ends` and `at` are room for the
    tied levels' two ends and their numbers.
    """
    n, size, tied = 0.0, len(counts), 0
    for level in range(size):  # only tied levels have ends, which spares most of the quantiles
        lower[level] = n + 0.5 * counts[level]
        if ordinal or counts[level] >= _TIED:
            at[tied], ends[2 * tied], ends[2 * tied + 1] = level, n, n + counts[level]
            tied += 1
        n += counts[level]
    for k in range(2 * tied):
        share = ends[k] / n  # of the running total, so that the last share is exactly 1
        end = quantile(share)
        ends[k] = UNBOUNDED if share == 1.0 else end if share else -UNBOUNDED
    # The scores at (k - 1/2) / n have the variance 1 - 1.27 / n, to within 0.15 / n.
    per_row, per_sd = 1.0 / n, 1.0 / np.sqrt(1.0 - 1.27 / n)
    for level in range(0 if ordinal else size):
        point = quantile(lower[level] * per_row) * per_sd
        lower[level] = upper[level] = point if counts[level] else 0.0
    for k in range(tied):
        if ordinal or ends[2 * k + 1] - ends[2 * k] >= _NARROW:
            lower[at[k]], upper[at[k]] = ends[2 * k], ends[2 * k + 1]


@step
def _number_blocks(lower: Floats, upper: Floats, block: Integers, cuts: Floats) -> int:
    """Number the stretches that a variable's intervals cut the scale into, and count the cuts."""
    count, reached = 0, -UNBOUNDED
    for level in range(len(lower)):
        if lower[level] < upper[level]:
            if lower[level] > reached:
                cuts[count] = lower[level]
                count += 1
            block[level], cuts[count], reached = count, upper[level], upper[level]
            count += 1
    return count - (reached == UNBOUNDED)


@step
def _list_by_kind(
    first: Integers, second: Integers, lower: Floats, upper: Floats, split: int, rows: Integers
) -> tuple[np.int64, np.int64, np.int64]:
    """List the rows of rectangles, of strips and of points, and give each list's length."""
    rectangles = strips = points = np.uint64(0)
    for row in range(len(first)):  # each list takes every row, and moves on only after its own
        a, b = np.uint64(max(first[row], 0)), np.uint64(second[row] + split)
        shared = (first[row] | second[row]) >= 0
        first_point, second_point = lower[a] == upper[a], lower[b] == upper[b]
        rows[0, rectangles] = rows[1, strips] = rows[2, points] = row
        rectangles += np.uint64(shared > (first_point | second_point))
        strips += np.uint64(shared & (first_point ^ second_point))
        points += np.uint64(shared & first_point & second_point)
    return np.int64(rectangles), np.int64(strips), np.int64(points)


@formula
def _weight(weights: Floats, row: int) -> float:
    return weights[row] if len(weights) else 1.0


@step
def _merge_rectangles(
    first: Integers,
    second: Integers,
    weights: Floats,
    rows: Integers,
    blocks: tuple[Integers, Integers],
    table: Floats,
    numbers: Integers,
    members: Integers,
) -> int:
    """Add `rows` to the table, and number its cells. The list shrinks to one row for each."""
    count = 0
    for row in rows:
        i = np.uint64(blocks[0][np.uint64(first[row])])
        j = np.uint64(blocks[1][np.uint64(second[row])])
        new = numbers[i, j] < 0
        members[row] = numbers[i, j] = count if new else numbers[i, j]
        table[i, j] += _weight(weights, row)
        rows[np.uint64(count)] = row
        count += new
    return count


@step
def _fill(cells: Cells, first: Integers, second: Integers, weights: Floats, rows: Integers) -> None:
    """Describe each cell from its row in the lists `rows`."""
    lower, upper, levels, strips = cells.lower, cells.upper, cells.levels, cells.strips
    sizes = cells.rectangles, strips.shape[1], levels.shape[1] - cells.rectangles - strips.shape[1]
    cell, count, squares, products = np.uint64(0), 0.0, 0.0, 0.0
    for kind in range(3):
        for k in range(sizes[kind]):
            row = rows[kind, k]
            a, b = np.uint64(first[row]), np.uint64(second[row] + cells.split)
            weight = _weight(weights, row)
            if kind == 0:
                weight = cells.table[cells.block[a], cells.block[b]]
            elif kind == 1:
                a, b = (a, b) if lower[a] == upper[a] else (b, a)
                strips[0, k], strips[1, k], strips[2, k] = lower[a], lower[b], upper[b]
            else:
                count += weight
                squares += weight * (lower[a] ** 2 + lower[b] ** 2)
                products += weight * (lower[a] * lower[b])
            levels[0, cell], levels[1, cell] = a, b
            cells.weights[cell], cells.members[row] = weight, cell
            cell += np.uint64(1)
    cells.moments[0], cells.moments[1], cells.moments[2] = count, squares, products


@kernel
def _gather(
    first: Integers, second: Integers, weights: Floats, lower: Floats, upper: Floats, split: int
) -> Cells:
    """Sort rows, given as codes with -1 for a gap, into cells. `weights` may be empty, for ones."""
    block, cuts = np.zeros(len(lower), np.int64), np.empty(2 * len(lower) + 1)
    blocks = block[:split], block[split:]
    row_cuts = _number_blocks(lower[:split], upper[:split], blocks[0], cuts)
    column_cuts = _number_blocks(lower[split:], upper[split:], blocks[1], cuts[row_cuts:])
    cuts[row_cuts + column_cuts] = 0.0
    rows, members = np.empty((3, len(first)), np.uint64), np.full(len(first), -1)
    tied, strips, points = _list_by_kind(first, second, lower, upper, split, rows)
    table = np.zeros((row_cuts + 1, column_cuts + 1))
    rectangles = _merge_rectangles(
        first, second, weights, rows[0, :tied], blocks, table, np.full(table.shape, -1), members
    )
    size = rectangles + strips + points
    cells = Cells(
        lower,
        upper,
        split,
        np.empty((2, size), np.int64),
        np.empty(size),
        members,
        rectangles,
        table,
        block,
        cuts[: row_cuts + column_cuts + 1],
        np.empty((3, strips)),
        np.empty(3),
    )
    _fill(cells, first, second, weights, rows)
    return cells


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
    """From each variable's codes, its levels' counts in the shared rows, and if it is ordinal."""
    split, size = len(first_counts), len(first_counts) + len(second_counts)
    lower, upper = np.empty(size), np.empty(size)
    ends, at = np.empty(2 * size), np.empty(size, np.int64)
    _place_by_rank(first_counts, first_ordinal, lower, upper, ends, at)
    _place_by_rank(second_counts, second_ordinal, lower[split:], upper[split:], ends, at)
    return _gather(first, second, weights, lower, upper, split)


@kernel
def cells_of_scores(scores: Floats, codes: Integers, counts: Floats, weights: Floats) -> Cells:
    """From a normal variable's standardised values, and an ordinal one's codes and counts."""
    split, size = len(scores), len(counts)
    lower, upper = np.empty(split + size), np.empty(split + size)
    for row in range(split):
        lower[row] = upper[row] = scores[row]
    ends, at = np.empty(2 * size), np.empty(size, np.int64)
    _place_by_rank(counts, True, lower[split:], upper[split:], ends, at)
    return _gather(np.arange(split), codes, weights, lower, upper, split)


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
    whole = np.zeros(first_size + second_size, np.int64)  # whole numbers add up quicker
    _count_shared(first, second, first_size, whole)
    counts = whole.astype(np.float64)
    first_counts, second_counts = counts[:first_size], counts[first_size:]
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


def with_rows_scaled(cells: Cells, factor: float) -> Cells:
    """The same cells, as if there were `factor` times as many rows."""
    return cells._replace(
        weights=cells.weights * factor, table=cells.table * factor, moments=cells.moments * factor
    )
