"""Small dense linear algebra for compiled code.

LAPACK's results change with the processor and its threads, and a chain would then not repeat.
`benchmarks/kernels.py` times these routines beside it.
"""

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import formula, step, template
from copula_lib.numerics.sums import dot, sums_of_products

_one_by_three = sums_of_products([(0, 1), (0, 2), (0, 3)])
# Nine running sums and their six rows just fill the sixteen vector registers of AVX2.
_three_by_three = sums_of_products([(a, b) for a in range(3) for b in range(3, 6)])


@step
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@formula
def _chosen(which: Integers | None, k: int) -> int:
    return k if which is None else which[k]


@step
def add_rows(target: Floats, factors: Floats, rows: Floats, which: Integers | None) -> None:
    """target += the sum of factors[k] rows[which[k]], or rows[k]; up to four rows to a pass."""
    k = 0
    while k < len(factors):
        if factors[k] == 0.0:
            k += 1
        elif k + 4 > len(factors) or factors[k + 1] == 0.0:
            add_multiple(target, factors[k], rows[_chosen(which, k)])
            k += 1
        else:
            a, b, c, d = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
            w, x = rows[_chosen(which, k)], rows[_chosen(which, k + 1)]
            y, z = rows[_chosen(which, k + 2)], rows[_chosen(which, k + 3)]
            for i in range(len(target)):
                target[i] += (a * w[i] + b * x[i]) + (c * y[i] + d * z[i])
            k += 4


@step
def cholesky(matrix: Floats) -> float:
    """Replace a matrix, read from its lower triangle, by L with L L' = matrix.

    Returns log det L, which is not finite if the matrix is not positive definite.
    """
    log_determinant, last = 0.0, len(matrix) - 1
    for j in range(last + 1):
        own = matrix[j]
        own[j] = np.sqrt(own[j] - dot(own[:j], own))
        log_determinant, scale = log_determinant + np.log(own[j]), 1.0 / own[j]
        for i in range(j + 1, last + 1, 3):
            rows = own, matrix[i], matrix[min(i + 1, last)], matrix[min(i + 2, last)]
            sums = _one_by_three(rows, j)
            for k in range(min(3, last + 1 - i)):
                matrix[i + k, j], own[i + k] = (matrix[i + k, j] - sums[k]) * scale, 0.0
    return log_determinant


@step
def solve_lower(lower: Floats, vector: Floats) -> None:
    """vector <- L^-1 vector."""
    for i in range(len(vector)):
        vector[i] = (vector[i] - dot(lower[i, :i], vector)) / lower[i, i]


@step
def solve_upper(lower: Floats, vector: Floats) -> None:
    """vector <- L'^-1 vector."""
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= lower[i, i]
        add_multiple(vector[:i], -vector[i], lower[i])


@template
def _three_rows(rows: Floats, i: int) -> tuple[Floats, Floats, Floats]:
    return rows[i], rows[min(i + 1, len(rows) - 1)], rows[min(i + 2, len(rows) - 1)]


@step
def times_transposed(left: Floats, right: Floats, out: Floats, symmetric: bool) -> None:
    """out <- left right', over the length of the rows of `left`."""
    for i in range(0, len(left), 3):
        for j in range(0, i + 1 if symmetric else len(right), 3):
            sums = _three_by_three(_three_rows(left, i) + _three_rows(right, j), left.shape[1])
            for a in range(min(3, len(left) - i)):
                for b in range(min(3, len(right) - j)):
                    out[i + a, j + b] = sums[3 * a + b]
                    if symmetric:
                        out[j + b, i + a] = sums[3 * a + b]


@step
def gram(rows: Floats, out: Floats) -> None:
    """out <- rows rows'."""
    times_transposed(rows, rows, out, True)


@step
def copy_into(target: Floats, source: Floats) -> None:
    """As much of the source as the target has room for."""
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = source[i, j]


@step
def multiply(target: Floats, factor: float) -> None:
    for i in range(len(target)):
        target[i] *= factor


@step
def multiply_both_ways(matrix: Floats, j: int, factor: float) -> None:
    """Row j and column j, so their shared entry twice."""
    for k in range(len(matrix)):
        matrix[j, k] *= factor
        matrix[k, j] *= factor


@step
def add_outer(matrix: Floats, factor: float, vector: Floats) -> None:
    """matrix += factor vector vector'. The vector must lie outside the matrix."""
    for i in range(len(matrix)):
        add_multiple(matrix[i], factor * vector[i], vector)


@step
def invert(lower: Floats, spare: Floats, out: Floats) -> None:
    """out <- (L L')^-1. `spare` has the shape of `out`, which may be L itself."""
    for i in range(len(lower)):
        for j in range(len(lower)):
            spare[i, j] = i == j
    for j in range(len(lower)):  # this order leaves the sums independent of each other
        scale = 1.0 / lower[j, j]
        for i in range(j + 1):
            spare[i, j] = (spare[i, j] - dot(lower[j, i:j], spare[i, i:])) * scale
    gram(spare, out)


@step
def raise_diagonal(inverse: Floats, j: int, amount: float) -> None:
    """Update an inverse for `amount` added to entry (j, j), but only in the rows after j."""
    factor = -amount / (1.0 + amount * inverse[j, j])
    for i in range(j + 1, len(inverse)):
        add_multiple(inverse[i], factor * inverse[j, i], inverse[j])
