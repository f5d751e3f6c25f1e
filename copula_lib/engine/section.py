"""The base of every section of the configuration."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

# Names become file names, so they are kept plain; labels may hold any text.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.-]{0,59}$")]


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: Sequence[Any]) -> Sequence[Any]:
    seen = set()
    for value in values:
        if repr(value) in seen:
            raise ValueError(f"lists {getattr(value, 'name', value)} twice")
        seen.add(repr(value))
    return values


# For a list that may not be empty or repeat itself, and for which one bare value will do.
ONE_OR_MORE = (Field(min_length=1), BeforeValidator(as_list), AfterValidator(_distinct))


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; allowed: {', '.join(cls.model_fields)}")
        return data


@contextmanager
def errors_at(*path: str) -> Iterator[None]:
    """Turns a failed validation into a one-line ValueError that names the key."""
    try:
        yield
    except ValidationError as errors:
        error = errors.errors()[0]
        parts = (*path, *error["loc"])
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)
        ours = error["type"] == "value_error"
        cause = error["msg"].removeprefix("Value error, ")
        got = "" if ours or error["type"] == "missing" else f"; got {error['input']!r}"
        raise ValueError(
            f"Config error at {key.lstrip('.') or 'the top level'}: {cause}{got}"
        ) from None
