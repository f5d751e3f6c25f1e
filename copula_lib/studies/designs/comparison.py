"""Two variables from one copula, each with its own margin, as in Gerard's 2013 talk.

The estimand is the copula's rho or Kendall's tau, whichever sets its strength. Besides the
library's families, `family` may name one of `outside.OUTSIDE`.
"""

from typing import Any

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.studies.designs.copulas import copula_of, margin_of, on_scale
from copula_lib.studies.designs.outside import OUTSIDE


def draw(
    rng: np.random.Generator,
    family: Any,
    strength: float,
    n: int,
    scale: str = "tau",
    margin: Any = "normal",
    partner: Any = "bernoulli",
) -> Floats | None:
    """An (n, 2) sample, or None if a column is constant and no method can estimate."""
    if isinstance(family, str) and family in OUTSIDE:
        if scale != "tau":
            raise ValueError(f"the {family} family takes tau, not {scale}")
        u, v = OUTSIDE[family].sample(n, strength, rng).T
    else:
        copula, parameter = copula_of(family, scale, strength)
        u, v = copula.sample(n, parameter, rng).T
    columns = np.array([margin_of(margin).quantile(u), margin_of(partner).quantile(v)], float)
    return columns.T if (columns != columns[:, :1]).any(axis=1).all() else None


def truth(strength: float, scale: str = "tau") -> dict[str, float]:
    return {scale: strength}


def interpret(result: Any, traits: dict[str, Any], scale: str = "tau") -> dict[str, Any]:
    return on_scale(result, traits.get("estimates") or "rho", scale)
