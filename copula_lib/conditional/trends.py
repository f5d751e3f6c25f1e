"""Least-squares polynomials in each covariate, fitted to the two responses within a cell.

A curve needs some forty such fits to a few hundred rows. Through NumPy's SVD and the array
operations around it, they took about a sixth of a spline fit's time.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import add_multiple, multiply
from copula_lib.numerics.sums import dot

_REDUNDANT = 1e-18  # a term's mean square that only rounding leaves unexplained by earlier terms


class Trend(NamedTuple):
    """Entry k of `terms` and of `squares` is for degree k; the fit of degree 0 is the mean."""

    residuals: Floats  # (rows, 2), after the highest degree
    terms: Integers  # how many are not redundant, besides the constant
    squares: Floats  # (degrees, 2, 2): the residuals' sums of squares and of products


@step
def _chebyshev_terms(positions: Floats, basis: Floats) -> None:
    """After the constant row, a row for each degree and covariate, which is scaled to [-1, 1]."""
    n, d = positions.shape
    for axis in range(d):
        low = high = positions[0, axis]
        for i in range(n):
            low, high = min(low, positions[i, axis]), max(high, positions[i, axis])
        for k in range(1 + axis, len(basis), d):
            row, first = basis[k], basis[1 + axis]
            if k <= d:
                for i in range(n):
                    row[i] = 2 * (positions[i, axis] - low) / (high - low + 1e-300) - 1
            else:
                last, earlier = basis[k - d], basis[max(k - 2 * d, 0)]
                for i in range(n):
                    row[i] = 2 * first[i] * last[i] - earlier[i]


@step
def _make_orthogonal(basis: Floats, k: int) -> bool:
    """Gram-Schmidt for row k. A redundant row becomes zero, and the result is then False."""
    row = basis[k]
    for _ in range(2):  # the second pass removes what cancellation left of the earlier rows
        before = dot(row, row)
        for earlier in range(k):
            add_multiple(row, -dot(row, basis[earlier]), basis[earlier])
        left = dot(row, row)
        if left > before / 100:
            break
    kept = left > _REDUNDANT * len(row)
    multiply(row, 1 / np.sqrt(left) if kept else 0.0)
    return kept


@kernel
def _least_squares(
    scores: Floats, positions: Floats, degree: int
) -> tuple[Floats, Integers, Floats]:
    n, d = positions.shape
    basis, residuals = np.ones((1 + degree * d, n)), np.empty((2, n))
    terms, squares = np.empty(degree + 1, np.int64), np.empty((degree + 1, 2, 2))
    x, y, count = residuals[0], residuals[1], -1
    for i in range(n):
        x[i], y[i] = scores[i, 0], scores[i, 1]
    _chebyshev_terms(positions, basis)
    for k in range(len(basis)):
        count += _make_orthogonal(basis, k)
        add_multiple(x, -dot(x, basis[k]), basis[k])
        add_multiple(y, -dot(y, basis[k]), basis[k])
        if k % d == 0:
            own = squares[k // d]
            terms[k // d], own[0, 0], own[1, 1] = count, dot(x, x), dot(y, y)
            own[0, 1] = own[1, 0] = dot(x, y)
    return residuals, terms, squares


def fit_trend(scores: Floats, positions: Floats, degree: int) -> Trend:
    """`scores` is (rows, 2), and `positions` is (rows, covariates)."""
    scores, positions = np.ascontiguousarray(scores), np.ascontiguousarray(positions)
    residuals, terms, squares = _least_squares(scores, positions, degree)
    return Trend(residuals.T, terms, squares)
