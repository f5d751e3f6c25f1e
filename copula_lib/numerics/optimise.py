"""Newton's method for likelihoods, in one dimension and in several."""

import math
from collections.abc import Callable

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.linalg import cholesky, solve_lower, solve_upper
from copula_lib.numerics.sums import dot

MAX_STEPS = 200  # far more than bisection alone would need; it only ends a search that has failed
_LAST_STEP = 1e-4  # convergence is quadratic, so taking a step this small ends within about 1e-8
_LAST_GAIN = 1e-5  # in log likelihood; under a very sharp peak, even a small step can gain more
_CLOSED_BRACKET = 1e-9  # below the precision that a turning point is found to
_LEAST_RIDGE, _MOST_RIDGE = 1e-8, 1e12  # the upper limit ends the search when there is a NaN
_MOST_HALVINGS = 50  # a step is then 1e-15 of itself, and lost in rounding
_ROUNDING = 1e-13  # a relative fall in the log likelihood that is put down to rounding


def bracketed_step(
    point: float, slope: float, curvature: float, low: float, high: float
) -> tuple[float, float, float, bool, bool]:
    """One step towards a maximum in [low, high]; compiled code can use it too.

    Gives the next point and bracket, whether that is the turning point, and whether the bracket has
    closed on an edge. A Newton step that leaves the bracket, or meets the wrong curvature, gives
    way to bisection.
    """
    low, high = (low, point) if slope < 0 else (point, high)
    move = -slope / curvature if -math.inf < curvature < 0 else math.nan
    if low <= point + move <= high:
        turning = abs(move) < _LAST_STEP and abs(move * slope) < _LAST_GAIN
        return point + move, low, high, turning, False
    cornered = high - low < _CLOSED_BRACKET
    return point if cornered else (low + high) / 2, low, high, False, cornered


def maximise_scalar(
    derivatives: Callable[[float], tuple[float, float]], start: float, low: float, high: float
) -> tuple[float, bool]:
    """A local maximum in [low, high], and whether it is a turning point and not an edge.

    `derivatives` gives the slope and the curvature.
    """
    point = min(max(start, low), high)
    for _ in range(MAX_STEPS):
        point, low, high, turning, cornered = bracketed_step(point, *derivatives(point), low, high)
        if turning or cornered:
            break
    return point, turning


@kernel
def newton_step(gradient: Floats, information: Floats) -> tuple[Floats, float]:
    """The step information^-1 gradient, and its product with the gradient.

    An information that is not positive definite gets a growing ridge until it is.
    """
    ridge = 0.0
    factor, move = information.copy(), gradient.copy()
    while not abs(cholesky(factor)) < np.inf and ridge < _MOST_RIDGE:
        ridge = 10.0 * ridge + _LEAST_RIDGE
        factor = information.copy()
        for i in range(len(move)):
            factor[i, i] += ridge * (1.0 + abs(factor[i, i]))
    solve_lower(factor, move)
    solve_upper(factor, move)
    return move, dot(move, gradient)


def maximise(
    objective: Callable[[Floats], tuple[float, Floats, Floats]], start: Floats
) -> tuple[Floats, float, Floats, bool]:
    """The maximiser, the maximum, the information there, and whether the steps converged.

    `objective` gives a log likelihood, its gradient and the lower triangle of its information.
    """
    point = start
    value, gradient, information = objective(point)
    for _ in range(MAX_STEPS):
        move, gain = newton_step(gradient, information)
        if gain < _LAST_STEP**2:
            return point + move, value + gain / 2, information, True
        for _ in range(_MOST_HALVINGS):
            trial = objective(point + move)
            if trial[0] > value - _ROUNDING * abs(value):
                break
            move /= 2
        else:
            break
        point = point + move
        value, gradient, information = trial
    return point, value, information, False


def bisect(holds: Callable[[float], bool], inner: float, outer: float) -> float:
    """Where a condition that holds at `inner` first fails on the way to `outer`."""
    for _ in range(24):  # halvings, which leave 6e-8 of the distance
        middle = (inner + outer) / 2
        inner, outer = (middle, outer) if holds(middle) else (inner, middle)
    return outer
