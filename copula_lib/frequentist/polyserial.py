"""The polyserial correlation of a normal variable with an ordinal one (Poon and Lee 1987)."""

import math
import warnings
from typing import Any

import numpy as np
from scipy.special import ndtri

from copula_lib.families.normal import Normal
from copula_lib.frequentist.estimate import Estimate
from copula_lib.frequentist.latent_cells import cells_of_ranks, cells_of_scores
from copula_lib.frequentist.two_step import TwoStep, on_boundary, two_step
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.normal import density
from copula_lib.numerics.optimise import maximise, newton_step
from copula_lib.numerics.probit import ordered_probit
from copula_lib.numerics.sums import dot
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order, codings, complete_rows
from copula_lib.ranks.levels import Levels, sort_levels
from copula_lib.result import Status

MAX_LEVELS = 2_000
_BEYOND_CHANCE = 60.0  # for normal data, the statistic passes this under once in 2,000 samples
_FEW_LEVELS = 10  # an x with no more than these, beside an untied y, was meant to come second
_NO_OFFSET, _NONE_PINNED = np.empty(0), np.empty(0, np.int64)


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
) -> tuple[TwoStep, Floats]:
    """An ordered probit of y on standardised x, whose slope b gives rho = b / sqrt(1 + b^2)."""
    parameters, log_likelihood, information, converged = maximise(
        lambda parameters: ordered_probit(design, _NO_OFFSET, starts, _NONE_PINNED, parameters),
        np.append(cuts, start) / math.sqrt(1 - start**2),
    )
    slope, last = float(parameters[-1]), np.zeros(len(parameters))
    last[-1] = 1
    # The second term is the uncertainty of the sd that x was divided by.
    variance = newton_step(last, information)[1] + slope**2 / (2 * design.shape[1])
    stretch = math.hypot(1, slope)
    status: Status = "ok" if converged else "unconverged"
    se = math.sqrt(variance) / stretch**3
    return TwoStep(slope / stretch, se, status, log_likelihood), parameters[:-1] / stretch


def _refuse_misplaced(continuous: Column, ordinal: Column, levels: Levels) -> None:
    untied = levels.size > max(2 * _FEW_LEVELS, len(levels.codes) / 2)
    if levels.size > MAX_LEVELS or (untied and len(np.unique(continuous.values)) <= _FEW_LEVELS):
        limit = f" and the limit is {MAX_LEVELS:,}" * (levels.size > MAX_LEVELS)
        raise ValueError(
            f"column {ordinal.name!r} has {levels.size:,} levels{limit}; "
            "the ordinal variable comes second"
        )


@kernel
def _far_from_normal(z: Floats) -> bool:
    """By its skew or kurtosis, both beyond chance (Jarque and Bera's test) and enough to matter."""
    skew = kurtosis = 0.0
    for value in z:
        skew += value**3 / len(z)
        kurtosis += value**4 / len(z)
    distance = skew**2 + (kurtosis - 3.0) ** 2 / 4.0
    return distance > 1.0 and len(z) * distance / 6.0 > _BEYOND_CHANCE


def _separated(x: Floats, y: Levels, counts: Floats, sign: float) -> TwoStep:
    """Separation is an event of the ranks, so its interval comes from their likelihood."""
    ranks = sort_levels(x)
    own_counts = np.diff(ranks.starts).astype(float)
    return on_boundary(cells_of_ranks(ranks.codes, own_counts, False, y.codes, counts, True), sign)


def polyserial(x: Any, y: Any, method: str = "ml", *, order: Order | None = None) -> Estimate:
    """The correlation of a normal variable with the normal latent behind an ordinal one.

    Parameters
    ----------
    x : array, list or Series
        Continuous, and taken as normal. If it may not be, use `mixed_correlation`.
    y : array, list or Series
        Up to 2,000 levels. Series are paired by index, and rows with a gap are dropped.
    method : {"ml", "two-step"}
        "ml" maximises over every parameter. "two-step" takes the thresholds from y's margin and
        the mean and sd from x. Both standard errors allow for the uncertainty of all these.
    order : mapping or list, optional
        The levels of y, lowest first; or a mapping from "y" or the Series' name to them.

    Returns
    -------
    Estimate

    References
    ----------
    Poon and Lee (1987), Maximum likelihood estimation of multivariate polyserial and polychoric
    correlation coefficients, Psychometrika 52.

    Examples
    --------
    >>> fit = polyserial([1.2, 3.1, 2.0, 2.4, 0.3, 1.9], ["low", "high"] * 3)
    >>> fit.value > 0, fit.codings
    (True, {'y': 'low < high'})
    """
    check_choice("method", method, ("ml", "two-step"))
    columns, dropped = complete_rows([("x", x), ("y", y)], order=order)
    continuous, ordinal = columns
    levels, n = sort_levels(ordinal.values), len(ordinal.values)
    _refuse_misplaced(continuous, ordinal, levels)
    cuts = ndtri(levels.starts[1:-1] / n)
    design, log_sd, start, separation = _standardise(
        continuous.values, levels.rows, levels.starts, cuts
    )
    if _far_from_normal(design[0]):
        warnings.warn(
            f"{continuous.name!r} is far from normal, which biases the polyserial correlation; "
            "mixed_correlation assumes nothing of it",
            stacklevel=2,
        )
    if method == "ml" and not separation:
        fit, cuts = _full_likelihood(design, levels.starts, cuts, min(max(start, -0.95), 0.95))
    else:
        counts = (levels.starts[1:] - levels.starts[:-1]).astype(float)
        if method == "ml":
            fit = _separated(continuous.values, levels, counts, float(separation))
        else:
            scores = design[0] * math.sqrt(1 - 1 / n)  # polycor takes the n - 1 sd
            fit = two_step(cells_of_scores(scores, levels.codes[levels.rows], counts), True)
    return Estimate(
        method="Polyserial correlation",
        value=fit.value,
        se=fit.se,
        status=fit.status,
        n=n,
        dropped=dropped,
        codings=codings(columns),
        log_likelihood=fit.log_likelihood - n * (log_sd + (1 + math.log(2 * math.pi)) / 2),
        family=Normal(),
        inner_end=fit.inner_end,
        thresholds_y=cuts,
    )
