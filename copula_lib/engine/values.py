"""The plain values of a config: their types, and hashes that depend on them alone."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def canonical(value: Any) -> Any:
    """0 and 0.0 are one value, however the config spells it."""
    if isinstance(value, dict):
        return {key: canonical(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [canonical(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def kinds_of(values: Iterable[Any]) -> set[type]:
    """The types among a config's values, with whole numbers counted as floats."""
    return {float if type(each) is int else type(each) for each in values}


def digest(*values: Any) -> str:
    """80 bits of a hash of JSON values: short enough for a file name, and too many to collide."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]
