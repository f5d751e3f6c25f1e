"""Cuts the covariates' space into cells of neighbouring rows."""

from collections.abc import Callable, Iterator

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel


@kernel
def _widths(positions: Floats, rows: Integers) -> Floats:
    """The range of each covariate in these rows. Compiled, since a fit asks for some eighty."""
    widths = np.empty(positions.shape[1])
    for axis in range(len(widths)):
        low = high = positions[rows[0], axis]
        for row in rows:
            low, high = min(low, positions[row, axis]), max(high, positions[row, axis])
        widths[axis] = high - low
    return widths


def _halve(
    positions: Floats, rows: Integers, widths: list[float], smallest: int
) -> tuple[Integers, Integers] | None:
    """Cut the widest covariate that can be cut, near its median and never between equal values."""
    n = len(rows)
    for axis in sorted(range(len(widths)), key=lambda axis: -widths[axis]):
        values = positions[:, axis][rows]
        ordered = values.copy()
        ordered.partition(n // 2)
        sides = values < ordered[n // 2], values <= ordered[n // 2]
        excesses = [abs(2 * np.count_nonzero(side) - n) for side in sides]
        if min(excesses) <= n - 2 * smallest:
            lower = sides[int(excesses[1] < excesses[0])]
            return rows[lower], rows[~lower]
    return None


def partition(
    positions: Floats,
    smallest: int,
    largest: float,
    widest: float,
    viable: Callable[[Integers], bool] = lambda rows: True,
    must_split: Callable[[Integers], bool] = lambda rows: False,
) -> Iterator[Integers]:
    """The rows of each cell, none with fewer than `smallest`.

    A cell is halved if it is too large or wide and both halves are `viable`, or if it `must_split`.
    """
    positions = np.ascontiguousarray(positions)
    pending: list[Integers] = [np.arange(len(positions))]
    while pending:
        rows, halves = pending.pop(), None
        if len(rows) >= 2 * smallest:
            widths = _widths(positions, rows).tolist()
            coarse = len(rows) > largest or max(widths) > widest
            if coarse or must_split(rows):
                halves = _halve(positions, rows, widths, smallest)
        if halves and (not coarse or all(map(viable, halves)) or must_split(rows)):
            pending += halves[::-1]
        else:
            yield rows
