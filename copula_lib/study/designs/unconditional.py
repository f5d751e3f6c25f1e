"""Posteriors for Spearman's rho of one copula."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from copula_lib.families.registry import family, resolve_parameter
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.quadrature import gauss_legendre
from copula_lib.study.designs import comparison, outcome

Json = dict[str, Any]
FIELDS = outcome.FIELDS
sampler = comparison.sampler


def truth(scenario: Json) -> float:
    """Spearman's rho, 12 times the integral of C - u v; by symmetry, over the triangle v < u."""
    copula = family(scenario["family"], scenario["df"])
    parameter = resolve_parameter(copula, **{scenario["scale"]: scenario["strength"]})
    nodes, weights = gauss_legendre(100)
    u, v = nodes[:, None], nodes[:, None] * nodes
    return round(float(24 * (weights * nodes) @ (copula.cdf(u, v, parameter) - u * v) @ weights), 8)


def observer(view: Json) -> Callable[[Floats], Floats]:
    return np.copy


def recorder(scenario: Json, method: Json) -> Callable[[Any], Json]:
    return partial(outcome.on_scale, source=method["estimates"] or "spearman", target="spearman")
