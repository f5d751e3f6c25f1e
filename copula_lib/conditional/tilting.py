"""The BETEL of many draws of one curve, whose moments z_i r_i differ only in the residuals r.

Newton's method spends most of its time on the Hessian, which hardly changes from draw to draw. Here
all draws share that of their mean curve, so a step for a block of them is two matrix products. The
few draws for which this does not settle go to the general solver.
"""

import numpy as np

from copula_lib.approximate.empirical import solve_dual
from copula_lib.numerics.arrays import Floats

# A draw is settled once its step, in standard errors, and the step's effect on its log ratio are
# both below this. The error left, with that of single precision, is far below the Monte Carlo's.
_LAST_STEP = 0.05
_MOST_STEPS = 8  # by then the general solver would have been as quick
_NEAR_HULL = 0.5  # a lower mean weight rests on a few rows, whose Hessian is not the shared one
_BLOCK_VALUES = 100_000  # two such arrays stay in the processor's second cache
_LEAST_SPREAD = 1e-12  # of a combination of moments, as a share of the largest; below, it is void


def _whitened(instruments: Floats, residuals: Floats) -> Floats:
    """Instruments for the same constraints, whose moments are orthonormal at these residuals."""
    moments = instruments * residuals
    spreads, directions = np.linalg.eigh(moments @ moments.T)
    kept = spreads > _LEAST_SPREAD * spreads[-1]
    return (directions[:, kept] / np.sqrt(spreads[kept])).T @ instruments


def _chord_steps(instruments: Floats, residuals: Floats) -> Floats:
    """The log ratio for each row of `residuals`, or NaN where the steps do not settle.

    With moments h and weights exp(lambda . h), it is lambda . sum(h) - n log(mean weight), at the
    lambda that makes the weighted mean of h zero.
    """
    count, n = residuals.shape
    log_ratios, pending = np.full(count, np.nan), np.arange(count)
    sums = residuals @ instruments.T
    tilts, ones, work = -sums, np.ones(n, residuals.dtype), np.empty_like(residuals)
    for _ in range(_MOST_STEPS):
        excess = np.matmul(tilts, instruments, out=work[: len(pending)])
        excess *= residuals
        np.exp(excess, out=excess)
        excess -= 1  # the weights are near 1, and their sums would lose digits
        mean_excess = excess @ ones / n
        excess *= residuals
        moves = (sums + excess @ instruments.T) / (1 + mean_excess[:, None])
        tilts -= moves
        sizes = (moves * moves).sum(axis=1)
        # The last move is not evaluated: to second order, it takes sizes / 2 off n log(mean).
        values = (tilts * sums).sum(axis=1) - n * np.log1p(mean_excess) + sizes / 2
        settled = (sizes < _LAST_STEP**2) & (abs((moves * sums).sum(axis=1)) < _LAST_STEP)
        settled &= mean_excess > _NEAR_HULL - 1
        if settled.any():
            log_ratios[pending[settled]] = values[settled]
            if settled.all():
                break
            pending, tilts, sums, residuals = (
                each[~settled] for each in (pending, tilts, sums, residuals)
            )
    return log_ratios


def log_ratios(instruments: Floats, pseudo: Floats, design: Floats, coefficients: Floats) -> Floats:
    """For each column beta of `coefficients`, the BETEL of z_i (pseudo_i - tanh(d_i' beta)).

    `instruments` holds z as (moments, rows), and `design` holds d as (rows, functions).
    """
    instruments = _whitened(instruments, pseudo - np.tanh(design @ coefficients.mean(axis=1)))
    z, values, functions, betas = (
        np.ascontiguousarray(each, np.float32)
        for each in (instruments, pseudo, design.T, coefficients.T)
    )
    found, size = np.empty(len(betas)), max(1, _BLOCK_VALUES // len(pseudo))
    with np.errstate(all="ignore"):  # a draw whose steps overflow does not settle
        for start in range(0, len(betas), size):
            curves = betas[start : start + size] @ functions
            residuals = np.subtract(values, np.tanh(curves, out=curves), out=curves)
            found[start : start + size] = _chord_steps(z, residuals)
    for k in np.flatnonzero(~np.isfinite(found)):
        found[k] = solve_dual(instruments * (pseudo - np.tanh(design @ coefficients[:, k])), True)[
            0
        ]
    return found
