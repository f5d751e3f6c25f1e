"""The polyserial correlation of a normal variable with an ordinal one (Poon and Lee 1987)."""

import math
import warnings
from typing import Any

import numpy as np
from scipy.special import ndtri

from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.design_errors import (
    design_two_step,
    effective_cells,
    with_design_errors,
)
from copula_lib.frequentist.design_inputs import sampled_pair, stated
from copula_lib.frequentist.estimate import Estimate
from copula_lib.frequentist.latent_cells import UNWEIGHTED, cells_of_ranks, cells_of_scores
from copula_lib.frequentist.latent_fit import LatentFit
from copula_lib.frequentist.two_step import on_boundary, two_step
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.normal import UNBOUNDED, density, interval
from copula_lib.numerics.optimise import maximise, newton_step
from copula_lib.numerics.probit import weighted_probit
from copula_lib.numerics.sums import dot
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order
from copula_lib.ranks.levels import Levels, levels_of, sort_levels
from copula_lib.result import Status

MAX_LEVELS = 2_000  # each has a threshold, and Newton's step is cubic in those
_BEYOND_CHANCE = 60.0  # for normal data, the statistic passes this under once in 2,000 samples
_FEW_LEVELS = 10  # an x with no more than these, beside an untied y, was meant to come second
_NO_OFFSET, _NONE_PINNED = np.empty(0), np.empty(0, np.int64)


@formula
def _weight(weights: Floats | None, row: int) -> float:
    return 1.0 if weights is None else weights[row]


@kernel
def _standardise(
    x: Floats, rows: Integers, starts: Integers, cuts: Floats, weights: Floats | None
) -> tuple[Any, ...]:
    """x in level order with mean 0 and variance 1, its log sd, a first rho, and the separation.

    The separation is 1 or -1 if the levels' ranges of x do not overlap, and else 0. Any `weights`
    are in level order, with mean 1.
    """
    n = len(x)
    z = np.empty(n)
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
        mean += z[i] * _weight(weights, i)
    for i in range(n):
        z[i] -= mean / n
    sd = np.sqrt((dot(z, z) if weights is None else dot(z * z, weights)) / n)
    for i in range(n):
        z[i] /= sd
    covariance = heights = 0.0
    for level in range(1, len(starts) - 1):
        heights += density(cuts[level - 1])
        for i in range(starts[level], starts[level + 1]):
            covariance += level * z[i] * _weight(weights, i)
    return z, np.log(sd * largest), covariance / n / heights, int(rising) - int(falling)


@kernel
def _slope_influence(z: Floats, starts: Integers, parameters: Floats, pull: Floats) -> Floats:
    """Each row's influence on the probit's slope: by its score, and by the sd of x.

    `pull` is the slope's row of the inverse information.
    """
    influence, slope, cuts = np.empty(len(z)), parameters[-1], len(starts) - 2
    for level in range(cuts + 1):
        floor, by_floor = (parameters[level - 1], pull[level - 1]) if level else (-UNBOUNDED, 0.0)
        ceiling, by_ceiling = (parameters[level], pull[level]) if level < cuts else (UNBOUNDED, 0.0)
        for i in range(starts[level], starts[level + 1]):
            _, at_floor, at_ceiling = interval(floor - slope * z[i], ceiling - slope * z[i])
            by_cuts = by_ceiling * at_ceiling - by_floor * at_floor
            by_sd = slope * (z[i] ** 2 - 1.0) / (2 * len(z))
            influence[i] = by_cuts + pull[-1] * (at_floor - at_ceiling) * z[i] + by_sd
    return influence


def _full_likelihood(
    z: Floats, starts: Integers, cuts: Floats, start: float, design: SurveyDesign | None
) -> tuple[LatentFit, Floats]:
    """An ordered probit of y on standardised x, whose slope b gives rho = b / sqrt(1 + b^2)."""
    predictors, weights = z[None], design.weights if design else None
    parameters, log_likelihood, information, converged = maximise(
        lambda point: weighted_probit(predictors, _NO_OFFSET, starts, _NONE_PINNED, point, weights),
        np.append(cuts, start) / math.sqrt(1 - start**2),
    )
    slope, last = float(parameters[-1]), np.zeros(len(parameters))
    last[-1] = 1
    pull, variance = newton_step(last, information)
    variance += slope**2 / (2 * len(z))  # the uncertainty of the sd that x was divided by
    stretch = math.hypot(1, slope)
    status: Status = "ok" if converged else "unconverged"
    fit = LatentFit(slope / stretch, math.sqrt(variance) / stretch**3, status, log_likelihood)
    if design:
        influence = _slope_influence(z, starts, parameters, pull) / stretch**3
        fit = with_design_errors(fit, influence, design)
    return fit, parameters[:-1] / stretch


def _from_margins(
    z: Floats, codes: Integers, counts: Floats, design: SurveyDesign | None
) -> LatentFit:
    """x is divided by the n - 1 sd, as in polycor."""
    scores = z * math.sqrt(1 - 1 / (design.repeats.sum() if design else len(z)))
    cells = cells_of_scores(scores, codes, counts, design.weights if design else UNWEIGHTED)
    return design_two_step(cells, design, z, codes, True)[0] if design else two_step(cells, True)


def _refuse_misplaced(continuous: Column, ordinal: Column, levels: Levels) -> None:
    untied = levels.size > max(2 * _FEW_LEVELS, len(levels.codes) / 2)
    if levels.size > MAX_LEVELS or (untied and len(np.unique(continuous.values)) <= _FEW_LEVELS):
        limit = f" and the limit is {MAX_LEVELS:,}" * (levels.size > MAX_LEVELS)
        raise ValueError(
            f"column {ordinal.name!r} has {levels.size:,} levels{limit}; "
            "the ordinal variable comes second"
        )


@kernel
def _far_from_normal(z: Floats, weights: Floats | None, size: float) -> bool:
    """By its skew or kurtosis, both beyond chance (Jarque and Bera's test) and enough to matter."""
    skew = kurtosis = 0.0
    for i in range(len(z)):
        skew += _weight(weights, i) * z[i] ** 3 / len(z)
        kurtosis += _weight(weights, i) * z[i] ** 4 / len(z)
    distance = skew**2 + (kurtosis - 3.0) ** 2 / 4.0
    return distance > 1.0 and size * distance / 6.0 > _BEYOND_CHANCE


def _separated(
    x: Floats, codes: Integers, counts: Floats, sign: float, design: SurveyDesign | None
) -> LatentFit:
    """Separation is an event of the ranks, so its interval comes from their likelihood."""
    ranks, weights = sort_levels(x).codes, design.weights if design else UNWEIGHTED
    own_counts = np.bincount(ranks, design.repeats if design else None).astype(float)
    cells = cells_of_ranks(ranks, own_counts, False, codes, counts, True, weights)
    return on_boundary(effective_cells(cells, design, ranks, codes) if design else cells, sign)


def fit_polyserial(
    continuous: Column, ordinal: Column, method: str, design: SurveyDesign | None
) -> tuple[LatentFit, Floats]:
    """The fit to complete rows, and y's thresholds."""
    levels, n = levels_of(ordinal), len(ordinal.values)
    _refuse_misplaced(continuous, ordinal, levels)
    rows, starts = levels.rows, levels.starts
    design = design.within(rows) if design else None  # from here, rows are in y's order
    weights = design.weights if design else None
    below = starts if weights is None else np.append(0, weights.cumsum())[starts]
    cuts = ndtri(below[1:-1] / n)
    z, log_sd, start, separation = _standardise(continuous.values, rows, starts, cuts, weights)
    if _far_from_normal(z, weights, design.effective_size(z) if design else float(n)):
        warnings.warn(
            f"{continuous.name!r} is far from normal, which biases the polyserial correlation; "
            "mixed_correlation assumes nothing of it",
            stacklevel=3,
        )
    if method == "ml" and not separation:
        fit, cuts = _full_likelihood(z, starts, cuts, min(max(start, -0.95), 0.95), design)
    else:
        codes, counts = levels.codes[rows], (below[1:] - below[:-1]).astype(float)
        if method == "ml":
            fit = _separated(continuous.values[rows], codes, counts, float(separation), design)
        else:
            fit = _from_margins(z, codes, counts, design)
    of_x = n * (log_sd + (1 + math.log(2 * math.pi)) / 2)
    return fit._replace(log_likelihood=fit.log_likelihood - of_x), cuts


def polyserial(
    x: Any,
    y: Any,
    method: str = "ml",
    *,
    order: Order | None = None,
    weights: Any = None,
    strata: Any = None,
    clusters: Any = None,
) -> Estimate:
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
    weights : array, list or Series, optional
        Sampling weights, which are not counts: their scale changes nothing. A row of zero weight,
        like one with a gap, leaves the estimate and keeps its cluster in the design.
    strata, clusters : array, list or Series, optional
        Labels of any type; a cluster is a primary sampling unit within its stratum. With any of
        the three, standard errors are design-based, and intervals use the t distribution.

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
    >>> fit = polyserial([1.2, 3.1, 2.0, 1.8, 0.3, 1.9], [0, 1] * 3, clusters=list("aabbcc"))
    >>> fit.notes()
    ['Design: 3 clusters; design-based standard errors, on 2 degrees of freedom.']
    """
    check_choice("method", method, ("ml", "two-step"))
    columns, dropped, design = sampled_pair(x, y, order, stated(weights, strata, clusters))
    fit, cuts = fit_polyserial(columns[0], columns[1], method, design)
    return fit.as_estimate("Polyserial correlation", columns, dropped, design, thresholds_y=cuts)
