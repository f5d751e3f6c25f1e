"""The whole configuration: the defaults with the user's changes, checked before any job starts."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, Field, StrictInt, ValidationError, model_validator

from copula_lib.numerics.sources import PACKAGE
from copula_lib.study.settings.grids import Comparison, Conditional, MarginSpec, Unconditional
from copula_lib.study.settings.section import GRID, Name, Section
from copula_lib.tables.shipped import DATASETS

Level = Annotated[float, Field(gt=0, lt=1)]


def _checked_folder(path: str) -> str:
    if "{" in path or "}" in path:
        raise ValueError("may not hold braces, which Snakemake reads as wildcards")
    if any(each.is_file() for each in (Path(path), *Path(path).parents)):
        raise ValueError(f"must be a folder; {path} is a file")
    if Path(path).resolve() == PACKAGE.parent / "results/published":
        raise ValueError("is for `make publish` alone; choose another folder")
    return str(Path(path))


def _checked_font(name: str) -> str:
    if name != "DejaVu Sans":  # which matplotlib brings along; importing it takes a while
        from matplotlib import font_manager

        try:
            font_manager.findfont(
                font_manager.FontProperties(family=[name]), fallback_to_default=False
            )
        except ValueError:
            raise ValueError(
                f"must be an installed font, serif or sans-serif; got {name!r}"
            ) from None
    return name


class Style(Section):
    width: float = Field(ge=3, le=30)
    font: Annotated[str, AfterValidator(_checked_font)]
    font_size: float = Field(ge=4, le=30)
    formats: Annotated[list[Literal["pdf", "png", "svg"]], *GRID]
    dpi: int = Field(ge=30, le=1200)


class Survey(Section):
    chains: StrictInt = Field(ge=1, le=64)
    draws: StrictInt = Field(ge=100, le=50_000)
    level: Level


class Opening(Section):
    rho: float = Field(gt=-1, lt=1)
    n: StrictInt = Field(ge=10, le=100_000)
    margins: list[tuple[MarginSpec, MarginSpec]] = Field(min_length=1, max_length=12)


class Analysis(Section):
    name: Name
    file: str
    x: str
    y: str
    given: str
    measure: Literal["spearman", "kendall"] = "spearman"
    methods: Annotated[list[Literal["gp", "betel", "spline"]], *GRID] = Field(
        ["gp", "betel", "spline"]
    )
    # The rest are options of the reader.
    order: dict[str, list[str]] = Field(default_factory=dict)
    missing: list[str] | dict[str, list[str]] = Field(default_factory=list)
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    sheet: str | None = None
    header_row: int | None = None
    skip_rows: list[int] = Field(default_factory=list)
    separator: str | None = None
    encoding: str | None = None

    @property
    def path(self) -> Path:
        return DATASETS.get(self.file, Path(self.file))

    @model_validator(mode="after")
    def _exists(self) -> Self:
        if not self.path.is_file():
            raise ValueError(
                f"file must be a path that exists, or one of {', '.join(DATASETS)}; "
                f"got {self.file!r}"
            )
        return self


class Examples(Section):
    opening: Opening
    analyses: list[Analysis]

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = ["opening", *(analysis.name.casefold() for analysis in self.analyses)]
        if len(set(names)) < len(names):
            raise ValueError("each of the analyses needs a name of its own, other than 'opening'")
        return self


class Settings(Section):
    seed: StrictInt = Field(ge=0)
    results: Annotated[str, Field(min_length=1), AfterValidator(_checked_folder)]
    published: str
    batch_seconds: float = Field(gt=0)
    figures: Style
    comparison: Comparison
    conditional: Conditional
    unconditional: Unconditional
    survey: Survey
    examples: Examples


def _merged(base: Any, changes: Any) -> Any:
    """As --configfile does: mappings merge, and all else is replaced."""
    if isinstance(base, Mapping) and isinstance(changes, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in changes.items()}}
    return changes


def _each_text(value: Any, read: Callable[[str], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _each_text(each, read) for key, each in value.items()}
    if isinstance(value, list):
        return [_each_text(each, read) for each in value]
    return read(value) if isinstance(value, str) else value


def _exponent_as_number(text: str) -> Any:
    """YAML 1.1 takes 1e3 for text."""
    if not re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d{1,2}", text):
        return text
    return int(float(text)) if float(text).is_integer() else float(text)


def _plain_value(text: str) -> Any:
    """Snakemake leaves every value inside a --config mapping as text."""
    plain = re.fullmatch(r"[-+]?(0|[1-9]\d*)(\.\d*)?|[Tt]rue|[Ff]alse|null", text)
    return yaml.safe_load(text) if plain else text


def load_settings(
    defaults: str | Path, changes: Mapping[str, Any], typed_in: Mapping[str, Any] | None = None
) -> Settings:
    """Raises a one-line ValueError that names the key and what is allowed.

    `typed_in` is the part of the changes that was given with --config.
    """
    changes = _merged(changes, _each_text(typed_in or {}, _plain_value))
    merged = _merged(yaml.safe_load(Path(defaults).read_bytes()), changes)
    try:
        return Settings.model_validate(_each_text(merged, _exponent_as_number))
    except ValidationError as errors:
        error = errors.errors()[0]
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
        ours = error["type"] == "value_error"
        cause = error["msg"].removeprefix("Value error, ")
        got = "" if ours or error["type"] == "missing" else f"; got {error['input']!r}"
        raise ValueError(
            f"Config error at {key.lstrip('.') or 'the top level'}: {cause}{got}"
        ) from None
