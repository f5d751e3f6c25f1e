"""The whole configuration: the defaults with the user's changes, checked before any job starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field, StrictInt

from copula_lib.engine.section import Section, errors_at
from copula_lib.engine.values import Json
from copula_lib.paper.specs import Presentation, Style
from copula_lib.paper.validation import check_analysis, check_study
from copula_lib.studies.copula_study import CopulaStudy
from copula_lib.tables.yaml_values import as_typed, with_exponents
from copula_lib.workflow.files import DEFAULTS, ROOT

SHIPPED = ("comparison", "conditional", "unconditional", "survey", "examples")
# A study's name is its target and its folder.
_TAKEN = (
    *SHIPPED,
    *("all", "redraw", "publish", "plan", "fit", "aggregate", "analyse", "present"),
    *("result_file", "exhibit", "manuscript", "published", "paper", "logs", "benchmarks"),
)


def _checked_folder(path: str) -> str:
    if "{" in path or "}" in path:
        raise ValueError("may not hold braces, which Snakemake reads as wildcards")
    if any(each.is_file() for each in (Path(path), *Path(path).parents)):
        raise ValueError(f"must be a folder; {path} is a file")
    return str(Path(path))


def _checked_results(path: str) -> str:
    if Path(path).resolve() == ROOT.resolve() / "results/published":
        raise ValueError("is for `make publish` alone; choose another folder")
    return path


def _checked_name(name: str) -> str:
    if name in _TAKEN:
        raise ValueError(f"{name} is the name of a shipped target or folder; choose another")
    return name


Folder = Annotated[str, Field(min_length=1), AfterValidator(_checked_folder)]
StudyName = Annotated[str, Field(pattern=r"^[A-Za-z][\w-]{0,59}$"), AfterValidator(_checked_name)]


class Settings(Section):
    """A study's own section is checked by `entry`, since that can take a second of imports."""

    seed: StrictInt = Field(ge=0)
    results: Annotated[Folder, AfterValidator(_checked_results)]
    """The output folder."""
    published: Folder
    """What `publish` writes, and `redraw` reads."""
    batch_seconds: float = Field(gt=0)
    """Estimated work in one job. It changes no number."""
    figures: Style
    studies: dict[StudyName, Json]
    comparison: Json
    conditional: Json
    unconditional: Json
    survey: Json
    examples: Json

    @property
    def names(self) -> list[str]:
        return [*SHIPPED, *self.studies]

    def section(self, name: str) -> tuple[tuple[str, ...], Json]:
        """Its keys in the config, and its content."""
        if name in SHIPPED:
            return (name,), getattr(self, name)
        return ("studies", name), self.studies[name]


@dataclass(frozen=True)
class Entry:
    """One result folder's settings. It is a simulation study, or else a list of tasks."""

    config: Json  # a config that would make the same numbers
    presentation: Json
    study: CopulaStudy | None = None
    tasks: tuple[Any, ...] = ()


def presentation_of(settings: Settings, name: str) -> Json:
    path, section = settings.section(name) if name in settings.names else ((), {})
    with errors_at(*path):
        own = {key: value for key, value in section.items() if key in Presentation.model_fields}
        return Presentation.model_validate(own).model_dump(mode="json")


def entry(settings: Settings, name: str) -> Entry:
    """Raises a one-line ValueError that names the key and what is allowed."""
    (path, section), presentation = settings.section(name), presentation_of(settings, name)
    own = {key: value for key, value in section.items() if key not in Presentation.model_fields}
    config = {"seed": settings.seed} | (
        {name: own} if name in SHIPPED else {"studies": {name: own}}
    )
    with errors_at(*path):
        if name in SHIPPED:
            from copula_lib.studies.case_settings import CASES
            from copula_lib.studies.talks import TALKS

            if name in CASES:
                case = CASES[name].model_validate(own)
                config[name] = case.model_dump(mode="json")
                check_analysis(name, presentation)
                return Entry(config, presentation, tasks=tuple(case.tasks()))
            own = TALKS[name].model_validate(own).as_study()
        study = CopulaStudy.model_validate(own)
    shipped = _defaults()[name] if name in SHIPPED else _defaults()["studies"].get(name, {})
    check_study(".".join(path), presentation, study, shipped)
    return Entry(config, presentation, study)


def _merged(base: Any, changes: Any) -> Any:
    """As --configfile does: mappings merge, and all else is replaced."""
    if isinstance(base, Mapping) and isinstance(changes, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in changes.items()}}
    return changes


@cache
def _defaults() -> Json:
    return yaml.load(DEFAULTS.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def load_settings(
    changes: Mapping[str, Any], typed_in: Mapping[str, Any] | None = None
) -> Settings:
    """`typed_in` is the part of the changes that was given with --config.

    Every section that the changes name is checked at once.
    """
    changes = _merged(changes, as_typed(typed_in or {}))
    own = changes.get("studies")
    own = own if isinstance(own, Mapping) else {}
    # A study that states its design is whole, and takes nothing from a shipped one of its name.
    whole = [name for name, each in own.items() if isinstance(each, Mapping) and "design" in each]
    shipped = {name: each for name, each in _defaults()["studies"].items() if name not in whole}
    with errors_at():
        merged = _merged(_defaults() | {"studies": shipped}, changes)
        settings = Settings.model_validate(with_exponents(merged))
    for name in (*(name for name in SHIPPED if name in changes), *own):
        entry(settings, name)
    return settings
