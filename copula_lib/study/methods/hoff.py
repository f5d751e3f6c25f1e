"""Hoff's rank likelihood: the posterior mean and central interval, from one chain."""

from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt

from copula_lib.extended_rank.chain import Chain, Prior
from copula_lib.extended_rank.scan import Ordering
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.diagnostics import mean_size
from copula_lib.ranks.levels import sort_levels

_WARM_UP, _FIRST_DRAWS = 20, 250


def _start(sample: Floats, rng: np.random.Generator, prior_df: float, moves: bool) -> Chain:
    ordering = Ordering.of([sort_levels(column) for column in sample.T])
    return Chain.start(ordering, Prior.of(2, prior_df), rng, moves)


def _size(draws: Floats) -> float:
    return float(mean_size(draws[None, None])[0])


def _outcome(draws: Floats, ess: float) -> dict[str, Any]:
    # These plotting positions keep 95% between the ends however few the draws are.
    positions = np.arange(1, len(draws) + 1) / (len(draws) + 1)
    lower, upper = np.interp([0.025, 0.975], positions, np.sort(draws))
    return {"estimate": draws.mean(), "se": draws.std(), "lower": lower, "upper": upper, "ess": ess}


def hoff(
    sample: Floats,
    rng: np.random.Generator,
    prior_df: Annotated[float, Gt(1)] = 4,
    ess: Annotated[float, Gt(0)] = 100,
    max_scans: int = 100_000,
) -> dict[str, Any]:
    """Runs until the mean has an effective sample size of `ess`."""
    chain = _start(sample, rng, prior_df, moves=True)
    chain.climb()
    chain.settle()
    chain.draw(1, thin=_WARM_UP)
    draws = chain.draw(_FIRST_DRAWS)[:, 0]
    while not (reached := _size(draws)) >= ess and len(draws) < max_scans:
        growth = min(max(1.15 * ess / reached - 1, 0.25), 1)
        draws = np.append(draws[len(draws) // 20 :], chain.draw(int(growth * len(draws))))
    return _outcome(draws, reached) | {"status": "ok" if reached >= ess else "unconverged"}


def gibbs(
    sample: Floats,
    rng: np.random.Generator,
    prior_df: Annotated[float, Gt(1)] = 4,
    scans: Annotated[int, Ge(10)] = 1000,
    burn_in: Annotated[int, Ge(0)] = 200,
) -> dict[str, Any]:
    """The textbook sampler, started at the normal scores and run for a fixed length."""
    draws = _start(sample, rng, prior_df, moves=False).draw(burn_in + scans)[burn_in:, 0]
    return _outcome(draws, _size(draws))
