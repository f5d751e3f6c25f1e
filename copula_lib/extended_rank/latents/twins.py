"""Moves a row's latents in two tied columns together, where the columns are nearly one variable.

An amount and "any at all" are such twins. One at a time, each latent pins the other inside their
wide levels. A level's smallest latent stays, as its threshold, so the rows are independent.
"""

import numpy as np

from copula_lib.extended_rank.latents.effects import own_latents
from copula_lib.extended_rank.latents.state import Latents, Ordering, column_of
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import larger
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import add_multiple, add_rows
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.truncated import draw_truncated

# A squared partial correlation. Above it, single steps take fifty scans to cross a wide level.
_TWINS = 0.98


@step
def _narrow(
    ordering: Ordering, j: int, z: Floats, pace: float, lower: Floats, upper: Floats
) -> None:
    """Narrow each row's range to the steps t for which z + pace t keeps its level."""
    rows, starts = ordering.rows[j], ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
    ceiling = UNBOUNDED
    for level in range(len(starts) - 2, -1, -1):
        own, floor = rows[starts[level] : starts[level + 1]], UNBOUNDED if level else -UNBOUNDED
        for i in own:
            floor = -larger(-floor, -z[i])
        for i in own:
            down, up = (floor - z[i]) / pace, (ceiling - z[i]) / pace if z[i] > floor else 0.0
            lower[i] = larger(lower[i], down if pace > 0.0 else up)
            upper[i] = -larger(-upper[i], -up if pace > 0.0 else -down)
        ceiling = floor


@kernel
def _shift_rows(ordering: Ordering, latents: Latents, precision: Floats, j: int, k: int) -> None:
    """A Gibbs step for column j's latents, in which column k keeps its residuals."""
    n, first = ordering.rows.shape[1], len(precision) - len(latents.collapsed)
    slope = -precision[first + j, first + k] / precision[first + k, first + k]
    pull, mean, shift = np.zeros(len(precision)), np.zeros(n), np.zeros(n)
    add_multiple(pull, 1.0, precision[first + j])
    add_multiple(pull, slope, precision[first + k])
    sd = 1.0 / np.sqrt(pull[first + j])
    add_rows(mean, -sd * pull, latents.variables, None)
    lower, upper = np.full(n, -UNBOUNDED), np.full(n, UNBOUNDED)
    for column, pace in ((j, sd), (k, sd * slope)):
        z = own_latents(ordering.background, latents, column)
        _narrow(ordering, column, z, pace, lower, upper)
    draw_truncated(lower, upper, mean, latents.stream, shift)
    add_multiple(column_of(latents, j)[:n], sd, shift)
    add_multiple(column_of(latents, k)[:n], sd * slope, shift)


@formula
def _is_tied(ordering: Ordering, j: int) -> bool:
    """Whether its levels hold two rows each, on average. Otherwise few latents are free to move."""
    offsets = ordering.offsets
    return 2 * (offsets[j + 1] - offsets[j] - 1) <= ordering.starts[offsets[j + 1] - 1]


@formula
def shift_twins(ordering: Ordering, latents: Latents, precision: Floats) -> None:
    """`precision` is over all the variables. The choice of columns rests on it alone."""
    p = len(latents.collapsed)
    first = len(precision) - p
    for j in range(p):
        for k in range(j if _is_tied(ordering, j) else 0):
            a, b = first + j, first + k
            strong = precision[a, b] ** 2 > _TWINS * precision[a, a] * precision[b, b]
            if strong and _is_tied(ordering, k):
                _shift_rows(ordering, latents, precision, j, k)
