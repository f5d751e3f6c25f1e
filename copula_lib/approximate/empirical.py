"""Empirical likelihood (Owen 1988) and its exponentially tilted form, BETEL (Schennach 2005).

Both are solved through their duals by Newton's method. The kernels take moments as (q, n).
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from copula_lib.numerics.arrays import Floats, with_gaps
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.elementary import exp, log
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    cholesky,
    gram,
    multiply,
    solve_lower,
    solve_upper,
)
from copula_lib.numerics.sums import dot
from copula_lib.result import Quantity, Result, Status

KINDS = ("el", "betel")
_MAX_STEPS = 200  # inside the hull ten are usual; only a point next to a face takes many
_MOST_HALVINGS = 60  # of a step, after which it is below rounding
_CHUNK = 512  # rows whose moments stay in the processor's first cache while they are multiplied
_SAFE_SQUARES = (1e-200, 1e200)  # a sum of squares beyond these may underflow or overflow
_REDUNDANT = 1e-22  # the share of a moment's sum of squares that rounding alone leaves unexplained
_DISTINCT = 1e-3  # with this share unexplained by the others, it is safe to use a moment as it is
# Newton's decrement is twice the gain that a step expects, and each step about squares it.
_SOLVED = 1e-12
_HESSIAN_SETTLED = 1e-4  # after such a step, the Hessian has moved too little to compute again


@dataclass(frozen=True, repr=False, eq=False)
class EmpiricalLikelihood(Result):
    """The result of `empirical_likelihood`. It unpacks as (log_ratio, weights).

    Attributes
    ----------
    log_ratio : float
        sum(log(n p)); minus infinity if zero is on or outside the hull of the moments.
    weights : ndarray
        The probability p of each row. It is 0 for a row with a gap, and for all outside the hull.
    dropped : int
        Rows left out because of a gap.

    Examples
    --------
    >>> import copula_lib as cl
    >>> cl.empirical_likelihood([-1.0, 3.0]).weights.round(2).tolist()
    [0.75, 0.25]
    """

    log_ratio: float
    weights: Floats
    dropped: int = 0
    codings: ClassVar[Mapping[Hashable, str]] = {}  # type: ignore[misc]

    def __getitem__(self, index: int) -> Any:
        return (self.log_ratio, self.weights)[index]

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        status: Status = "ok" if self.log_ratio > -np.inf else "boundary"
        return [Quantity("log_ratio", self.log_ratio, np.nan, np.nan, np.nan, status)]

    def _headline(self) -> str:
        return f"Empirical likelihood: {len(self.weights) - self.dropped:,} rows"


@step
def _orthonormalise(moments: Floats) -> int:
    """Gram-Schmidt in place, dropping redundant moments; the constraint they state is unchanged.

    Returns how many are left, or -1 if one is not finite.
    """
    rank = 0
    for k in range(len(moments)):
        row, largest = moments[k], 0.0
        size = dot(row, row)
        if not _SAFE_SQUARES[0] < size < _SAFE_SQUARES[1]:
            for value in row:
                largest = largest if largest > abs(value) else abs(value)
            for i in range(len(row) if largest else 0):
                row[i] /= largest
            size = dot(row, row)
        if size != size:
            return -1
        for earlier in range(rank):
            add_multiple(row, -dot(row, moments[earlier]), moments[earlier])
        left = dot(row, row)
        if left > _REDUNDANT * size:
            target, factor = moments[rank], 1.0 / np.sqrt(left)
            for i in range(len(row)):
                target[i] = row[i] * factor
            rank += 1
    return rank


@step
def _factor_gram(moments: Floats, system: Floats) -> bool:
    """Leave the Cholesky factor of sum(h h') in `system`, and say if it is well conditioned."""
    q = len(moments)
    matrix, sizes = system[:q], system[q]
    gram(moments, matrix)
    for k in range(q):
        sizes[k] = matrix[k, k]
    cholesky(matrix)
    for k in range(q):
        in_range = _SAFE_SQUARES[0] < sizes[k] < _SAFE_SQUARES[1]
        if not (in_range and matrix[k, k] ** 2 > _DISTINCT * sizes[k]):
            return False
    return True


@step
def _direction(
    moments: Floats, first: Floats, second: Floats, refresh: bool, system: Floats, out: Floats
) -> float:
    """Solve sum(second h h') d = sum(first h), write d . h to `out`, and return the decrement.

    `system` holds the matrix's factor, which is kept unless `refresh`, and then a row for d.
    """
    q, n = moments.shape
    matrix, move = system[:q], system[q]
    for k in range(q):
        move[k] = 0.0
        for other in range(k + 1 if refresh else 0):
            matrix[k, other] = 0.0
    for start in range(0, n, _CHUNK):
        stop = min(start + _CHUNK, n)
        curvatures, weighted = second[start:stop], out[: stop - start]
        for k in range(q):
            row = moments[k][start:stop]
            move[k] += dot(row, first[start:stop])
            if refresh:
                for i in range(len(row)):
                    weighted[i] = row[i] * curvatures[i]
                for other in range(k + 1):
                    matrix[k, other] += dot(weighted, moments[other][start:stop])
    if refresh:
        cholesky(matrix)
    solve_lower(matrix, move)
    decrement = dot(move, move)
    solve_upper(matrix, move)
    for start in range(0, n, _CHUNK):
        part = out[start : start + _CHUNK]
        for i in range(len(part)):
            part[i] = 0.0
        for k in range(q):
            add_multiple(part, move[k], moments[k][start:])
    return decrement


@step
def _owen(moments: Floats, system: Floats, weights: Floats, work: Floats) -> float:
    """The log ratio, with p = 1 / (n (1 + lambda . h)) left in `weights`.

    It starts from `_factor_gram`'s system. A step that at most halves every denominator always
    ascends, so no line search is needed.
    """
    n, refresh = len(weights), False
    denominators, change, squares = work[0], work[1], work[2]
    for i in range(n):
        weights[i], denominators[i] = 1.0, 1.0
    for _ in range(_MAX_STEPS):
        decrement = _direction(moments, weights, squares, refresh, system, change)
        if not decrement < np.inf:
            break
        refresh = decrement > _HESSIAN_SETTLED
        steep, fall = 0, 0.5
        for i in range(n if decrement > 0.25 else 0):  # it is the sum of the falls' squares
            steep += change[i] * weights[i] < -0.5
        for i in range(n if steep else 0):
            fall = fall if fall > -change[i] * weights[i] else -change[i] * weights[i]
        below, length = 0, 0.5 / fall
        for i in range(n):
            denominators[i] += length * change[i]
            weights[i] = 1.0 / denominators[i]
            squares[i] = weights[i] * weights[i]
            below += denominators[i] < 1.0
        if decrement < _SOLVED:
            total = dot(weights, None)
            if abs(total - n) > 1e-3:  # on a face of the hull, the weights off it are lost
                break
            multiply(weights, 1.0 / total)
            return -_sum_of_logs(denominators)
        if below == 0:  # lambda separates the moments from zero
            break
    return -np.inf


@step
def _sum_of_logs(values: Floats) -> float:
    """It overwrites them. Four share a logarithm, as their product is far from overflow."""
    size = len(values) // 4
    first, second = values[:size], values[size:]
    third, fourth = values[2 * size :], values[3 * size :]
    for i in range(size):
        first[i] = log(first[i] * second[i] * third[i] * fourth[i])
    total = dot(first, None)
    for value in fourth[size:]:
        total += log(value)
    return total


@step
def _tilted(moments: Floats, system: Floats, weights: Floats, work: Floats) -> float:
    """The same with p proportional to exp(lambda . h), where lambda minimises their sum."""
    n, refresh = len(weights), False
    tilt, change = work[0], work[1]
    for i in range(n):
        weights[i], tilt[i] = 1.0, 0.0
    total = float(n)
    for _ in range(_MAX_STEPS):
        decrement = _direction(moments, weights, weights, refresh, system, change)
        if not (decrement < np.inf and total > 0.5):  # inside the hull the sum is at least 1
            break
        length, before, refresh = 1.0, total, True
        for _ in range(_MOST_HALVINGS):
            for i in range(n):
                weights[i] = exp(tilt[i] - length * change[i])
            total = dot(weights, None)
            if total <= before * (1.0 + 1e-12):  # no rise, but for rounding
                break
            length /= 2
        add_multiple(tilt, -length, change)
        if dot(change, change) < 1e-10:  # the decrement would overlook rows of tiny weight
            multiply(weights, 1.0 / total)
            return dot(tilt, None) - n * np.log(total / n)
    return -np.inf


@kernel
def solve_dual(moments: Floats, tilted: bool) -> tuple[float, Floats]:
    """The log ratio, NaN if a moment is not finite, and the weights."""
    q, n = moments.shape
    system, weights, work = np.empty((q + 1, q)), np.empty(n), np.empty((3, n))
    basis = moments
    if not _factor_gram(moments, system):
        spare = moments.copy()
        rank = _orthonormalise(spare)
        if rank < 0:
            return np.nan, np.zeros(n)
        basis, system = spare[:rank], np.empty((rank + 1, rank))
        _factor_gram(basis, system)
    if tilted:
        log_ratio, vanishing = _tilted(basis, system, weights, work), 0
        # Weights this small may be rounding's stand-in for the zeros on a face of the hull.
        for i in range(n if log_ratio > -np.inf else 0):
            vanishing += weights[i] * n < 1e-10
        if vanishing:
            _factor_gram(basis, system)
            if _owen(basis, system, np.empty(n), work) == -np.inf:
                log_ratio = -np.inf
    else:
        log_ratio = _owen(basis, system, weights, work)
    return log_ratio, weights if log_ratio > -np.inf else np.zeros(n)


def empirical_likelihood(moments: Any, kind: str = "el") -> EmpiricalLikelihood:
    """The likelihood ratio that moments have mean zero.

    Parameters
    ----------
    moments : array of shape (n,) or (n, q)
        Rows with a gap, NaN or masked, are dropped.
    kind : {"el", "betel"}
        The empirical likelihood, or its exponentially tilted form.

    Returns
    -------
    EmpiricalLikelihood

    References
    ----------
    Owen (1988), Empirical likelihood ratio confidence intervals for a single functional,
    Biometrika 75. Schennach (2005), Bayesian exponentially tilted empirical likelihood,
    Biometrika 92.

    Examples
    --------
    >>> round(empirical_likelihood([-1.0, 3.0]).log_ratio, 4)  # weights 3/4 and 1/4
    -0.2877
    """
    check_choice("kind", kind, KINDS)
    values = with_gaps(moments)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"moments must have the shape (n,) or (n, q); got {values.shape}")
    by_moment = values.T if values.ndim == 2 else values[None]
    # Any layout but a writable C one would be compiled for all over again.
    by_moment = by_moment if by_moment.flags.carray else by_moment.copy()
    log_ratio, weights = solve_dual(by_moment, kind == "betel")
    if log_ratio == log_ratio:
        return EmpiricalLikelihood(log_ratio, weights)
    values = by_moment.T
    complete = ~np.isnan(values).any(axis=1)
    if np.isinf(values[complete]).any() or complete.sum() < 2:
        raise ValueError("moments must be finite, and leave two rows or more without a gap")
    log_ratio, weights[complete] = solve_dual(values[complete].T.copy(), kind == "betel")
    return EmpiricalLikelihood(log_ratio, weights, len(values) - int(complete.sum()))
