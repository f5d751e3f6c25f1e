"""Bayesian computation with empirical likelihood (Mengersen, Pudlo and Robert 2013)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from copula_lib.approximate.draws import Draws
from copula_lib.approximate.empirical import KINDS, empirical_likelihood
from copula_lib.approximate.importance import adaptive, weighted_draws
from copula_lib.approximate.prior import Prior, plain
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
    moments : returns an array of shape (n,) or (n, q).
    prior : a frozen scipy.stats distribution, or a list of independent ones.
    kind : "el" or "betel".
    method : "adaptive" fits the proposal to the posterior. "prior" is the published algorithm,
        which weights prior draws and wastes nearly all of them once n is large.
    """
    check_choice("kind", kind, KINDS)
    check_choice("method", method, ("adaptive", "prior"))
    check_count("draws", draws, least=100, most=MAX_DRAWS)
    rng = np.random.default_rng(seed)

    def log_likelihood(parameters: Floats) -> Floats:
        return np.array(
            [empirical_likelihood(moments(each), kind)[0] for each in plain(parameters)]
        )

    if method == "adaptive":
        return adaptive(log_likelihood, Prior(prior), draws, rng)
    parameters = Prior(prior).sample(draws, rng)
    return weighted_draws(parameters, log_likelihood(parameters), rng)
