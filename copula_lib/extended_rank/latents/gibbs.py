"""Hoff's Gibbs step for one column.

Here and in the other moves, `z` holds a column's observed latents sorted by level, and `mean` their
conditional means; both are divided by the conditional sd, so z ~ N(mean, 1) within the ordering.
"""

import numpy as np

from copula_lib.extended_rank.latents.state import Cells
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import formula, step
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.stream import Stream
from copula_lib.numerics.truncated import draw_truncated


@formula
def level_extreme(z: Floats, starts: Integers, level: int, sign: float) -> float:
    """A level's largest latent (sign 1) or its smallest (sign -1)."""
    first, last = np.uint64(starts[level]), np.uint64(starts[level + 1])
    extreme = sign * z[first]
    for i in range(first + np.uint64(1), last):
        extreme = extreme if extreme > sign * z[i] else sign * z[i]
    return sign * extreme


@step
def redraw_levels(cells: Cells, starts: Integers, stream: Stream) -> None:
    """Draw the even levels given the odd ones, then the odd given the even.

    Given its two neighbours a level's cells are independent, so each half is one vector draw.
    """
    levels = len(starts) - 1
    z, mean, lower, upper, centre, drawn = cells
    for parity in range(2):
        count = np.uint64(0)
        for level in range(parity, levels, 2):
            floor = level_extreme(z, starts, level - 1, 1.0) if level else -UNBOUNDED
            ceiling = level_extreme(z, starts, level + 1, -1.0) if level < levels - 1 else UNBOUNDED
            for i in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
                lower[count], upper[count], centre[count] = floor, ceiling, mean[i]
                count += np.uint64(1)
        draw_truncated(lower, upper, centre, stream, drawn[:count])
        count = np.uint64(0)
        for level in range(parity, levels, 2):
            for i in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
                z[i] = drawn[count]
                count += np.uint64(1)
