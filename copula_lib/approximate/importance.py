"""Importance sampling: weights, effective size, resampling, and a proposal that adapts."""

import warnings
from collections.abc import Callable

import numpy as np

from copula_lib.approximate.draws import FEW_DRAWS, Draws
from copula_lib.approximate.prior import Prior, as_users_see
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import ConvergenceWarning

_DF = 5  # of the t proposal, whose tails outlast a posterior's
_MAX_ROUNDS = 40  # each narrows the proposal severalfold, so this outlasts any vague prior

LogDensity = Callable[[Floats], Floats]


def normalise(log_weights: Floats) -> Floats:
    """Weights that sum to 1, from logs that are known up to a constant."""
    if not np.isfinite(log_weights).any():
        raise ValueError(
            "every draw has likelihood zero: the moments never surround zero; "
            "check them, or move the prior towards the data"
        )
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def effective_size(weights: Floats) -> float:
    """How many equally weighted draws would be as precise, for weights that sum to 1."""
    return float(1 / (weights @ weights))


def resample(weights: Floats, size: int, rng: np.random.Generator, stacklevel: int = 4) -> Integers:
    """Systematic resampling, in random order; warns if few draws carry the weight."""
    if (ess := effective_size(weights)) < FEW_DRAWS:
        message = f"the weights leave an effective size of only {ess:.0f}; raise draws"
        warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel)
    cumulative = weights.cumsum()
    positions = (rng.random() + np.arange(size)) / size * cumulative[-1]
    return rng.permutation(np.searchsorted(cumulative, positions))


def weighted_draws(parameters: Floats, log_weights: Floats, rng: np.random.Generator) -> Draws:
    """The posterior of an importance sample, which has a row for each proposal."""
    weights, proposals = normalise(log_weights), as_users_see(parameters)
    chosen = resample(weights, len(weights), rng)
    return Draws(proposals[chosen], effective_size(weights), proposals, weights)


def propose(
    centre: Floats, root: Floats, size: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draws from a multivariate t with scale root root', and their log density up to a constant."""
    noise = rng.standard_normal((size, len(centre))) / np.sqrt(rng.chisquare(_DF, (size, 1)) / _DF)
    log_density = -(_DF + len(centre)) / 2 * np.log1p((noise**2).sum(axis=1) / _DF)
    return centre + noise @ root.T, log_density


def _tempered(log_weights: Floats, wanted: float) -> Floats:
    """The weights, raised to the largest power in 1, 1/2, 1/4, ... that leaves `wanted` draws."""
    wanted = min(wanted, 0.7 * np.isfinite(log_weights).sum())
    while effective_size(weights := normalise(log_weights)) < wanted:
        log_weights = log_weights / 2
    return weights


def adaptive(
    log_likelihood: LogDensity, prior: Prior, size: int, rng: np.random.Generator
) -> Draws:
    """Refit a t proposal to tempered weights until it needs no tempering, then sample afresh."""
    parameters = prior.sample(size, rng)
    log_weights, d = log_likelihood(parameters), parameters.shape[1]
    for _ in range(_MAX_ROUNDS):  # under a vague prior, few draws may have any likelihood
        live = np.isfinite(log_weights)
        if live.sum() > 2 * d:
            break
        more = prior.sample(size, rng)
        parameters = np.vstack([parameters[live], more])
        log_weights = np.append(log_weights[live], log_likelihood(more))
    covariance, pilot = np.atleast_2d(np.cov(parameters.T)), max(size // 4, 100 * d)
    for attempt in range(_MAX_ROUNDS):
        wanted = max(0.1 * len(parameters), 5 * d)
        last = effective_size(normalise(log_weights)) >= 2 * wanted or attempt == _MAX_ROUNDS - 1
        weights = _tempered(log_weights, wanted)
        centre = weights @ parameters
        spread = (parameters - centre).T @ ((parameters - centre) * weights[:, None])
        # With only a handful of live draws, shrink the old proposal and do not trust the new one.
        covariance = spread if effective_size(weights) > 2 * d else spread + covariance / 16
        parameters, log_proposal = propose(
            centre, np.linalg.cholesky(covariance), size if last else pilot, rng
        )
        log_weights = prior.log_density(parameters) - log_proposal
        supported = np.isfinite(log_weights)
        log_weights[supported] += log_likelihood(parameters[supported])
        if last:
            break
    return weighted_draws(parameters, log_weights, rng)
