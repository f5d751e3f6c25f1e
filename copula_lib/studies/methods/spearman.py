"""Posteriors for Spearman's rho."""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le

from copula_lib.approximate.dependence import dependence
from copula_lib.approximate.draws import Draws
from copula_lib.approximate.rejection import keep_nearest
from copula_lib.numerics.arrays import Floats, blocks
from copula_lib.studies.methods.samples import two_columns


def likelihood(
    sample: Floats,
    rng: np.random.Generator,
    kind: Literal["el", "betel"] = "el",
    moment: Literal["corrected", "published"] = "corrected",
) -> Draws:
    return dependence(*two_columns(sample), kind=kind, moment=moment, seed=rng)


def _spearman(samples: Floats) -> Floats:
    """Spearman's rho of each in a stack of untied samples of shape (2, n)."""
    n = samples.shape[-1]
    ranks = samples.argsort().argsort()
    return 1 - 6 * ((ranks[..., 0, :] - ranks[..., 1, :]) ** 2).sum(axis=-1) / (n * (n * n - 1.0))


@lru_cache(maxsize=8)
def _reference_table(n: int, simulations: int) -> tuple[Floats, Floats]:
    """Uniform prior draws and their summaries. They are free of the data, so fits share them."""
    rng = np.random.default_rng(n)
    parameters, summaries = rng.uniform(-1, 1, simulations), []
    rhos = 2 * np.sin(np.pi / 6 * parameters[:, None])  # the normal copula's, from Spearman's
    for block in blocks(simulations, n):
        rho = rhos[block]
        z = rng.standard_normal((len(rho), 2, n))
        z[:, 1] = rho * z[:, 0] + np.sqrt(1 - rho**2) * z[:, 1]
        summaries.append(_spearman(z))
    return parameters, np.concatenate(summaries)


def abc(
    sample: Floats,
    rng: np.random.Generator,
    simulations: Annotated[int, Ge(100)] = 60_000,
    keep: Annotated[float, Gt(0), Le(1)] = 0.005,
) -> Draws:
    """Rejection ABC with the Gaussian copula as the working model."""
    parameters, summaries = _reference_table(len(sample), simulations)
    distances = np.abs(summaries - _spearman(np.array(two_columns(sample))))
    return replace(keep_nearest(parameters, distances, None, keep), measure="spearman")
