"""Cross-tabulates columns with few levels, 64 rows at a time."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel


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
