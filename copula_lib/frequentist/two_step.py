"""The two-step estimate of a latent correlation: the margins first, then rho by its likelihood."""

import math
from functools import partial

import numpy as np
from scipy.special import gammainccinv

from copula_lib.frequentist.cell_likelihood import (
    along_rho,
    first_guess,
    room_to_evaluate,
    separation,
)
from copula_lib.frequentist.influence import influence_values
from copula_lib.frequentist.latent_cells import Cells
from copula_lib.frequentist.latent_fit import LatentFit
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.optimise import MAX_STEPS, bisect, bracketed_step
from copula_lib.result import Status

_REACH = 12.0  # in atanh(rho); 1 - |rho| is then 1e-10
STATUSES: tuple[Status, ...] = ("unconverged", "ok", "boundary")
_UNCONVERGED, OK, _BOUNDARY = range(3)  # compiled code names a status by its index
_bracketed_step = step(bracketed_step)


@kernel
def fit_rho(cells: Cells, standardised: bool) -> tuple[float, float, int, float]:
    """rho, its standard error, the index of its status, and the log likelihood.

    The score has mean zero given either variable, so it is uncorrelated with the margins' effect,
    and its variance is the information. The scores' own spread would miss the cells never seen.
    """
    sign = separation(cells)
    if sign:
        return float(sign), np.nan, _BOUNDARY, np.nan
    found, start = room_to_evaluate(cells), first_guess(cells, np.empty(len(cells.parameters) + 1))
    point, low, high = np.arctanh(start), -_REACH, _REACH
    for _ in range(MAX_STEPS):
        rho = np.tanh(point)
        value, slope, curvature = along_rho(cells, rho, found)
        pace = (1.0 - rho) * (1.0 + rho)
        slope, curvature = slope * pace, pace * (curvature * pace - 2.0 * rho * slope)
        point, low, high, turning, cornered = _bracketed_step(point, slope, curvature, low, high)
        if turning:
            effects, spread = influence_values(cells, rho, found, standardised)[1], 0.0
            for cell in range(len(effects)):
                spread += cells.weights[cell] * (pace * effects[cell]) ** 2
            se = pace * np.sqrt(spread - curvature) / -curvature
            return np.tanh(point), se, OK, value - slope**2 / curvature / 2
        if cornered:
            break
    if abs(point) > _REACH - 1.0:
        return np.sign(point), np.nan, _BOUNDARY, np.nan
    return np.tanh(point), np.nan, _UNCONVERGED, np.nan


@kernel
def log_likelihood_at(cells: Cells, rho: float) -> float:
    """At +-1, just inside."""
    edge = math.tanh(_REACH)
    return along_rho(cells, min(max(rho, -edge), edge), room_to_evaluate(cells))[0]


def fallen_by(cells: Cells, sign: float, fall: float) -> float:
    """The rho at which the log likelihood has fallen by this much from its peak at `sign`."""
    target = log_likelihood_at(cells, sign) - fall

    def holds(point: float) -> bool:
        return log_likelihood_at(cells, math.tanh(point)) > target

    return math.tanh(bisect(holds, sign * _REACH, -sign * _REACH))


def _inner_end(cells: Cells, sign: float, level: float) -> float:
    """The weakest rho under which data as orderly as these have probability 1 - level.

    Rows out of order are rare events. If the likelihood has fallen by d, there are none with
    probability exp(-d). Between untied rows a threshold is free to move, and one row out of order
    can be absorbed by moving it, which makes that (1 + d) exp(-d).
    """
    if cells.moments[0]:  # the likelihood of points has no finite peak
        return inner_end_of_ranking(round(cells.moments[0]), sign, level)
    return fallen_by(cells, sign, gammainccinv(2 if cells.strips.size else 1, 1 - level))


def inner_end_of_ranking(n: int, sign: float, level: float) -> float:
    """The same for n untied rows in perfect order: the rho that expects -log(1 - level) swaps."""
    discordant_share = min(-math.log(1 - level) / max(math.comb(n, 2), 1), 1)
    return sign * math.cos(math.pi * discordant_share)


def on_boundary(cells: Cells, sign: float) -> LatentFit:
    return LatentFit(sign, math.nan, "boundary", math.nan, sign, partial(_inner_end, cells, sign))


def two_step(cells: Cells, standardised: bool = False) -> LatentFit:
    """With `standardised`, the first variable's points come from its mean and sd."""
    rho, se, status, log_likelihood = fit_rho(cells, standardised)
    if status == _BOUNDARY:
        return on_boundary(cells, rho)
    return LatentFit(rho, se, STATUSES[status], log_likelihood)
