"""Reads what a method returned as an estimate, with or without an interval."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

FIELDS = ("estimate", "se", "lower", "upper", "ess")
_STATUSES = ("ok", "boundary", "unconverged")
_ENDS = ("estimate", "lower", "upper")
# Under a normal copula, rho = height x sin(pace x measure).
_TO_RHO = {"tau": (1, math.pi / 2), "spearman": (2, math.pi / 6)}
_Z95 = 1.959963984540054


def _fields(result: Any) -> dict[str, Any]:
    """From a number, (estimate, lower, upper), a mapping of `FIELDS`, or one of our results."""
    given: dict[str, Any]
    if hasattr(result, "interval"):
        lower, upper = result.interval(0.95)
        if hasattr(result, "draws"):
            given = {"estimate": result.mean, "se": result.sd, "ess": result.ess}
        else:
            given = {"estimate": result.value, "se": result.se, "status": result.status}
        given |= {"lower": lower, "upper": upper}
    elif isinstance(result, Mapping):
        given = dict(result)
    else:
        values = np.hstack(result) if isinstance(result, tuple | list) else np.ravel(result)
        if len(values) not in (1, 3):
            raise ValueError(
                "a method must return an estimate, (estimate, lower, upper), or a dict"
            )
        given = dict(zip(("estimate", "lower", "upper"), values, strict=False))
    status = given.pop("status", "ok")
    if status not in _STATUSES or not given.keys() <= set(FIELDS):
        raise ValueError(
            f"a method's dict may hold {', '.join(FIELDS)}, and a status in {_STATUSES}"
        )
    outcome: dict[str, Any] = {
        name: math.nan if given.get(name) is None else float(given[name]) for name in FIELDS
    }
    if not math.isfinite(outcome["estimate"]):
        raise ValueError(f"the estimate is {given.get('estimate')}")
    if math.isinf(outcome["se"]) or math.isinf(outcome["lower"]) or math.isinf(outcome["upper"]):
        raise ValueError("the standard error or the interval is infinite")
    if math.isnan(outcome["lower"] + outcome["upper"]):
        margin = _Z95 * outcome["se"]
        outcome["lower"], outcome["upper"] = (
            outcome["estimate"] - margin,
            outcome["estimate"] + margin,
        )
    if outcome["lower"] > outcome["upper"]:
        raise ValueError("the interval's lower end lies above its upper end")
    return outcome | {"status": status}


def _mapped(fields: dict[str, Any], scale: str, to_rho: bool) -> dict[str, Any]:
    """Between a measure and rho; the standard error follows by the delta method."""
    if scale == "rho":
        return fields
    height, pace = _TO_RHO[scale]
    bounded = [min(max(fields[name], -1.0), 1.0) for name in _ENDS]
    if to_rho:
        ends = [height * math.sin(pace * end) for end in bounded]
        slope = height * pace * math.cos(pace * bounded[0])
    else:
        ends = [math.asin(end / height) / pace for end in bounded]
        slope = 1 / (pace * math.sqrt(height**2 - bounded[0] ** 2) or math.nan)
    return fields | dict(zip(_ENDS, ends, strict=True)) | {"se": fields["se"] * slope}


def on_scale(result: Any, source: str, target: str) -> dict[str, Any]:
    """The fields on the estimand's scale. Our own results know theirs, and overrule `source`."""
    fields = _fields(result)
    if hasattr(result, "family"):
        source, tau = result.family.parameter_name, result.family.tau
        if source == "theta":
            slope = (tau(result.value + 1e-6) - result.tau) / 1e-6
            fields |= {name: float(tau(fields[name])) for name in _ENDS}
            fields, source = fields | {"se": result.se * slope}, "tau"
    elif getattr(result, "measure", None):
        source = {"kendall": "tau"}.get(result.measure, result.measure)
        if source not in _TO_RHO:
            raise ValueError(f"{source} is not an estimate of {target}")
    return fields if source == target else _mapped(_mapped(fields, source, True), target, False)
