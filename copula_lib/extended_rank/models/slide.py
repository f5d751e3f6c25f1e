"""Slides the correlation of two columns, with the residuals of the coarser one held still.

In units of its residual sd, that column is t u + e, where u is the other, standardised, and
t = rho / sqrt(1 - rho^2). Given u and e, the data only confine t to the range that keeps the
column's order. In few rows that range is wide, while the latents themselves would pin t.
"""

import numpy as np

from copula_lib.extended_rank.latents.state import Latents, Ordering, SortedColumn
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.elementary import exp, larger, log
from copula_lib.numerics.jit import formula, step
from copula_lib.numerics.linalg import multiply
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.slice import slice_step
from copula_lib.numerics.stream import uniform

_WIDTH = 2.0  # of the range tried for Fisher's z, whose prior sd is about 0.6


@formula
def _sinh_and_cosh(z: float) -> tuple[float, float]:
    growth = exp(z)
    return 0.5 * (growth - 1.0 / growth), 0.5 * (growth + 1.0 / growth)


@step
def _log_density(z: float, given: tuple[Floats, Floats, Integers, float, float]) -> float:
    """Of Fisher's z, given the diagonal of the precision."""
    u, e, starts, df, coupling = given
    (t, stretch), floor = _sinh_and_cosh(z), -UNBOUNDED
    for level in range(len(starts) - 1):
        highest = depth = -UNBOUNDED
        for i in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
            latent = t * u[i] + e[i]
            highest, depth = larger(highest, latent), larger(depth, -latent)
        if not -depth > floor:
            return -np.inf
        floor = highest
    return coupling * t / stretch - (df - 1.0) * log(stretch)


@formula
def slide(
    ordering: Ordering,
    latents: Latents,
    precision: Floats,
    df: float,
    scale: Floats,
    cells: SortedColumn,
) -> None:
    """The diagonal of the precision stays, since the other column's scale would pin t too."""
    offsets, variables, u, e = ordering.offsets, latents.variables, cells.mean, cells.z
    j = 1 if offsets[2] - offsets[1] <= offsets[1] else 0
    own, other, rows = variables[j], variables[1 - j], ordering.rows[j]
    root, other_root = np.sqrt(precision[j, j]), np.sqrt(precision[1 - j, 1 - j])
    rho = -precision[0, 1] / (root * other_root)
    shrink, z = np.sqrt(1.0 - rho * rho), 0.5 * log((1.0 + rho) / (1.0 - rho))
    for i in range(len(rows)):
        scaled = other[rows[i]] * other_root
        u[i], e[i] = scaled * shrink, own[rows[i]] * root - rho * scaled
    starts, low = ordering.starts[offsets[j] : offsets[j + 1]], z - _WIDTH * uniform(latents.stream)
    given = u, e, starts, df, scale[0, 1] * root * other_root
    t, stretch = _sinh_and_cosh(
        slice_step(_log_density, given, z, (low, low + _WIDTH), latents.stream)
    )
    for i in range(len(rows)):
        own[rows[i]] = (t * u[i] + e[i]) / root
    multiply(other, shrink * stretch)
    precision[0, 1] = precision[1, 0] = -t / stretch * root * other_root
