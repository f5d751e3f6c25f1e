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
