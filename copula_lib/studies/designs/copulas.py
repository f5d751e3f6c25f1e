"""What the designs of one bivariate copula share."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from copula_lib.engine.answers import STATUSES, as_fields, read_answer
from copula_lib.families.base import Family
from copula_lib.families.registry import family, resolve_parameter
from copula_lib.margins.registry import Margin, margin
from copula_lib.result import Quantity, Result, rescaled

# The scale that each name of a result's estimand stands for.
_SCALES = {"rho": "rho", "kendall": "tau", "tau": "tau", "spearman": "spearman"}


def family_of(spec: Any) -> Family:
    """From a name, or a mapping such as {name: t, df: 5} or {name: clayton, rotation: 90}."""
    return family(**spec) if isinstance(spec, Mapping) else family(spec)


@lru_cache(maxsize=16)
def _copula(spec: str, scale: str, strength: float) -> tuple[Family, float]:
    copula = family_of(json.loads(spec))
    return copula, resolve_parameter(copula, **{scale: strength})


def copula_of(spec: Any, scale: str, strength: float) -> tuple[Family, float]:
    """The family and its parameter, worked out once for all of a cell's replicates."""
    return _copula(json.dumps(spec), scale, strength)


@lru_cache(maxsize=16)
def _margin(spec: str) -> Margin:
    return margin(json.loads(spec))


def margin_of(spec: Any) -> Margin:
    return _margin(json.dumps(spec))


def on_scale(result: Any, source: str, target: str) -> dict[str, Any]:
    """A method's answer on the estimand's scale. Our own results know theirs, whatever `source`."""
    if isinstance(result, Mapping) and target in result:
        result, source = result[target], target
    if isinstance(result, Result):
        # A result with several measures gives the nearest; rho follows from tau.
        pick, nearest = getattr(result, "quantity", None), "tau" if target == "rho" else target
        quantity, *others = [pick(nearest)] if pick else result.quantities()
        if others:
            raise ValueError(f"the study needs one estimate, and the result has {len(others) + 1}")
        quantity = result.as_tau() if quantity.estimand == "theta" else quantity
        name, ess = quantity.estimand.partition("[")[0], result.effective_size()
        if name not in (*_SCALES, "parameter"):
            raise ValueError(f"{name} is not an estimate of {target}")
        source = _SCALES.get(name, source)
    else:
        estimate, se, lower, upper, ess, code = read_answer(result, target)
        status: Any = STATUSES[code]
        quantity = Quantity(source, estimate, se, lower, upper, status)
    return as_fields(rescaled(quantity, source, target), ess)
