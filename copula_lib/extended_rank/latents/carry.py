"""Carries the latents of nested columns over to another correlation, keeping their levels.

Take a nest's residuals u given the other columns, with unit variances and correlation R = C C'.
A row must keep the latent of the column whose threshold it is near, and the others may move. So
swap u[k] with u[k + 1] in the rows past the middle of their two thresholds, from the last pair to
the first: the latent to keep is then the first. Each swap is a reflection that leaves N(0, R) as
it is, so C^-1 times the result is white noise. That noise gives latents under any other R, and
they keep their levels unless a row falls in a corner that the data leave empty.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.effects import own_latents
from copula_lib.extended_rank.latents.state import Latents, Ordering, column_of
from copula_lib.extended_rank.nests import Nest
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import add_multiple, add_rows, multiply
from copula_lib.numerics.sums import dot

_ROUNDING = 1e-9  # a residual that moves less than this has been kept


class Carried(NamedTuple):
    """Each is (column of the nest, row), in the units of u."""

    residuals: Floats
    lowest: Floats  # the range in which a cell keeps its level
    highest: Floats
    middles: Floats  # the sum of this column's threshold and the next one's
    noise: Floats
    moved: Floats


@step
def _swap(values: Floats, k: int, root: Floats, middle: Floats, shift: Floats) -> None:
    """The other residuals keep their regression on the pair."""
    outer, inner = values[k], values[k + 1]
    for i in range(len(shift)):
        shift[i] = inner[i] - outer[i] if outer[i] + inner[i] > middle[i] else 0.0
    distance = 1.0 - dot(root[k], root[k + 1])
    for m in range(len(values)):
        factor = (dot(root[m], root[k]) - dot(root[m], root[k + 1])) / distance
        add_multiple(values[m], 1.0 if m == k else -1.0 if m == k + 1 else factor, shift)


@step
def _set_ranges(
    ordering: Ordering, j: int, k: int, z: Floats, rising: bool, carried: Carried
) -> None:
    """Only the two end levels are free, up to the smallest latents of the second and the last.

    `z` holds the latents in the units of u, whose sign is reversed unless `rising`.
    """
    rows, starts = ordering.rows[j], ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
    sign, u = 1.0 if rising else -1.0, carried.residuals[k]
    first, last = np.inf, np.inf
    for i in rows[starts[1] : starts[2]]:
        first = min(first, sign * z[i])
    for i in rows[starts[-2] : starts[-1]]:
        last = min(last, sign * z[i])
    for place, i in enumerate(rows):
        down, up = -_ROUNDING, _ROUNDING
        if place >= starts[-1]:
            down, up = -np.inf, np.inf
        elif place < starts[1]:
            down, up = -np.inf, first - sign * z[i]
        elif place >= starts[-2] and sign * z[i] > last:
            down, up = last - sign * z[i], np.inf
        carried.lowest[k, i] = u[i] + (down if rising else -up)
        carried.highest[k, i] = u[i] + (up if rising else -down)
    for i in range(len(z)):
        carried.middles[k, i] += u[i] - z[i] + (last if rising else -first)
        if k:
            carried.middles[k - 1, i] += u[i] - z[i] + (first if rising else -last)


@kernel
def new_carried(
    ordering: Ordering, latents: Latents, nest: Nest, weights: Floats, sds: Floats, root: Floats
) -> Carried:
    """u is `weights` times the columns. `sds`, with the nest's signs, turn it back into latents."""
    (p, n), size, background = ordering.rows.shape, len(root), ordering.background
    room = np.zeros((6, size, n))
    carried = Carried(room[0], room[1], room[2], room[3], room[4], room[5])
    for k, j in enumerate(nest.columns):
        add_rows(carried.residuals[k], weights[k], latents.variables[-p:], None)
        z = own_latents(background, latents, j)
        multiply(z, 1.0 / sds[k])
        _set_ranges(ordering, j, k, z, sds[k] > 0.0, carried)
        add_multiple(carried.noise[k], 1.0, carried.residuals[k])
    for k in range(size - 2, -1, -1):
        _swap(carried.noise, k, root, carried.middles[k], carried.moved[0])
    for k in range(size):
        add_rows(carried.noise[k], -root[k, :k], carried.noise, None)
        multiply(carried.noise[k], 1.0 / root[k, k])
    return carried


@step
def keeps_levels(carried: Carried, root: Floats) -> bool:
    """Set `moved` to the residuals under this root."""
    moved, strays = carried.moved, 0
    for k in range(len(root)):
        multiply(moved[k], 0.0)
        add_rows(moved[k], root[k, : k + 1], carried.noise, None)
    for k in range(len(root) - 1):  # the last column has no middle, so its row is spare
        _swap(moved, k, root, carried.middles[k], carried.middles[-1])
    for k in range(len(root)):
        own, lowest, highest = moved[k], carried.lowest[k], carried.highest[k]
        for i in range(len(own)):
            strays += not lowest[i] < own[i] < highest[i]
    return strays == 0


@step
def take_moved(latents: Latents, nest: Nest, sds: Floats, carried: Carried) -> None:
    """A latent that was kept stays so to the last bit, or close neighbours might change places."""
    for k, j in enumerate(nest.columns):
        column, old, new = column_of(latents, j), carried.residuals[k], carried.moved[k]
        for i in range(len(old)):
            change = new[i] - old[i]
            column[i] += sds[k] * change if abs(change) > 2.0 * _ROUNDING else 0.0
