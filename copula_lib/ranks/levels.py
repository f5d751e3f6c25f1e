"""A column sorted into its distinct values, from which ranks and codes follow."""

from hashlib import sha256
from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel

_FIRST_ROWS = 64  # these nearly always show that two columns differ, which spares a sort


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


def same_order(a: Floats, b: Floats) -> bool:
    """Whether two columns have the same gaps and the same order of rows, or its reverse."""
    return all(
        sort_levels(a[rows]).order_key() == sort_levels(b[rows]).order_key()
        for rows in (slice(_FIRST_ROWS), slice(None))
    )
