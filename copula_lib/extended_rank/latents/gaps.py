"""Draws a row's gaps together. One at a time, those of nearly collinear columns pin each other."""

from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.state import Latents, Ordering, column_of, draw_from_quadratic
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step

# A squared partial correlation. Below it, single steps forget a pair of gaps in a few scans.
_PINNED = 0.7


class Gaps(NamedTuple):
    marks: Integers  # (row, column): 1 for a gap; empty unless two columns have some
    pinned: Integers  # room for the columns that have a strong partial correlation
    chosen: Integers  # and for those of them that one row lacks


@kernel
def new_gaps(ordering: Ordering) -> Gaps:
    p, n = ordering.rows.shape
    gappy = 0
    for j in range(p):
        gappy += ordering.level_at[j, n - 1] < 0
    marks = np.zeros((n if gappy > 1 else 0, p), np.uint8)
    for j in range(p if len(marks) else 0):
        for i in range(ordering.starts[ordering.offsets[j + 1] - 1], n):
            marks[ordering.rows[j, i], j] = 1
    return Gaps(marks, np.zeros(p, np.int64), np.zeros(p, np.int64))


@kernel
def _redraw_row(latents: Latents, precision: Floats, row: int, chosen: Integers) -> None:
    variables, size, first = latents.variables, len(chosen), len(precision) - len(latents.collapsed)
    root, change = np.empty((size, size)), np.zeros(size)
    for a in range(size):
        own = precision[first + chosen[a]]
        for k in range(len(own)):
            change[a] -= own[k] * variables[k, row]
        for b in range(a + 1):
            root[a, b] = own[first + chosen[b]]
    draw_from_quadratic(root, change, latents.stream)
    for a in range(size):
        column_of(latents, chosen[a])[row] += change[a]


@step
def redraw_pinned_gaps(latents: Latents, precision: Floats, gaps: Gaps) -> None:
    """`precision` is over all the variables. The choice of columns rests on it alone."""
    p, count = len(latents.collapsed), 0
    first = len(precision) - p
    for j in range(first, first + p if len(gaps.marks) else 0):
        for k in range(first, first + p):
            if k != j and precision[j, k] ** 2 > _PINNED * precision[j, j] * precision[k, k]:
                gaps.pinned[count], count = j - first, count + 1
                break
    for row in range(len(gaps.marks) if count else 0):
        size = 0
        for j in gaps.pinned[:count]:
            gaps.chosen[size] = j
            size += gaps.marks[row, j]
        if size > 1:
            _redraw_row(latents, precision, row, gaps.chosen[:size])
