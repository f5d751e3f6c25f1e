"""Reads what a method returned as an estimate, with or without an interval."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from copula_lib.approximate.draws import Draws
from copula_lib.frequentist.estimate import Estimate
from copula_lib.result import Result

FIELDS = ("estimate", "se", "lower", "upper", "ess")
_STATUSES = ("ok", "boundary", "unconverged")
_ENDS = ("estimate", "lower", "upper")
# Under a normal copula, rho = height x sin(pace x measure).
_TO_RHO = {"tau": (1, math.pi / 2), "spearman": (2, math.pi / 6)}
_Z95 = 1.959963984540054


def _of_result(result: Result, source: str) -> tuple[dict[str, Any], str]:
    """One of our results as a mapping, and its scale; `source` serves if it does not know that."""
    quantity, *others = result.quantities()
    if others:
        raise ValueError(f"the study needs one estimate, and the result has {len(others) + 1}")
    given = quantity._asdict()
    scale = given.pop("estimand").partition("[")[0]
    if isinstance(result, Estimate) and scale == "theta":
        given |= {name: result.family.tau(given[name]) for name in _ENDS}
        return given | {"se": result.tau_se}, "tau"
    if isinstance(result, Draws):
        given["ess"] = result.ess
    return given, {"kendall": "tau", "parameter": source}.get(scale, scale)


def _fields(result: Any) -> dict[str, Any]:
    """From a number, (estimate, lower, upper) or a mapping of `FIELDS`."""
    given: dict[str, Any]
    if isinstance(result, Mapping):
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
    if isinstance(result, Result):
        result, source = _of_result(result, source)
    if source not in ("rho", *_TO_RHO):
        raise ValueError(f"{source} is not an estimate of {target}")
    fields = _fields(result)
    return fields if source == target else _mapped(_mapped(fields, source, True), target, False)
