"""Searches any likelihood of a family along its strength, as `families.peak` defines it."""

from collections.abc import Callable

import numpy as np

from copula_lib.families import peak
from copula_lib.families.base import Family
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel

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
    rho = 1.9999 * np.sin(np.pi / 6 * spearman)  # short of 2, so that the strength is finite
    return np.arctanh(np.arcsin(rho) * 2 / np.pi)


def least_strength(copula: Family) -> float:
    return -peak.REACH if copula.has_negative_dependence else peak.SPACING


def _as_terms(total: LogLikelihood, parameters: Floats) -> Floats:
    return total(parameters).reshape(-1, 1)


def along(total: LogLikelihood, copula: Family, *strengths: float) -> list[float]:
    """The log likelihood at each strength."""
    return peak.values_at(_as_terms, (total,), copula.rough_parameter, strengths).tolist()


def climb(total: LogLikelihood, copula: Family, start: float, low: float) -> tuple[float, bool]:
    """The strength at the nearest peak, and whether it is a turning point."""
    return peak.nearest_peak(_as_terms, (total,), copula.rough_parameter, start, low)


def search(total: LogLikelihood, copula: Family, start: float, n: int) -> tuple[float, bool]:
    """The same for the highest peak."""
    low = least_strength(copula)
    return peak.highest_peak(_as_terms, (total,), copula.rough_parameter, start, low, n)
