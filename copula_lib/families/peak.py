"""The search for a likelihood's peak along a family's *strength*, atanh of its unrotated tau.

A likelihood is `terms(*data, parameters)`, with a row for each parameter that sums to its log.
`rough` is the family's `rough_parameter`. If both are `compilable`, so is the whole search.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from copula_lib.families.loops import compilable
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.optimise import MAX_STEPS, bracketed_step
from copula_lib.numerics.sums import dot

REACH = 5.0  # up to |tau| = 0.9999
SPACING = 1e-4  # of the finite differences
_SMALL_SAMPLE = 30  # below this the likelihood may have several peaks
_SCAN = 0.25 * np.arange(-7, 8)  # the starts that are then tried, up to |tau| = 0.94
_WEAK = 0.5  # heavy ties can leave a second peak across zero, but only from one this weak

Terms = Callable[..., Floats]
Rough = Callable[[Any], Any]

compilable(bracketed_step)


@kernel
def row_totals(terms: Floats) -> Floats:
    out = np.empty(len(terms))
    for k in range(len(terms)):
        out[k] = dot(terms[k], None)
    return out


@compilable
def values_at(
    terms: Terms, data: tuple[Any, ...], rough: Rough, strengths: Sequence[float] | Floats
) -> Floats:
    """The log likelihood at each strength."""
    parameters = np.empty(len(strengths))
    for k in range(len(strengths)):
        parameters[k] = rough(math.tanh(strengths[k]))
    return row_totals(terms(*data, parameters))


@compilable
def slope_and_curvature(left: float, centre: float, right: float) -> tuple[float, float]:
    """The slope and the curvature, from values `SPACING` apart."""
    if left == -math.inf:  # a point lies off the support of a negative Clayton copula
        return math.inf, math.nan
    return (right - left) / (2 * SPACING), (right - 2 * centre + left) / SPACING**2


@compilable
def nearest_peak(
    terms: Terms, data: tuple[Any, ...], rough: Rough, start: float, low: float
) -> tuple[float, bool]:
    """Its strength, which is at least `low`, and whether it is a turning point."""
    point, high, turning = min(max(start, low), REACH), REACH, False
    for _ in range(MAX_STEPS):
        near = values_at(terms, data, rough, (point - SPACING, point, point + SPACING))
        slope, curvature = slope_and_curvature(float(near[0]), float(near[1]), float(near[2]))
        point, low, high, turning, cornered = bracketed_step(point, slope, curvature, low, high)
        if turning or cornered:
            break
    return point, turning


@compilable
def highest_peak(
    terms: Terms, data: tuple[Any, ...], rough: Rough, start: float, low: float, n: int
) -> tuple[float, bool]:
    """The same, but with a look for other peaks where a likelihood of `n` rows may have them."""
    if n < _SMALL_SAMPLE:
        scan = np.maximum(_SCAN, low)
        start = float(scan[values_at(terms, data, rough, scan).argmax()])
    point, turning = nearest_peak(terms, data, rough, start, low)
    if low < -point and abs(point) < _WEAK:
        both = values_at(terms, data, rough, (point, -point))
        if both[1] > both[0]:
            point, turning = nearest_peak(terms, data, rough, -point, low)
    return point, turning
