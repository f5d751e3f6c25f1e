"""The polyserial correlation of a normal variable with an ordinal one (Poon and Lee 1987)."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri

from copula_lib.families.normal import Normal
from copula_lib.frequentist.estimate import Estimate, Status
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.normal import density
from copula_lib.numerics.optimise import maximise, maximise_scalar, newton_step
from copula_lib.numerics.probit import ordered_probit
from copula_lib.numerics.sums import dot
from copula_lib.ranks.columns import complete_rows
from copula_lib.ranks.levels import sort_levels

MAX_LEVELS = 2_000
_REACH = 12.0  # in atanh(rho)
_NONE_PINNED = np.empty(0, np.int64)


@kernel
def _standardise(x: Floats, rows: Integers, starts: Integers, cuts: Floats) -> tuple[Any, ...]:
    """x in level order with mean 0 and variance 1, its log sd, a first rho, and the separation.

    The separation is 1 or -1 if the levels' ranges of x do not overlap, and else 0.
    """
    n = len(x)
    design = np.empty((1, n))
    z = design[0]
    rising = falling = True
    below_low, below_high = np.inf, -np.inf
    largest = 0.0
    for level in range(len(starts) - 1):
        low, high = np.inf, -np.inf
        for i in range(starts[level], starts[level + 1]):
            z[i] = value = x[rows[i]]
            low, high = value if value < low else low, value if value > high else high
        rising, falling = rising and low >= below_high, falling and high <= below_low
        below_low, below_high = low, high
        largest = max(largest, -low, high)
    mean = 0.0
    for i in range(n):
        z[i] /= largest  # so that squares neither overflow nor underflow
        mean += z[i]
    for i in range(n):
        z[i] -= mean / n
    sd = np.sqrt(dot(z, z) / n)
    for i in range(n):
        z[i] /= sd
    covariance = heights = 0.0
    for level in range(1, len(starts) - 1):
        heights += density(cuts[level - 1])
        for i in range(starts[level], starts[level + 1]):
            covariance += level * z[i]
    return design, np.log(sd * largest), covariance / n / heights, int(rising) - int(falling)


def _full_likelihood(
    design: Floats, starts: Integers, cuts: Floats, start: float
) -> tuple[float, float, Status, float, Floats]:
    """An ordered probit of y on standardised x, whose slope b gives rho = b / sqrt(1 + b^2)."""
    parameters, log_likelihood, information, converged = maximise(
        lambda parameters: ordered_probit(design, starts, _NONE_PINNED, parameters),
        np.append(cuts, start) / math.sqrt(1 - start**2),
    )
    slope, last = float(parameters[-1]), np.zeros(len(parameters))
    last[-1] = 1
    # The second term is the uncertainty of the sd that x was divided by.
    variance = newton_step(last, information)[1] + slope**2 / (2 * design.shape[1])
    stretch = math.hypot(1, slope)
    status: Status = "ok" if converged else "unconverged"
    se = math.sqrt(variance) / stretch**3
    return slope / stretch, se, status, log_likelihood, parameters[:-1] / stretch


@kernel
def _along_rho(design: Floats, starts: Integers, cuts: Floats, point: float) -> tuple[float, ...]:
    """The log likelihood, slope and curvature in atanh(rho), with the thresholds held still."""
    size, shrink = len(cuts) + 1, np.sqrt(1.0 - 1.0 / design.shape[1])  # for the n - 1 sd
    parameters, tangent = np.empty(size), np.empty(size)
    for k in range(size - 1):
        parameters[k], tangent[k] = cuts[k] * np.cosh(point), cuts[k] * np.sinh(point)
    parameters[-1], tangent[-1] = shrink * np.sinh(point), shrink * np.cosh(point)
    value, gradient, information = ordered_probit(design, starts, np.empty(0, np.int64), parameters)
    curvature = dot(gradient, parameters)
    for k in range(size):
        row = information[k]
        curvature -= tangent[k] * (2.0 * dot(tangent[:k], row) + tangent[k] * row[k])
    return value, dot(gradient, tangent), curvature


def _two_step(
    design: Floats, starts: Integers, cuts: Floats, start: float
) -> tuple[float, float, Status, float, Floats]:
    latest: tuple[float, ...] = ()

    def derivatives(point: float) -> tuple[float, float]:
        nonlocal latest
        latest = _along_rho(design, starts, cuts, point)
        return latest[1], latest[2]

    point, inside = maximise_scalar(derivatives, math.atanh(start), -_REACH, _REACH)
    if not inside or abs(point) > _REACH - 1:
        return math.copysign(1, point), math.nan, "boundary", math.nan, cuts
    value, slope, curvature = latest
    rho = math.tanh(point)
    return rho, (1 - rho**2) / math.sqrt(-curvature), "ok", value - slope**2 / curvature / 2, cuts


def polyserial(x: Any, y: Any, method: str = "ml") -> Estimate:
    """The correlation of continuous `x`, taken as normal, with the normal latent of ordinal `y`.

    "ml" maximises over every parameter. "two-step" takes the thresholds from y's margin and the
    mean and sd from x, and its standard error treats them as known.
    """
    check_choice("method", method, ("ml", "two-step"))
    (continuous, ordinal), dropped = complete_rows([("x", x), ("y", y)])
    levels, n = sort_levels(ordinal.values), len(ordinal.values)
    if levels.size > MAX_LEVELS:
        raise ValueError(
            f"column {ordinal.name!r} has {levels.size:,} levels and the limit is {MAX_LEVELS:,}; "
            "the ordinal variable comes second"
        )
    cuts = ndtri(levels.starts[1:-1] / n)
    design, log_sd, start, separation = _standardise(
        continuous.values, levels.rows, levels.starts, cuts
    )
    if separation and (
        method == "ml" or _cuts_separate(design[0], levels.starts, cuts, separation)
    ):
        return Estimate(
            float(separation), math.nan, "boundary", n, dropped, math.nan, Normal(), None, cuts
        )
    fit = _full_likelihood if method == "ml" else _two_step
    rho, se, status, log_likelihood, cuts = fit(
        design, levels.starts, cuts, min(max(start, -0.95), 0.95)
    )
    log_likelihood -= n * (log_sd + (1 + math.log(2 * math.pi)) / 2)
    return Estimate(rho, se, status, n, dropped, log_likelihood, Normal(), None, cuts)


def _cuts_separate(z: Floats, starts: Integers, cuts: Floats, sign: int) -> bool:
    """Whether the margin's thresholds fall between the levels, so that |rho| = 1 fits exactly."""
    placed = np.searchsorted(cuts, sign * z * math.sqrt(1 - 1 / len(z)))
    return bool((placed == np.repeat(np.arange(len(cuts) + 1), np.diff(starts))).all())
