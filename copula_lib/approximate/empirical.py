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
from copula_lib.numerics.linalg import add_multiple, cholesky, solve_lower, solve_upper
from copula_lib.numerics.sums import dot
from copula_lib.result import Quantity, Result, Status

KINDS = ("el", "betel")
_MAX_STEPS = 200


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
        if not 1e-200 < size < 1e200:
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
        if left > 1e-22 * size:
            target, factor = moments[rank], 1.0 / np.sqrt(left)
            for i in range(len(row)):
                target[i] = row[i] * factor
            rank += 1
    return rank


@step
def _direction(
    moments: Floats, first: Floats, second: Floats, system: Floats, out: Floats
) -> float:
    """Solve sum(second h h') d = sum(first h), write d . h to `out`, and return the decrement."""
    q = len(moments)
    matrix, move = system[:q], system[q]
    for k in range(q):
        row = moments[k]
        move[k] = dot(row, first)
        for i in range(len(out)):
            out[i] = row[i] * second[i]
        for other in range(k + 1):
            matrix[k, other] = dot(out, moments[other])
    cholesky(matrix)
    solve_lower(matrix, move)
    decrement = dot(move, move)
    solve_upper(matrix, move)
    for i in range(len(out)):
        out[i] = 0.0
    for k in range(q):
        add_multiple(out, move[k], moments[k])
    return decrement


@step
def _owen(moments: Floats, system: Floats, work: Floats) -> float:
    """p = 1 / (n (1 + lambda . h)), left in work[0].

    A step that at most halves every denominator always ascends, so no line search is needed.
    """
    n = moments.shape[1]
    weights, squares, tilt, change = work[0], work[1], work[2], work[3]
    for i in range(n):
        weights[i], squares[i], tilt[i] = 1.0, 1.0, 1.0
    for _ in range(_MAX_STEPS):
        decrement = _direction(moments, weights, squares, system, change)
        if not decrement < np.inf:
            break
        steep, fall = 0, 0.5
        for i in range(n):
            steep += change[i] * weights[i] < -0.5
        for i in range(n if steep else 0):
            fall = fall if fall > -change[i] * weights[i] else -change[i] * weights[i]
        below, length = 0, 0.5 / fall
        for i in range(n):
            tilt[i] += length * change[i]
            weights[i] = 1.0 / tilt[i]
            squares[i] = weights[i] * weights[i]
            below += tilt[i] < 1.0
        if decrement < 1e-12:
            total = dot(weights, None)
            if abs(total - n) > 1e-3:  # on a face of the hull, the weights off it are lost
                break
            for i in range(n):
                tilt[i] = log(tilt[i])
                weights[i] /= total
            return -dot(tilt, None)
        if below == 0:  # lambda separates the moments from zero
            break
    return -np.inf


@step
def _tilted(moments: Floats, system: Floats, work: Floats) -> float:
    """p proportional to exp(lambda . h), with lambda minimising their sum; left in work[0]."""
    n = moments.shape[1]
    weights, tilt, change = work[0], work[2], work[3]
    for i in range(n):
        weights[i], tilt[i] = 1.0, 0.0
    total = float(n)
    for _ in range(_MAX_STEPS):
        decrement = _direction(moments, weights, weights, system, change)
        if not (decrement < np.inf and total > 0.5):  # inside the hull the sum is at least 1
            break
        length, before = 1.0, total
        for _ in range(60):
            for i in range(n):
                weights[i] = exp(tilt[i] - length * change[i])
            total = dot(weights, None)
            if total <= before * (1.0 + 1e-12):
                break
            length /= 2
        add_multiple(tilt, -length, change)
        if dot(change, change) < 1e-10:
            for i in range(n):
                weights[i] /= total
            return dot(tilt, None) - n * np.log(total / n)
    return -np.inf


@kernel
def solve(moments: Floats, tilted: bool) -> tuple[float, Floats]:
    """The log ratio, NaN if a moment is not finite, and the weights. `moments` is overwritten."""
    n, rank = moments.shape[1], _orthonormalise(moments)
    if rank < 0:
        return np.nan, np.zeros(n)
    basis, system, work = moments[:rank], np.zeros((rank + 1, rank)), np.empty((4, n))
    log_ratio = _tilted(basis, system, work) if tilted else _owen(basis, system, work)
    weights = work[0].copy()
    if tilted and log_ratio > -np.inf:
        # Weights this small may be rounding's stand-in for the zeros on a face of the hull.
        vanishing = 0
        for i in range(n):
            vanishing += weights[i] * n < 1e-10
        if vanishing and _owen(basis, system, work) == -np.inf:
            log_ratio = -np.inf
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
    values = values.reshape(len(values), -1)
    log_ratio, weights = solve(values.T.copy(), kind == "betel")
    if log_ratio == log_ratio:
        return EmpiricalLikelihood(log_ratio, weights)
    complete = ~np.isnan(values).any(axis=1)
    if np.isinf(values[complete]).any() or complete.sum() < 2:
        raise ValueError("moments must be finite, and leave two rows or more without a gap")
    log_ratio, weights[complete] = solve(values[complete].T.copy(), kind == "betel")
    return EmpiricalLikelihood(log_ratio, weights, len(values) - int(complete.sum()))
