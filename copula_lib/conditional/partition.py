"""Cuts the covariates' space into cells of neighbouring rows."""

from collections.abc import Callable, Iterator

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers


def _halve(positions: Floats, rows: Integers, smallest: int) -> tuple[Integers, Integers] | None:
    """Cut the widest covariate that can be cut, near its median and never between equal values."""
    inside = positions[rows]
    for axis in np.argsort(-np.ptp(inside, axis=0)):
        values = inside[:, axis]
        median = np.partition(values, len(rows) // 2)[len(rows) // 2]
        for lower in sorted(
            (values < median, values <= median), key=lambda side: abs(2 * side.sum() - len(rows))
        ):
            if smallest <= lower.sum() <= len(rows) - smallest:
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
    pending: list[Integers] = [np.arange(len(positions))]
    while pending:
        rows = pending.pop()
        coarse = len(rows) > largest or np.ptp(positions[rows], axis=0).max() > widest
        wanted = len(rows) >= 2 * smallest and (coarse or must_split(rows))
        halves = _halve(positions, rows, smallest) if wanted else None
        if halves and (not coarse or all(map(viable, halves)) or must_split(rows)):
            pending += halves[::-1]
        else:
            yield rows
