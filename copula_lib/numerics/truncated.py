"""Unit-variance normals truncated to intervals, exact in far tails and in tiny intervals."""

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.normal import UNBOUNDED, cdf, quantile
from copula_lib.numerics.stream import Stream, exponential, reserve, uniform, uniform_at

_FAR = 30.0  # beyond this the CDF nears underflow
_NARROW = 1e-6  # below this a difference of CDFs has lost too many digits


@formula
def _beyond_inversion(lower: float, upper: float) -> bool:
    """Whether the interval is too narrow or too far out for the CDF to be inverted accurately."""
    return (upper - lower < _NARROW) | (lower > _FAR) | (upper < -_FAR)


@step
def _by_rejection(lower: float, upper: float, mean: float, stream: Stream) -> float:
    """A uniform proposal where the density is nearly flat, else an exponential off the near end."""
    width = upper - lower
    if not width > 0.0:
        return lower
    above = lower + upper > 2.0 * mean
    near = lower - mean if above else mean - upper
    while True:
        if near * width < 1.0:
            depth = width * uniform(stream)
            penalty = depth * (near + 0.5 * depth) + (0.5 * near * near if near < 0.0 else 0.0)
        else:
            depth = exponential(stream) / near
            penalty = 0.5 * depth * depth if depth < width else np.inf
        if not exponential(stream) < penalty:
            return lower + depth if above else upper - depth


@kernel
def draw_truncated(lower: Floats, upper: Floats, mean: Floats, stream: Stream, out: Floats) -> None:
    """out[i] ~ N(mean[i], 1) on [lower[i], upper[i]]; an open end is `UNBOUNDED`.

    Each interval is mirrored into the lower tail, where the CDF is accurate, and inverted. The
    stages are separate loops because short loop bodies overlap better in the processor.
    """
    n = len(out)
    start = reserve(stream, n)
    closed = 0
    for i in range(n):
        closed += upper[i] - lower[i] < 0.5 * UNBOUNDED
    for i in range(n):
        a, b = lower[i] - mean[i], upper[i] - mean[i]
        out[i] = uniform_at(start, i) * cdf(-a if a + b > 0.0 else b)
    for i in range(n if closed else 0):
        a, b = lower[i] - mean[i], upper[i] - mean[i]
        out[i] += (1.0 - uniform_at(start, i)) * cdf(-b if a + b > 0.0 else a)
    hard = 0
    for i in range(n):
        low, high, centre = lower[i], upper[i], mean[i]
        a, b = low - centre, high - centre
        deviate = quantile(out[i])
        value = centre - deviate if a + b > 0.0 else centre + deviate
        value = value if value > low else low
        out[i] = value if value < high else high
        hard += _beyond_inversion(a, b)
    if hard:
        for i in range(n):
            if _beyond_inversion(lower[i] - mean[i], upper[i] - mean[i]):
                out[i] = _by_rejection(lower[i], upper[i], mean[i], stream)
