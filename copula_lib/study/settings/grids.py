"""The grids of the simulation studies, and their expansion into cells."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Field,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from copula_lib.families.registry import FAMILIES, family, resolve_parameter
from copula_lib.margins.registry import margin
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.study.designs.conditional import CURVES
from copula_lib.study.settings.methods import Method, resolve_method
from copula_lib.study.settings.section import GRID, Section

Json = dict[str, Any]
MAX_CELLS, MAX_REPLICATES, MAX_N, MAX_METHODS = 20_000, 1_000_000, 1_000_000, 24


class Cell(NamedTuple):
    labels: Json  # its columns in the result tables
    scenario: Json  # all that its draws depend on
    view: Json  # how a draw is shown to a method
    rank_view: Json  # the same, with the margins that ranks cannot tell apart made one

    @property
    def n(self) -> int:
        return self.scenario["n"]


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
Strengths = Annotated[list[float], *GRID]


def margin_label(spec: Any) -> str:
    if isinstance(spec, str):
        return spec
    parameters = ", ".join(f"{key}={value}" for key, value in sorted(spec.items()) if key != "name")
    return f"{spec['name']}({parameters})"


class Copula(Section):
    family: FamilyName
    df: float | None = None
    rho: Strengths | None = None
    tau: Strengths | None = None

    @field_validator("rho", "tau")
    @classmethod
    def _in_range(cls, values: list[float] | None, info: ValidationInfo) -> list[float] | None:
        if values and "family" in info.data:
            copula = family(info.data["family"])
            if info.field_name not in ("tau", copula.parameter_name):
                raise ValueError(f"the {copula.name} family takes tau, not rho")
            for value in values:
                resolve_parameter(copula, **{str(info.field_name): value})
        return values

    @model_validator(mode="after")
    def _one_scale(self) -> Self:
        if (self.rho is None) == (self.tau is None):
            raise ValueError("give either rho or tau")
        self.df = getattr(family(self.family, self.df), "df", None)
        return self

    def settings(self) -> Iterator[tuple[Json, Json]]:
        """The labels and the scenario of each strength."""
        label = self.family if self.df in (None, 4) else f"t(df={self.df:g})"
        for strength in self.rho or self.tau or ():
            shared = {"scale": "rho" if self.rho else "tau", "strength": strength + 0.0}
            yield {"family": label, **shared}, {"family": self.family, "df": self.df, **shared}


class Simulation(Section):
    study: ClassVar[str]
    smallest_n: ClassVar[int] = 2

    replicates: StrictInt = Field(ge=1, le=MAX_REPLICATES)
    n: Annotated[list[StrictInt], *GRID]
    methods: Annotated[list[Method], Field(max_length=MAX_METHODS), *GRID]

    @field_validator("n")
    @classmethod
    def _sizes(cls, sizes: list[int]) -> list[int]:
        for size in sizes:
            check_count("each n", size, cls.smallest_n, MAX_N)
        return sizes

    @field_validator("methods", mode="before")
    @classmethod
    def _resolved(cls, entries: Any) -> Any:
        return [
            resolve_method(cls.study, each)
            for each in (entries if isinstance(entries, list) else [entries])
        ]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for key in ("name", "label"):
            values = [getattr(method, key) for method in self.methods]
            for value in {value for value in values if values.count(value) > 1}:
                raise ValueError(f"two methods have the {key} {value!r}")
        axes = self.axes()
        check_count("the number of cells", math.prod(map(len, axes)), most=MAX_CELLS)
        if len(set(map(repr, axes[0]))) < len(axes[0]):
            raise ValueError("copulas lists a family at one strength twice")
        return self

    @property
    def design(self) -> str:
        return f"copula_lib.study.designs.{self.study}"

    def cells(self) -> list[Cell]:
        return [self.cell(*values) for values in product(*self.axes())]

    def axes(self) -> Sequence[Sequence[Any]]:
        raise NotImplementedError

    def cell(self, *values: Any) -> Cell:
        raise NotImplementedError


class Unconditional(Simulation):
    study = "unconditional"
    smallest_n = 10

    copulas: Annotated[list[Copula], *GRID]

    def axes(self) -> Sequence[Sequence[Any]]:
        return [setting for copula in self.copulas for setting in copula.settings()], self.n

    def cell(self, *values: Any) -> Cell:
        (labels, scenario), n = values
        return Cell(labels | {"n": n}, scenario | {"n": n}, {}, {})


class Comparison(Unconditional):
    study = "comparison"
    smallest_n = 2

    margins: Annotated[list[MarginSpec], *GRID]
    partners: Annotated[list[MarginSpec], *GRID]

    @model_validator(mode="after")
    def _suited(self) -> Self:
        for method in self.methods:
            estimator = method.function.removeprefix("copula_lib.study.methods.").split(":")[0]
            needed = {"polyserial": self.partners, "polychoric": self.margins + self.partners}
            for spec in needed.get(estimator, ()):
                if not margin(spec).discrete:
                    which = "partners" if estimator == "polyserial" else "margins and partners"
                    raise ValueError(
                        f"{method.name} needs discrete {which}; got {margin_label(spec)}"
                    )
        return self

    def axes(self) -> Sequence[Sequence[Any]]:
        copulas, sizes = super().axes()
        first, second = (
            [(spec, spec if margin(spec).discrete else "uniform") for spec in specs]
            for specs in (self.margins, self.partners)
        )
        return copulas, first, second, sizes

    def cell(self, *values: Any) -> Cell:
        (labels, scenario), first, second, n = values
        view, rank_view = ({"margin": a, "partner": b} for a, b in zip(first, second, strict=True))
        margins = {key: margin_label(spec) for key, spec in view.items()}
        return Cell(labels | margins | {"n": n}, scenario | {"n": n}, view, rank_view)


class Conditional(Simulation):
    study = "conditional"
    smallest_n = 100

    families: Annotated[list[FamilyName], *GRID]
    curves: Annotated[list[Annotated[str, AfterValidator(_checked_curve)]], *GRID]
    trend: float

    def axes(self) -> Sequence[Sequence[Any]]:
        return self.families, self.curves, self.n

    def cell(self, *values: Any) -> Cell:
        labels = dict(zip(("family", "curve", "n"), values, strict=True))
        return Cell(labels, labels | {"trend": self.trend}, {}, {})
