"""The config sections of the two case studies, and the tasks that each comes to."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, StrictInt, model_validator

from copula_lib.engine.section import ONE_OR_MORE, Name, Section
from copula_lib.engine.study import value_label
from copula_lib.engine.values import Json
from copula_lib.studies.talks import MarginSpec
from copula_lib.tables.shipped import DATASETS


class Task(NamedTuple):
    """function(folder, seed, **arguments) writes result files. A list's last task runs last."""

    name: str
    function: str
    arguments: Json
    files: tuple[Path, ...] = ()  # the data that it reads


class Survey(Section):
    chains: StrictInt = Field(ge=1, le=64)
    draws: StrictInt = Field(ge=100, le=50_000)
    level: float = Field(gt=0, lt=1)

    def tasks(self) -> list[Task]:
        function = "copula_lib.studies.survey:analyse_survey"
        return [Task("survey", function, self.model_dump(), (DATASETS["gss1994"],))]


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
    methods: Annotated[list[Literal["gp", "betel", "spline"]], *ONE_OR_MORE] = Field(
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

    def tasks(self) -> list[Task]:
        module = "copula_lib.studies.examples"
        tasks = [
            Task(
                f"curves-{each.name}",
                f"{module}:analyse_example",
                each.model_dump(exclude_defaults=True)
                | {"measure": each.measure, "methods": each.methods},
                (each.path,),
            )
            for each in self.analyses
        ]
        margins = {" and ".join(map(value_label, pair)): pair for pair in self.opening.margins}
        arguments = {"rho": self.opening.rho, "n": self.opening.n, "margins": margins}
        return [*tasks, Task("opening", f"{module}:opening", arguments)]


CASES: dict[str, type[Survey | Examples]] = {"survey": Survey, "examples": Examples}
