"""Small dense linear algebra for compiled code, where a LAPACK call costs more than the work."""

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import step
from copula_lib.numerics.sums import dot


@step
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@step
def cholesky(matrix: Floats) -> float:
    """Replace a matrix, read from its lower triangle, by L with L L' = matrix.

    Returns log det L, which is not finite if the matrix is not positive definite.
    """
    log_determinant = 0.0
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j] - dot(matrix[j, :j], matrix[i])
            matrix[i, j] = np.sqrt(rest) if j == i else rest / matrix[j, j]
        for j in range(i + 1, len(matrix)):
            matrix[i, j] = 0.0
        log_determinant += np.log(matrix[i, i])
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


@step
def gram(rows: Floats, out: Floats) -> None:
    """out <- rows rows'."""
    for i in range(len(rows)):
        for j in range(i + 1):
            out[i, j] = out[j, i] = dot(rows[i], rows[j])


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
        solve_lower(lower, spare[i])
    gram(spare, out)


@step
def raise_diagonal(inverse: Floats, j: int, amount: float) -> None:
    """Update an inverse for `amount` added to entry (j, j), but only in the rows after j."""
    factor = -amount / (1.0 + amount * inverse[j, j])
    for i in range(j + 1, len(inverse)):
        add_multiple(inverse[i], factor * inverse[j, i], inverse[j])
