"""Conditional BETEL: a spline d(x)' beta with the moments d(x_i) (pseudo_i - tanh(d(x_i)' beta)).

There is a moment vector for each row. The normal posterior of the same spline is the proposal, and
as it shares the prior, a draw's weight is its BETEL over its normal likelihood.
"""

import numpy as np

from copula_lib.approximate.importance import effective_size, normalise, resample
from copula_lib.conditional.observations import CovariateLevels
from copula_lib.conditional.smoother import Component
from copula_lib.conditional.spline import penalised_spline
from copula_lib.conditional.tilting import log_ratios
from copula_lib.numerics.arrays import Floats

MAX_ROWS = 200_000  # every draw visits every row; with more, the spline gives the same curve sooner
_SPLINES = {1: 16, 2: 7}  # along each covariate, by their number: more than there are moments
_REDUNDANT = 1e-2  # a combination of moments this much smaller than the largest is dropped
_ROWS_PER_MOMENT, _MOST_MOMENTS = 100, 12  # with fewer rows to a moment, the bands are too narrow
_ROWS_PER_KURTOSIS = 20  # a moment then rests on about this many of the rare rows


def _supported_moments(pseudo: Floats, unseen: Floats, d: int) -> int:
    """BETEL gives no mass to what was never seen, so rare events support few moments, or none."""
    n, squares = len(pseudo), (pseudo - pseudo.mean()) ** 2
    count = min(_MOST_MOMENTS, max(d + 1, n // _ROWS_PER_MOMENT))
    if not unseen.any():
        return count
    kurtosis = ((squares**2).mean() + (unseen**2).mean() / n) / squares.mean() ** 2
    return min(count, int(n / (_ROWS_PER_KURTOSIS * kurtosis)))


def conditional_betel(
    levels: CovariateLevels,
    pseudo: Floats,
    unseen: Floats,
    positions: Floats,
    draws: int,
    rng: np.random.Generator,
) -> tuple[list[Component], float]:
    """The draws, and their effective size."""
    d = positions.shape[1]
    (basis, coefficients, members), working = penalised_spline(levels, _SPLINES[d], draws, rng)
    design, at_levels = basis(positions), basis(levels.positions)

    # The smoothest functions come first. Those that the rows cannot support as moments keep their
    # normal likelihood, as do those that a covariate with few values makes redundant.
    if not (count := _supported_moments(pseudo, unseen, d)):
        return [Component(basis, coefficients, members)], float(draws)
    roots = 1 / np.sqrt(working.variances[:, None])
    scaled = at_levels[:, :count] * roots
    norms = np.linalg.norm(scaled, axis=0)
    norms[norms < 1e-9 * norms.max()] = np.inf  # a covariate may stand still within a stratum
    directions, sizes, mixing = np.linalg.svd(scaled / norms, full_matrices=False)
    kept = sizes > _REDUNDANT * sizes[0]
    residuals = (working.values[:, None] - at_levels @ coefficients) * roots
    log_weights = 0.5 * ((directions[:, kept].T @ residuals) ** 2).sum(axis=0)

    # Weighting a row by its precision leaves the moments' means at zero and sharpens the posterior.
    fit = np.tanh(design @ coefficients.mean(axis=1))
    instruments = mixing[kept] / norms @ design[:, :count].T / (1 - fit**2)
    weights = normalise(log_weights + log_ratios(instruments, pseudo, design, coefficients))
    chosen = resample(weights, draws, rng, stacklevel=5)
    return [Component(basis, coefficients[:, chosen], members)], effective_size(weights)
