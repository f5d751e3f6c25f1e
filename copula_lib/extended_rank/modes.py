"""Moves chains out of the factor model's lesser modes.

With too few factors, each chain leaves one out and never changes its mind. A mode that fits
clearly worse than another has no posterior mass to speak of, so its chains can start again from the
best. Modes that fit alike are left alone, and the fit then does not converge.
"""

import numpy as np
from scipy.special import ndtri

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.correlations import LoadingDraws
from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.numerics.arrays import Floats

_COMPARED_DRAWS = 20
_CLEARLY_WORSE = 6.0  # in log likelihood, beyond three standard errors: odds of 400 to 1


def _level_means(ordering: Ordering) -> Floats:
    """(column, row): the mean of a standard normal within each cell's level; NaN for a gap."""
    means = np.full(ordering.rows.shape, np.nan)
    for j, (own, rows) in enumerate(zip(means, ordering.rows, strict=True)):
        starts = ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
        shares = starts / starts[-1]
        heights = np.exp(-(ndtri(shares) ** 2) / 2) / np.sqrt(2 * np.pi)
        own[rows[: starts[-1]]] = np.repeat(-np.diff(heights) / np.diff(shares), np.diff(starts))
    return means


def _log_likelihood(means: Floats, loadings: Floats) -> float:
    """As if the level means were normal. One with variance a keeps the share a of its loadings."""
    seen, values = ~np.isnan(means), np.nan_to_num(means)
    kept = (values**2).sum(axis=1) / seen.sum(axis=1)
    loadings = loadings * kept[:, None]
    own, k = kept - (loadings**2).sum(axis=1), loadings.shape[1]
    products = (loadings[:, :, None] * loadings[:, None] / own[:, None, None]).reshape(-1, k * k)
    precision = np.eye(k) + (seen.T @ products).reshape(-1, k, k)
    pull = (values.T @ (loadings / own[:, None]))[:, :, None]
    explained = (pull * np.linalg.solve(precision, pull)).sum()
    total = seen.sum(axis=1) @ (np.log(own) + kept / own) + np.linalg.slogdet(precision)[1].sum()
    return (explained - total) / 2


def leave_lesser_modes(chains: list[Chain], stored: Floats) -> bool:
    """Replace each chain that fits clearly worse by a copy of the best. Returns whether any was."""
    model, ordering = chains[0].model, chains[0].ordering
    if ordering.background.extra_rows(model.p):  # the approximation knows nothing of effects
        return False
    draws, means = LoadingDraws(stored[: model.width], model.p), _level_means(ordering)
    length = draws.shape[2]
    late = np.linspace(length // 2, length - 1, _COMPARED_DRAWS).astype(int)
    fits = np.array(
        [
            [_log_likelihood(means, each) for each in draws.by_draw(k * length + late)]
            for k in range(len(chains))
        ]
    )
    mean, variance = fits.mean(axis=1), fits.var(axis=1) / _COMPARED_DRAWS
    best = mean.argmax()
    worse = mean < mean[best] - _CLEARLY_WORSE - 3 * np.sqrt(variance + variance[best])
    for k in np.flatnonzero(worse):
        chains[k] = chains[best].copy(np.random.default_rng(chains[k].latents.stream))
    return bool(worse.any())
