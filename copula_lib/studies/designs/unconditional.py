"""Two uniform variables from one copula. The estimand is Spearman's rho."""

from typing import Any

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.studies.designs.copulas import copula_of, on_scale


def draw(
    rng: np.random.Generator, family: Any, strength: float, n: int, scale: str = "tau"
) -> Floats:
    copula, parameter = copula_of(family, scale, strength)
    return copula.sample(n, parameter, rng)


def truth(family: Any, strength: float, scale: str = "tau") -> dict[str, float]:
    copula, parameter = copula_of(family, scale, strength)
    # Rounded, so that independence is exactly 0 despite the quadrature; adding 0.0 mends -0.0.
    return {"spearman": round(copula.spearman(parameter), 8) + 0.0}


def interpret(result: Any, traits: dict[str, Any]) -> dict[str, Any]:
    return on_scale(result, traits.get("estimates") or "spearman", "spearman")
