"""Steps for each latent within its level: Hoff's Gibbs step, and a quicker one.

Here and in the other moves, `z` holds a column's observed latents sorted by level, and `mean` their
conditional means; both are divided by the conditional sd, so z ~ N(mean, 1) within the ordering.
"""

import numpy as np

from copula_lib.extended_rank.latents.state import SortedColumn
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.elementary import larger
from copula_lib.numerics.jit import formula, step
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.stream import Stream, polar_at, reserve
from copula_lib.numerics.truncated import draw_truncated

# A mirrored latent moves on by up to this share of its slice. With none, its distance from its
# mean would hardly change; half as much as this mixes no better.
_JITTER = 0.5


@formula
def level_extreme(z: Floats, starts: Integers, level: int, sign: float) -> float:
    """A level's largest latent (sign 1) or its smallest (sign -1)."""
    first, last = np.uint64(starts[level]), np.uint64(starts[level + 1])
    extreme = -UNBOUNDED
    for i in range(first, last):
        extreme = larger(extreme, sign * z[i])
    return sign * extreme


@step
def redraw_levels(cells: SortedColumn, starts: Integers, stream: Stream) -> None:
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


@step
def mirror_levels(cells: SortedColumn, starts: Integers, stream: Stream) -> None:
    """An over-relaxed slice step (Neal 2003), which needs no normal CDF or quantile.

    Given a uniform height under its density, a latent is uniform on the slice at that height,
    between its neighbouring levels. It goes to near its mirror image in that slice.
    """
    z, mean, reach, jitter = cells.z, cells.mean, cells.lower, cells.upper
    levels, start, floor = len(starts) - 1, reserve(stream, starts[-1]), -UNBOUNDED
    for i in range(starts[-1]):
        depth, jitter[i] = polar_at(start, i)
        reach[i] = np.sqrt((z[i] - mean[i]) ** 2 + depth)
    for level in range(levels):
        ceiling = level_extreme(z, starts, level + 1, -1.0) if level < levels - 1 else UNBOUNDED
        highest = floor
        for i in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
            low, high = larger(mean[i] - reach[i], floor), -larger(-mean[i] - reach[i], -ceiling)
            above = abs(high - z[i] + _JITTER * jitter[i] * (high - low))
            z[i] = high - abs(high - low - above)  # what passes an end is folded back
            highest = larger(highest, z[i])
        floor = highest
