"""The config sections of the talks' studies. Each is a short way to write an ordinary study."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    Field,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from copula_lib.engine.section import ONE_OR_MORE, Section
from copula_lib.engine.study import MAX_REPLICATES
from copula_lib.engine.values import Json
from copula_lib.families.registry import FAMILIES, family, resolve_parameter
from copula_lib.margins.registry import margin
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.studies.designs.conditional import CURVES

MAX_N = 1_000_000  # a study draws such a sample for every replicate of every method
_OPTIONS: dict[str, Any] = {"df": 4, "delta": None, "rotation": 0}  # of a family, with defaults


def _checked_family(name: str) -> str:
    check_choice("family", name, FAMILIES)
    return name


def _checked_curve(name: str) -> str:
    check_choice("curve", name, CURVES)
    return name


def _checked_margin(spec: Any) -> Any:
    margin(spec)
    return spec["name"] if isinstance(spec, Mapping) and len(spec) == 1 else spec


FamilyName = Annotated[str, AfterValidator(_checked_family)]
MarginSpec = Annotated[Any, AfterValidator(_checked_margin)]
Strengths = Annotated[list[float], *ONE_OR_MORE]


class Copula(Section):
    """One family, with the strengths at which it is studied."""

    family: FamilyName
    df: float | None = None
    delta: float | None = None
    rotation: StrictInt = 0
    rho: Strengths | None = None
    tau: Strengths | None = None

    @field_validator("rho", "tau")
    @classmethod
    def _in_range(cls, values: list[float] | None, info: ValidationInfo) -> list[float] | None:
        if values and {"family", *_OPTIONS} <= info.data.keys():
            copula = family(info.data["family"], **{key: info.data[key] for key in _OPTIONS})
            if info.field_name not in ("tau", copula.parameter_name):
                raise ValueError(f"the {copula.name} family takes tau, not rho")
            for value in values:
                resolve_parameter(copula, **{str(info.field_name): value})
        return values

    @model_validator(mode="before")
    @classmethod
    def _family_as_mapping(cls, given: Any) -> Any:
        """As in a grid, the family may be a mapping such as {name: clayton, rotation: 90}."""
        if not (isinstance(given, Mapping) and isinstance(given.get("family"), Mapping)):
            return given
        options = dict(given["family"])
        if twice := options.keys() & given.keys():
            raise ValueError(f"gives {', '.join(sorted(twice))} twice")
        return {**given, "family": options.pop("name", None), **options}

    @model_validator(mode="after")
    def _one_scale(self) -> Self:
        if (self.rho is None) == (self.tau is None):
            raise ValueError("give either rho or tau")
        return self

    @property
    def grid(self) -> Json:
        options = {
            key: int(value) if value % 1 == 0 else value
            for key, default in _OPTIONS.items()
            if (value := getattr(self, key)) not in (None, default)
        }
        return {
            "family": {"name": self.family, **options} if options else self.family,
            "scale": "rho" if self.rho else "tau",
            "strength": self.rho or self.tau,
        }


class Talk(Section):
    """The keys that every talk's section has. `grids` spells the rest out as an ordinary grid."""

    design: ClassVar[str]
    smallest_n: ClassVar[int] = 2

    replicates: StrictInt = Field(ge=1, le=MAX_REPLICATES)
    n: Annotated[list[StrictInt], *ONE_OR_MORE]
    methods: Any
    measures: Any = Field(default_factory=list)

    @field_validator("n")
    @classmethod
    def _sizes(cls, sizes: list[int]) -> list[int]:
        for size in sizes:
            check_count("each n", size, cls.smallest_n, MAX_N)
        return sizes

    def grids(self) -> Iterator[Json]:
        raise NotImplementedError

    def as_study(self) -> Json:
        shared = self.model_dump(include={"replicates", "methods", "measures"})
        return {"design": self.design, "grid": list(self.grids()), **shared}


class Unconditional(Talk):
    design = "unconditional"
    smallest_n = 10

    copulas: Annotated[list[Copula], *ONE_OR_MORE]

    @field_validator("copulas")
    @classmethod
    def _each_once(cls, copulas: list[Copula]) -> list[Copula]:
        grids = [each.grid for each in copulas]
        listed = [repr(grid | {"strength": each}) for grid in grids for each in grid["strength"]]
        if len(set(listed)) < len(listed):
            raise ValueError("lists a family at one strength twice")
        return copulas

    def grids(self) -> Iterator[Json]:
        return (copula.grid | {"n": self.n} for copula in self.copulas)


class Comparison(Unconditional):
    design = "comparison"
    smallest_n = 2

    margins: Annotated[list[MarginSpec], *ONE_OR_MORE]
    partners: Annotated[list[MarginSpec], *ONE_OR_MORE]

    def grids(self) -> Iterator[Json]:
        rest = {"margin": self.margins, "partner": self.partners, "n": self.n}
        return (copula.grid | rest for copula in self.copulas)


class Conditional(Talk):
    design = "conditional"
    smallest_n = 100

    families: Annotated[list[FamilyName], *ONE_OR_MORE]
    curves: Annotated[list[Annotated[str, AfterValidator(_checked_curve)]], *ONE_OR_MORE]
    trend: float

    def grids(self) -> Iterator[Json]:
        yield {"family": self.families, "curve": self.curves, "trend": self.trend, "n": self.n}


TALKS: dict[str, type[Talk]] = {
    each.design: each for each in (Comparison, Conditional, Unconditional)
}
