"""The base of every section of the configuration."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

# Names become file names, so they are kept plain; labels may hold any text.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.-]{0,59}$")]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: Sequence[Any]) -> Sequence[Any]:
    seen = set()
    for value in values:
        if repr(value) in seen:
            raise ValueError(f"lists {getattr(value, 'name', value)} twice")
        seen.add(repr(value))
    return values


# For a list that may not be empty or repeat itself, and for which one bare value will do.
GRID = (Field(min_length=1), BeforeValidator(_as_list), AfterValidator(_distinct))


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; allowed: {', '.join(cls.model_fields)}")
        return data
