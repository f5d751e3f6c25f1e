"""Hoff's rank likelihood for two variables: the posterior of rho, from one chain."""

from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt

from copula_lib.approximate.draws import Draws
from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.driver import Goal, run_chains
from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.extended_rank.models.hoff import HoffModel
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.diagnostics import mean_size
from copula_lib.ranks.columns import require_variation
from copula_lib.ranks.inputs import as_columns
from copula_lib.ranks.levels import sort_levels
from copula_lib.studies.methods.samples import two_columns


def _ordering(sample: Any) -> Ordering:
    columns = as_columns(list(zip("xy", two_columns(sample), strict=True)))
    for column in columns:
        require_variation(column)
    return Ordering.of([sort_levels(column.values) for column in columns])


def _posterior(draws: Floats, converged: bool = True) -> Draws:
    return Draws(draws, float(mean_size(draws[None, None])[0]), measure="rho", converged=converged)


def hoff(
    sample: Any,
    rng: np.random.Generator,
    prior_df: Annotated[float, Gt(1)] = 4,
    ess: Annotated[float, Gt(0)] = 100,
    max_scans: Annotated[int, Ge(8)] = 100_000,
) -> Draws:
    """Runs until the mean has an effective sample size of `ess`."""
    goal = Goal(ess, max_scans=max_scans)
    sampled = run_chains(_ordering(sample), HoffModel.of(2, prior_df), goal, 1, rng)
    return _posterior(sampled.draws.stored[0, 0], sampled.shortfall is None)


def gibbs(
    sample: Any,
    rng: np.random.Generator,
    prior_df: Annotated[float, Gt(1)] = 4,
    scans: Annotated[int, Ge(10)] = 1000,
    burn_in: Annotated[int, Ge(0)] = 200,
) -> Draws:
    """The textbook sampler, started at the normal scores and run for a fixed length."""
    chain = Chain.start(_ordering(sample), HoffModel.of(2, prior_df), rng, moves=False)
    return _posterior(chain.draw(burn_in + scans)[burn_in:, 0])
