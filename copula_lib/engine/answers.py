"""Reads what a method returned as a record for each estimand."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from copula_lib.numerics.checks import first_few
from copula_lib.result import Quantity, Result

FIELDS = ("estimate", "se", "lower", "upper", "ess")
# A method may give the first three. `absent` is for an estimand that it did not answer.
STATUSES = ("ok", "boundary", "unconverged", "failed", "not_estimable", "absent")
OK, BOUNDARY, UNCONVERGED, FAILED, NOT_ESTIMABLE, ABSENT = range(len(STATUSES))
RECORD = np.dtype([*((name, float) for name in FIELDS), ("status", np.uint8), ("seconds", float)])

Answer = tuple[float, float, float, float, float, int]  # the fields, and the status
_Z95 = 1.959963984540054  # a standard error with no interval gets this many on each side
_LARGEST = 1e100  # the measures' squares and fourth powers would overflow past this
_NAN = math.nan


def no_answer(status: int) -> Answer:
    return _NAN, _NAN, _NAN, _NAN, _NAN, status


def _checked(
    estimate: Any, se: Any = None, lower: Any = None, upper: Any = None, ess: Any = None,
    status: str = "ok",
) -> Answer:  # fmt: skip
    """A record from a method's values, or a ValueError that says which is unusable."""
    estimate, se, lower, upper, ess = [
        _NAN if each is None else float(each) for each in (estimate, se, lower, upper, ess)
    ]
    if not abs(estimate) < _LARGEST:
        raise ValueError(f"the estimate is {estimate:g}")
    if se < 0 or se > _LARGEST:
        raise ValueError(f"the standard error is {se:g}")
    if lower != lower or upper != upper:  # NaN; this runs for every replicate, so it makes no call
        lower, upper = estimate - _Z95 * se, estimate + _Z95 * se
    if lower > upper:
        raise ValueError("the interval's lower end lies above its upper end")
    if status not in STATUSES[:FAILED]:
        raise ValueError(f"a status is one of {', '.join(STATUSES[:FAILED])}; got {status!r}")
    return estimate, se, lower, upper, ess, STATUSES.index(status)


def as_fields(quantity: Quantity, ess: float) -> dict[str, Any]:
    return dict(zip(FIELDS, (*quantity[1:5], ess), strict=True), status=quantity.status)


def read_answer(value: Any, estimand: str) -> Answer:
    """From a number, (estimate, lower, upper), a mapping of `FIELDS`, or a library result."""
    if isinstance(value, float):
        return _checked(value)
    if isinstance(value, Result):
        if not (found := value.answers([estimand])):
            raise _unmatched([each.estimand for each in value.quantities()], [estimand])
        return _checked(**as_fields(found[estimand], value.effective_size()))
    if isinstance(value, Mapping):
        if "estimate" not in value or not value.keys() <= {*FIELDS, "status"}:
            raise ValueError(
                f"a method's dict holds the estimand {estimand}, or else an estimate and any of "
                f"{', '.join(FIELDS[1:])} and status; got {', '.join(map(str, value))}"
            )
        return _checked(**value)
    if value is None:
        raise ValueError("the method returned nothing")
    plain = isinstance(value, tuple | list) and all(isinstance(each, float) for each in value)
    values = (
        value if plain else np.hstack(value) if isinstance(value, tuple | list) else np.ravel(value)
    )
    if len(values) not in (1, 3):
        raise ValueError("a method must return an estimate, (estimate, lower, upper), or a dict")
    return _checked(values[0], None, *values[1:])


def _unmatched(given: Sequence[Any], estimands: Sequence[str]) -> ValueError:
    own, wanted = (first_few(map(str, each), 3) for each in (given, estimands))
    return ValueError(f"the method estimates {own}, and the estimands are {wanted}")


def _by_estimand(result: Any, estimands: Sequence[str]) -> Mapping[str, Any] | None:
    """The result as a mapping from estimands, or None if it is a single answer."""
    if isinstance(result, Result):
        if len(estimands) == 1:
            return None
        ess = result.effective_size()
        return {name: as_fields(each, ess) for name, each in result.answers(estimands).items()}
    if type(result).__module__.startswith("pandas"):
        result = result.to_dict("list") if result.ndim == 2 else result.to_dict()
    if not isinstance(result, Mapping):
        return None
    if "estimand" in result:  # a tidy table
        columns = {
            name: np.atleast_1d(result[name]) for name in (*FIELDS, "status") if name in result
        }
        return {
            estimand: {name: values[row] for name, values in columns.items()}
            for row, estimand in enumerate(np.atleast_1d(result["estimand"]).tolist())
        }
    return result if len(estimands) > 1 or estimands[0] in result else None


def read_answers(result: Any, estimands: Sequence[str]) -> tuple[list[Answer], str]:
    """An answer for each estimand, and what was wrong with the first that is unusable."""
    named = None if isinstance(result, float | tuple) else _by_estimand(result, estimands)
    if named is None:
        if len(estimands) > 1:
            raise ValueError("the design has several estimands, so return a dict of them by name")
        return [read_answer(result, estimands[0])], ""
    if named.keys().isdisjoint(estimands):
        own = (
            [each.estimand for each in result.quantities()] if isinstance(result, Result) else named
        )
        raise _unmatched(list(own), estimands)
    answers, message = [], ""
    for name in estimands:
        try:
            answers.append(read_answer(named[name], name) if name in named else no_answer(ABSENT))
        except (ValueError, TypeError) as error:
            answers.append(no_answer(FAILED))
            message = message or f"{name}: {error}"
    return answers, message
