"""Gerard's study: one copula draw, pushed through each pair of margins."""

import math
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


def _converted(result: Json, source: str, target: str) -> Json:
    """Between rho and tau = (2 / pi) asin(rho); the standard error follows by the delta method."""
    if source == target:
        return result
    ends = {name: min(max(result[name], -1.0), 1.0) for name in ("estimate", "lower", "upper")}
    if target == "rho":
        slope = math.pi / 2 * math.cos(math.pi / 2 * ends["estimate"])
        return (
            result
            | {name: math.sin(math.pi / 2 * end) for name, end in ends.items()}
            | {"se": result["se"] * slope}
        )
    slope = 2 / math.pi / (math.sqrt(1 - ends["estimate"] ** 2) or math.nan)
    return (
        result
        | {name: 2 / math.pi * math.asin(end) for name, end in ends.items()}
        | {"se": result["se"] * slope}
    )


def recorder(scenario: Json, method: Json) -> Callable[[Any], Json]:
    def record(result: Any) -> Json:
        fields, scale = outcome.as_outcome(result), method["estimates"]
        if hasattr(result, "family"):  # one of our estimates, which knows its own scale
            scale, tau = result.family.parameter_name, result.family.tau
            if scale == "theta":
                slope = (tau(result.value + 1e-6) - result.tau) / 1e-6
                fields |= {
                    name: float(tau(fields[name])) for name in ("estimate", "lower", "upper")
                }
                fields, scale = fields | {"se": result.se * slope}, "tau"
        return _converted(fields, scale, scenario["scale"])

    return record
