"""The search for a likelihood's peak along a family's *strength*, atanh of its unrotated tau."""

import math
from collections.abc import Callable

import numpy as np

from copula_lib.families.base import Family
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.optimise import maximise_scalar

REACH = 5.0  # up to |tau| = 0.9999
SPACING = 1e-4  # of the finite differences
_SMALL_SAMPLE = 30  # below this the likelihood may have several peaks
LogLikelihood = Callable[[Floats], Floats]  # at each of several parameters


@kernel
def rough_strength(u: Floats, first: Integers, v: Floats, second: Integers) -> float:
    """That of a normal copula with the Spearman's rho of u[first] and v[second]."""
    n = len(first)
    su = sv = suu = svv = suv = 0.0
    for i in range(n):
        a, b = u[first[i]], v[second[i]]
        su, sv, suu, svv, suv = su + a, sv + b, suu + a * a, svv + b * b, suv + a * b
    spearman = (n * suv - su * sv) / np.sqrt((n * suu - su * su) * (n * svv - sv * sv))
    return np.arctanh(np.arcsin(1.9999 * np.sin(np.pi / 6 * spearman)) * 2 / np.pi)


def least_strength(copula: Family) -> float:
    return -REACH if copula.has_negative_dependence else SPACING


def along(total: LogLikelihood, copula: Family, *strengths: float) -> list[float]:
    parameters = [copula.rough_parameter(math.tanh(each)) for each in strengths]
    return total(np.array(parameters)).tolist()


def differences(left: float, centre: float, right: float) -> tuple[float, float]:
    """The slope and the curvature, from values `SPACING` apart."""
    if left == -math.inf:  # a point lies off the support of a negative Clayton copula
        return math.inf, math.nan
    return (right - left) / (2 * SPACING), (right - 2 * centre + left) / SPACING**2


def climb(total: LogLikelihood, copula: Family, start: float, low: float) -> tuple[float, bool]:
    """The strength at the nearest peak, and whether it is a turning point."""

    def derivatives(point: float) -> tuple[float, float]:
        return differences(*along(total, copula, point - SPACING, point, point + SPACING))

    return maximise_scalar(derivatives, start, low, REACH)


def search(total: LogLikelihood, copula: Family, start: float, n: int) -> tuple[float, bool]:
    """The same for the highest peak."""
    low = least_strength(copula)
    if n < _SMALL_SAMPLE:
        scan = [max(0.25 * k, low) for k in range(-7, 8)]
        start = scan[np.argmax(along(total, copula, *scan))]
    point, inside = climb(total, copula, start, low)
    if low < -point and abs(point) < 0.5:  # heavy ties can leave a peak on each side of zero
        here, mirrored = along(total, copula, point, -point)
        if mirrored > here:
            return climb(total, copula, -point, low)
    return point, inside
