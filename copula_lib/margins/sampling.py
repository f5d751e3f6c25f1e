"""Samples from a copula with chosen margins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from copula_lib.families import registry
from copula_lib.margins.registry import margin
from copula_lib.numerics.arrays import Floats, Seed


def sample(
    family: str,
    n: int,
    *,
    tau: float | None = None,
    rho: float | None = None,
    theta: float | None = None,
    df: float | None = None,
    margins: Sequence[Any] = ("uniform", "uniform"),
    seed: Seed = None,
) -> Floats:
    """An (n, 2) sample. Give the strength as Kendall's `tau`, or as the family's `rho` or `theta`.

    >>> sample("clayton", 500, tau=0.5, margins=("gamma", "bernoulli"), seed=1).shape
    (500, 2)
    """
    if not isinstance(margins, list | tuple) or len(margins) != 2:
        raise ValueError(f"margins must be a pair, such as ('gamma', 'bernoulli'); got {margins!r}")
    first, second = map(margin, margins)
    copula = registry.family(family, df)
    pairs = copula.sample(n, registry.resolve_parameter(copula, tau, rho, theta), seed)
    return np.column_stack([first.quantile(pairs[:, 0]), second.quantile(pairs[:, 1])])
