"""Gerard's study: one copula draw, pushed through each pair of margins."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from copula_lib.families.registry import family, resolve_parameter
from copula_lib.margins.registry import margin
from copula_lib.numerics.arrays import Floats
from copula_lib.study.designs import outcome

Json = dict[str, Any]
FIELDS = outcome.FIELDS


def sampler(scenario: Json) -> Callable[[np.random.Generator], Floats]:
    copula = family(scenario["family"], scenario["df"])
    parameter = resolve_parameter(copula, **{scenario["scale"]: scenario["strength"]})
    return partial(copula.sample, scenario["n"], parameter)


def truth(scenario: Json) -> float:
    return scenario["strength"]


def observer(view: Json) -> Callable[[Floats], Floats | None]:
    """The sample that a method sees, or None if a column is constant and no method can estimate."""
    first, second = margin(view["margin"]), margin(view["partner"])

    def observe(draw: Floats) -> Floats | None:
        columns = np.array([first.quantile(draw[:, 0]), second.quantile(draw[:, 1])], float)
        return columns.T if (columns != columns[:, :1]).any(axis=1).all() else None

    return observe


def recorder(scenario: Json, method: Json) -> Callable[[Any], Json]:
    return partial(outcome.on_scale, source=method["estimates"] or "rho", target=scenario["scale"])
