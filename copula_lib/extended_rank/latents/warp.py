"""Moves that shift and stretch a whole column, which single latents cannot do.

A knot is the smallest latent of a level. When a knot moves, the latents between it and its
neighbours move linearly with it and those past the outer knots move rigidly, so the ordering
holds whatever the ties. One pass reduces the column to a quadratic in the knots' displacements,
the knots then move at every scale without touching the column, and one pass applies the result.
"""

import numpy as np

from copula_lib.extended_rank.latents.gibbs import level_extreme
from copula_lib.extended_rank.latents.state import SortedColumn
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import formula, step
from copula_lib.numerics.stream import Stream, fill_normal, uniform
from copula_lib.numerics.sums import sums_of_products

# Rows of the knot table. PULL is the gradient of half the squared residuals; CURVE and COUPLE are
# the diagonal and off-diagonal of its second derivative.
CELL, ORIGIN, PLACE, PULL, CURVE, COUPLE, SHARE, NOISE = range(8)
KNOT_ROWS = 8
_KNOTS_PER_ROOT_N = 0.5  # more knots cost more, and mix no better
_moments = sums_of_products([(0, 2), (0, 0), (1, 2), (0, 1)])


@step
def _choose_knots(
    z: Floats, starts: Integers, level_at: Integers, stream: Stream, knots: Floats
) -> int:
    """Every level if there are few, else a random grid that is denser in the tails."""
    wanted = 2 + int(_KNOTS_PER_ROOT_N * np.sqrt(len(z)))
    cuts = len(starts) - 2
    offset = uniform(stream)
    count = previous = 0
    for k in range(cuts if cuts < wanted else wanted):
        at = (k + offset) / wanted
        cell = int((len(z) - 1) * at * at * (3.0 - 2.0 * at) + 0.5)
        level = k + 1 if cuts <= wanted else level_at[cell]
        if level > previous:
            knots[CELL, count] = starts[level]
            knots[ORIGIN, count] = knots[PLACE, count] = level_extreme(z, starts, level, -1.0)
            knots[PULL, count] = knots[CURVE, count] = knots[COUPLE, count] = 0.0
            count += 1
            previous = level
    return count


@formula
def _segment(knots: Floats, count: int, k: int, n: int) -> tuple[int, int, int, int, float]:
    """The cells just below knot k, the knots on their two sides, and 1 / width (0 in a tail)."""
    left, right = k - 1 if k else 0, k if k < count else count - 1
    width = knots[ORIGIN, right] - knots[ORIGIN, left]
    first = int(knots[CELL, left]) if k else 0
    last = int(knots[CELL, right]) if k < count else n
    return first, last, left, right, 1.0 / width if width > 0.0 else 0.0


@step
def _summarise(z: Floats, cells: SortedColumn, knots: Floats, count: int) -> None:
    """A cell's share is that which it takes of the right knot's move; the rest is the left's."""
    mean, share, residual = cells.mean, cells.lower, cells.upper
    for i in range(len(z)):
        residual[i] = z[i] - mean[i]
    for k in range(count + 1):
        first, last, left, right, per_width = _segment(knots, count, k, len(z))
        origin = knots[ORIGIN, left]
        for i in range(np.uint64(first), np.uint64(last)):
            share[i] = (z[i] - origin) * per_width
        shares, squares, residuals, products = _moments(
            (share[first:], residual[first:], None), last - first
        )
        knots[PULL, left] += residuals - products
        knots[PULL, right] += products
        knots[CURVE, left] += last - first - 2.0 * shares + squares
        knots[CURVE, right] += squares
        knots[COUPLE, left] += shares - squares


@step
def _move_knot(
    knots: Floats, count: int, k: int, reach: int, noise: float, climbing: bool, stream: Stream
) -> None:
    """Metropolis step for knot k, with the knots `reach` to either side held still.

    With a and b cells inside the two stretched parts, the log density of a displacement d is
    a log(1 + d / left width) + b log(1 - d / right width) - pull d - curve d^2 / 2.
    The proposal is the normal that one Newton step gives.
    """
    left, right, place = k - reach, k + reach, knots[PLACE, k]
    a = b = per_left = per_right = 0.0
    if left >= 0:
        a, per_left = knots[CELL, k] - knots[CELL, left] - 1.0, 1.0 / (place - knots[PLACE, left])
    if right < count:
        b = knots[CELL, right] - knots[CELL, k] - 1.0
        per_right = 1.0 / (knots[PLACE, right] - place)
    first = np.uint64(left + 1 if left >= 0 else 0)
    last = np.uint64(right if right < count else count)
    pull = curve = carried = 0.0
    for i in range(first, last):
        distance = knots[PLACE, i] - place
        share = 1.0 + distance * (per_left if distance < 0.0 else -per_right)
        knots[SHARE, i] = share
        pull += share * knots[PULL, i]
        curve += share * (share * knots[CURVE, i] + 2.0 * carried)
        carried = share * knots[COUPLE, i]

    forward = curve + a * per_left * per_left + b * per_right * per_right
    drift = (a * per_left - b * per_right - pull) / forward
    shift = drift + noise / np.sqrt(forward)
    stretch_left, stretch_right = 1.0 + shift * per_left, 1.0 - shift * per_right
    if not (stretch_left > 0.0 and stretch_right > 0.0):
        return
    per_left, per_right = per_left / stretch_left, per_right / stretch_right
    backward = curve + a * per_left * per_left + b * per_right * per_right
    miss = shift + (a * per_left - b * per_right - pull - curve * shift) / backward
    gain = a * log(stretch_left) + b * log(stretch_right) - shift * (pull + 0.5 * curve * shift)
    chance = uniform(stream)
    needed = 0.5 * (log(chance * chance * forward / backward) + backward * miss * miss - noise**2)
    if not (gain > needed or (climbing and gain > 0.0)):
        return
    for i in range(first, last):
        move, j = shift * knots[SHARE, i], np.int64(i)
        knots[PLACE, i] += move
        knots[PULL, i] += move * knots[CURVE, i]
        if j > 0:
            knots[PULL, j - 1] += move * knots[COUPLE, j - 1]
        if j < count - 1:
            knots[PULL, j + 1] += move * knots[COUPLE, i]


@step
def _apply(z: Floats, knots: Floats, count: int) -> None:
    for k in range(count + 1):
        first, last, left, right, per_width = _segment(knots, count, k, len(z))
        origin, place = knots[ORIGIN, left], knots[PLACE, left]
        stretch = (knots[PLACE, right] - place) * per_width if per_width else 1.0
        for i in range(np.uint64(first), np.uint64(last)):
            z[i] = place + (z[i] - origin) * stretch


@formula
def warp(
    cells: SortedColumn,
    starts: Integers,
    level_at: Integers,
    climbing: bool,
    stream: Stream,
    knots: Floats,
) -> None:
    """Move the knots at reaches 1, 2, 4, ...; the last spans them all and is a plain shift."""
    z = cells.z[: starts[-1]]
    count = _choose_knots(z, starts, level_at, stream, knots)
    if count == 0:
        return
    _summarise(z, cells, knots, count)
    fill_normal(stream, knots[NOISE, : 3 * count])
    reach, used = 1, 0
    while reach < 2 * count:
        for k in range(int(uniform(stream) * reach) % count, count, reach):
            _move_knot(knots, count, k, reach, knots[NOISE, used], climbing, stream)
            used += 1
        reach *= 2
    _apply(z, knots, count)
