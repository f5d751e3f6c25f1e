"""A column sorted into its distinct values, from which ranks and codes follow."""

from hashlib import sha256
from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel
from copula_lib.ranks.columns import Column

_FIRST_ROWS = 64  # these nearly always show that two columns differ, which spares a sort
_WIDEST_RANGE = 256  # of whole numbers that are counted; wider ones are seldom ordinal


class Levels(NamedTuple):
    """Rows `rows[starts[l]:starts[l + 1]]` hold the l-th smallest value; gaps come after them.

    Rows of one level keep their table order, so nothing depends on the values but their order.
    """

    rows: Integers
    starts: Integers
    codes: Integers  # each row's level, or -1 for a gap

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def counts(self) -> Integers:
        """The number of rows in each level."""
        return self.starts[1:] - self.starts[:-1]

    def mid_ranks(self) -> Floats:
        """For each level, the mean of the ranks 1, 2, ... that its rows share."""
        return (self.starts[:-1] + self.starts[1:] + 1) / 2

    def order_key(self) -> bytes:
        """Equal for columns with the same gaps and the same order of rows, or its reverse."""
        reverse = np.where(self.codes < 0, -1, self.size - 1 - self.codes)
        first = np.argmax(self.codes != reverse)
        lesser = self.codes if self.codes[first] < reverse[first] else reverse
        return sha256(lesser.data).digest()


@kernel
def _group(values: Floats, ascending: Integers) -> tuple[Integers, Integers, Integers]:
    n = len(values)
    codes = np.empty(n, np.int64)
    starts = np.empty(n + 1, np.int64)
    size = observed = 0
    previous = np.nan
    for row in ascending:
        value = values[row]
        if value != value:
            codes[row] = -1
            continue
        starts[size] = observed
        size += value != previous
        codes[row] = size - 1
        previous = value
        observed += 1
    starts[size] = observed
    if size < n:
        free = starts[: size + 1].copy()
        for row in range(n):  # a gap's code, -1, points at the slots after the last level
            ascending[free[codes[row]]] = row
            free[codes[row]] += 1
    return ascending, starts[: size + 1], codes


def sort_levels(values: Floats) -> Levels:
    """Sort a column, with NaN for gaps, into levels in O(n log n)."""
    values = values if values.flags.carray else values.copy()
    return Levels(*_group(values, values.argsort()))


@kernel
def _counting_sort(values: Floats, low: float, span: int) -> tuple[Integers, Integers, Integers]:
    """The fields of `Levels` for whole steps from `low`; no `starts` if a value is between."""
    codes, whole = np.empty(len(values), np.int64), True
    for row in range(len(values)):
        gap = values[row] != values[row]
        above = np.int32(span if gap else values[row] - low)
        whole &= gap | (low + above == values[row])
        codes[row] = above
    counts, size = np.zeros(span + 1, np.int64), 0
    if not whole:
        return codes, counts[:0], codes
    for code in codes:
        counts[np.uint64(code)] += 1
    starts, level_of = np.zeros(span + 1, np.int64), np.full(span + 1, -1)
    for steps in range(span):
        if counts[steps]:
            level_of[steps], starts[size + 1] = size, starts[size] + counts[steps]
            counts[steps] = starts[size]  # from here, where the level's next row goes
            size += 1
    counts[span] = starts[size]
    rows = np.empty(len(values), np.int64)
    for row in range(len(values)):
        slot = np.uint64(codes[row])
        rows[np.uint64(counts[slot])], codes[row] = row, level_of[slot]
        counts[slot] += 1
    return rows, starts[: size + 1], codes


def levels_of(column: Column) -> Levels:
    """`sort_levels`, in linear time for small whole numbers."""
    if column.high - column.low < _WIDEST_RANGE:
        span = int(column.high - column.low) + 1
        levels = Levels(*_counting_sort(column.values, column.low, span))
        if len(levels.starts):
            return levels
    return sort_levels(column.values)


def same_order(a: Floats, b: Floats) -> bool:
    """Whether two columns have the same gaps and the same order of rows, or its reverse."""
    return all(
        sort_levels(a[rows]).order_key() == sort_levels(b[rows]).order_key()
        for rows in (slice(_FIRST_ROWS), slice(None))
    )
