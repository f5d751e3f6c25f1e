"""Columns with few levels: found without a sort, and crossed 64 rows at a time."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel
from copula_lib.ranks.columns import Column
from copula_lib.ranks.levels import Levels, sort_levels

_WIDEST_RANGE = 256  # of whole numbers that are counted; wider ones are seldom ordinal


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


def _count_ones(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


_ones = intrinsic(_count_ones)


@kernel
def mark_levels(rows: Integers, starts: Integers, bits: Integers) -> None:
    """In `bits`, which is zero and (levels, words), set each row's bit in its level."""
    for level in range(len(starts) - 1):
        for row in rows[starts[level] : starts[level + 1]]:
            bits[level, np.uint64(row >> 6)] |= 1 << (row & 63)


@kernel
def cross_bits(first: Integers, second: Integers) -> Floats:
    """The counts of two variables' levels together, from their `mark_levels`."""
    counts = np.empty((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            count = 0
            for word in range(first.shape[1]):
                count += _ones(first[i, word] & second[j, word])
            counts[i, j] = count
    return counts
