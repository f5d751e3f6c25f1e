"""Fixed quadrature rules on (0, 1), as (nodes, weights)."""

from functools import cache

import numpy as np

from copula_lib.numerics.arrays import Floats

_REACH = 3.2  # the outermost tanh-sinh nodes are then within 1e-16 of 0 and 1


@cache
def gauss_legendre(size: int) -> tuple[Floats, Floats]:
    """Exact for polynomials of degree below 2 * size."""
    nodes, weights = np.polynomial.legendre.leggauss(size)
    return (nodes + 1) / 2, weights / 2


def tanh_sinh(size: int) -> tuple[Floats, Floats]:
    """Nodes crowd at both ends, which suits an integrand that peaks or turns sharply there."""
    t, spacing = np.linspace(-_REACH, _REACH, size, retstep=True)
    inner = np.pi / 2 * np.sinh(t)
    return 1 / (1 + np.exp(-2 * inner)), spacing * np.pi / 4 * np.cosh(t) / np.cosh(inner) ** 2
