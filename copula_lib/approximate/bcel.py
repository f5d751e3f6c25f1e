"""Bayesian computation with empirical likelihood (Mengersen, Pudlo and Robert 2013)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from copula_lib.approximate.draws import Draws
from copula_lib.approximate.empirical import KINDS, empirical_likelihood
from copula_lib.approximate.importance import adaptive, weighted_draws
from copula_lib.approximate.prior import Prior, as_users_see
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_choice, check_count

MAX_DRAWS = 10_000_000


def bcel(
    moments: Callable[[Any], Any],
    prior: Any,
    *,
    kind: str = "el",
    method: str = "adaptive",
    draws: int = 4000,
    seed: Seed = None,
) -> Draws:
    """The posterior of a parameter that is defined by E[moments(parameter)] = 0.

    Parameters
    ----------
    moments : function of the parameter
        Returns an array of shape (n,) or (n, q). Rows with a gap, NaN or masked, are dropped.
    prior : scipy.stats distribution, or a list of independent ones
    kind : {"el", "betel"}
        The empirical likelihood, or its exponentially tilted form.
    method : {"adaptive", "prior"}
        "adaptive" fits the proposal to the posterior. "prior" is the published algorithm, which
        weights prior draws and wastes nearly all of them once n is large.
    draws : int
        The size of the importance sample.
    seed : int or Generator, optional

    Returns
    -------
    Draws

    References
    ----------
    Mengersen, Pudlo and Robert (2013), Bayesian computation via empirical likelihood, PNAS 110.

    Examples
    --------
    >>> from scipy import stats
    >>> x = np.linspace(0, 2, 201)
    >>> round(float(bcel(lambda mean: x - mean, stats.norm(0, 10), seed=1).mean), 1)
    1.0
    """
    check_choice("kind", kind, KINDS)
    check_choice("method", method, ("adaptive", "prior"))
    check_count("draws", draws, least=100, most=MAX_DRAWS)
    rng = np.random.default_rng(seed)

    dropped: set[int] = set()

    def log_likelihood(parameters: Floats) -> Floats:
        log_ratios = np.empty(len(parameters))
        for k, each in enumerate(as_users_see(parameters)):
            fit = empirical_likelihood(moments(each), kind)
            log_ratios[k] = fit.log_ratio
            dropped.add(fit.dropped)
            if len(dropped) > 1:  # likelihoods of different rows cannot be compared
                raise ValueError(
                    f"the moments' gaps change with the parameter, as at {each}; "
                    "keep the prior to where they are defined"
                )
        return log_ratios

    if method == "adaptive":
        posterior = adaptive(log_likelihood, Prior(prior), draws, rng)
    else:
        parameters = Prior(prior).sample(draws, rng)
        posterior = weighted_draws(parameters, log_likelihood(parameters), rng)
    return replace(posterior, dropped=dropped.pop())
