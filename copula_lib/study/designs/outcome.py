"""Reads what a method returned as an estimate, with or without an interval."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

FIELDS = ("estimate", "se", "lower", "upper", "ess")
_STATUSES = ("ok", "boundary", "unconverged")
_Z95 = 1.959963984540054


def as_outcome(result: Any) -> dict[str, Any]:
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
