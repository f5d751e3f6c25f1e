"""Numbers that YAML or Snakemake hand over as text."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import yaml


def _each_text(value: Any, read: Callable[[str], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _each_text(each, read) for key, each in value.items()}
    if isinstance(value, list):
        return [_each_text(each, read) for each in value]
    return read(value) if isinstance(value, str) else value


def _exponent(text: str) -> Any:
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d{1,2}", text):
        return text
    return int(float(text)) if float(text).is_integer() else float(text)


def _plain(text: str) -> Any:
    plain = re.fullmatch(r"[-+]?(0|[1-9]\d*)(\.\d*)?|[Tt]rue|[Ff]alse|null", text)
    return yaml.safe_load(text) if plain else text


def with_exponents(value: Any) -> Any:
    """Turn text such as 1e3 into numbers, which YAML 1.1 does not."""
    return _each_text(value, _exponent)


def as_typed(value: Any) -> Any:
    """Type the values inside a --config mapping, which Snakemake leaves as text."""
    return _each_text(value, _plain)
