"""What a study is: a design, a grid of cells, methods and measures."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StrictInt,
    field_validator,
    model_validator,
)

from copula_lib.engine.outline import parameters_of
from copula_lib.engine.section import ONE_OR_MORE, Name, Section, as_list
from copula_lib.engine.tracing import PACKAGE
from copula_lib.engine.values import Json, canonical, digest
from copula_lib.numerics.checks import check_count

# Within these, a plan takes seconds to make and one cell's replicates fit in memory.
MAX_CELLS, MAX_REPLICATES, MAX_METHODS = 20_000, 1_000_000, 24
# The result tables have columns of these names beside the grid's keys, and `draw` has an `rng`.
RESERVED = (
    *("method", "estimand", "measure", "value", "mcse", "cell", "replicate", "truth", "estimate"),
    *("se", "lower", "upper", "ess", "seconds", "status", "message", "count", "centile"),
    *("reference", "median", "q025", "q25", "q75", "q975", "label", "rng"),
)
_LEAST_SECONDS = 2e-5  # the engine's own cost for a replicate


def _existing(file: str) -> str:
    if Path(file).is_dir():
        raise ValueError(f"{file} is a folder; list its files")
    if not Path(file).is_file():
        raise ValueError(f"there is no file {file}")
    return file


def _checked_function(function: str) -> str:
    where, _, name = function.rpartition(":")
    if not (where and re.fullmatch(r"[\w.]+", name)):
        raise ValueError(f"must be file.py:name or file.R:name; got {function!r}")
    if is_file(where):
        _existing(where)
    return function


def is_file(where: str) -> bool:
    """Whether a design or a function is in a file of the user's, and not in a module by name."""
    return where.endswith(".py") or is_r_file(where)


def is_r_file(where: str) -> bool:
    return where.endswith((".R", ".r"))


def file_of(where: str) -> Path:
    """Of a design, or of the part of a function's entry before the colon."""
    if is_file(where) or not where.startswith(f"{PACKAGE.name}."):
        return Path(where).resolve()
    return PACKAGE.parent.joinpath(*where.split(".")).with_suffix(".py")


def sample_size(cell: Json) -> float:
    """The cell's `n`, by which time and memory are estimated; 0 if it has no such number."""
    n = cell.get("n")
    return n if isinstance(n, int | float) else 0


File = Annotated[str, AfterValidator(_existing)]
Function = Annotated[str, AfterValidator(_checked_function)]
Values = Annotated[list[JsonValue], *ONE_OR_MORE]


class Measure(Section):
    """A function of a DataFrame with one method's replicates in one cell."""

    name: Name
    function: Function

    @model_validator(mode="before")
    @classmethod
    def _named(cls, entry: Any) -> Any:
        entry = {"function": entry} if isinstance(entry, str) else entry
        if not isinstance(entry, Mapping):
            return entry
        return {"name": str(entry.get("function")).rpartition(":")[2], **entry}


class Method(Section):
    name: Name
    """In the result files."""
    function: Function
    """file.py:name or file.R:name, or a built-in method."""
    label: str
    """In figures and tables."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments of the function."""
    where: dict[str, Values] = Field(default_factory=dict)
    """Run only in the cells that have one of these values of each key."""
    timeout: float | None = Field(None, gt=0)
    """Seconds after which a replicate fails."""
    sources: list[File] = Field(default_factory=list)
    """More files that the results depend on."""
    conda: File | None = None
    """An environment file of its own."""
    cost: tuple[float, float] = (1e-3, 1e-6)
    """Seconds for a fit, and for each unit of the grid's n. It sizes the jobs."""

    @property
    def traits(self) -> Json:
        """What the design's `interpret` is told of the method."""
        return {}

    @property
    def identity(self) -> list[Any]:
        """All that the numbers depend on, besides the source; a name or a label is not."""
        return [Path(self.function).name, self.options, self.traits, self.timeout]

    def seconds(self, cell: Json) -> float:
        """The estimated time of one replicate."""
        return max(self.cost[0] + self.cost[1] * sample_size(cell), _LEAST_SECONDS)


def value_label(value: Any) -> Any:
    """A grid value as it stands in the tables: {name: t, df: 5} becomes t(df=5)."""
    if isinstance(value, Mapping):
        rest = ", ".join(f"{key}={each}" for key, each in sorted(value.items()) if key != "name")
        return f"{value['name']}({rest})".removesuffix("()") if "name" in value else rest
    if isinstance(value, list):
        return f"[{', '.join(str(value_label(each)) for each in value)}]"
    return value


class Study(Section):
    design: str
    """A Python file with `draw` and `truth`, or the name of a shipped design."""
    grid: Annotated[list[dict[str, Values]], BeforeValidator(as_list), Field(min_length=1)]
    """Keyword arguments of the design, crossed. A list of such mappings is their union."""
    replicates: StrictInt = Field(ge=1, le=MAX_REPLICATES)
    methods: Annotated[Sequence[Method], Field(max_length=MAX_METHODS), *ONE_OR_MORE]
    """Relative precision and paired differences are measured against the first."""
    measures: Annotated[list[Measure], BeforeValidator(as_list)] = Field(default_factory=list)
    """Further measures, each as file.py:name."""
    same_draws: Annotated[list[str], BeforeValidator(as_list)] = Field(default_factory=list)
    """Cells that differ only in these keys get the same random numbers."""
    each_estimand: bool = True
    """If false, the summary has estimands such as rho[a,b] only pooled, as rho[all]."""
    sources: list[File] = Field(default_factory=list)
    """More files that the design depends on."""
    description: str = ""
    """For the report; by default the design's docstring."""

    @field_validator("design")
    @classmethod
    def _design_exists(cls, design: str) -> str:
        return _existing(design) if is_file(design) else design

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for what, values in (
            ("methods have the name", [each.name for each in self.methods]),
            ("methods have the label", [each.label for each in self.methods]),
            ("measures have the name", [each.name for each in self.measures]),
        ):
            for value in {value for value in values if values.count(value) > 1}:
                raise ValueError(f"two {what} {value!r}")
        for key in self.keys:
            if key in RESERVED or not key.isidentifier():
                raise ValueError(f"the grid cannot have a key {key!r}; rename it")
        for key in [*self.same_draws, *(key for each in self.methods for key in each.where)]:
            if key not in self.keys:
                raise ValueError(f"{key!r} is no key of the grid, which has {', '.join(self.keys)}")
        self._check_keys_against_draw()
        size = sum(math.prod(map(len, part.values())) for part in self.grid)
        check_count("the number of cells", size, most=MAX_CELLS)
        for method in self.methods:
            if not any(self.seen_by(method, cell) is not None for cell in self.cells):
                raise ValueError(f"method {method.name} suits no cell of the grid")
        return self

    def _check_keys_against_draw(self) -> None:
        """From the source alone, since planning runs none of a user's code. Jobs check again."""
        if not (parameters := parameters_of(file_of(self.design), "draw")):
            return
        _, *allowed = parameters  # the first is the random generator
        for key in self.keys:
            if key not in allowed:
                raise ValueError(
                    f"the design's draw takes no {key!r}; it takes rng and then "
                    f"{', '.join(allowed) or 'nothing'}"
                )
        for key in allowed:
            if parameters[key] and not all(key in part for part in self.grid):
                raise ValueError(f"the design's draw needs {key!r} in every part of the grid")

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for part in self.grid for key in part))

    @cached_property
    def cells(self) -> list[Json]:
        crossed = (
            dict(zip(part, values, strict=True))
            for part in self.grid
            for values in product(*part.values())
        )
        distinct: dict[str, Json] = {}
        for cell in crossed:
            distinct.setdefault(digest(canonical(cell)), cell)
        return list(distinct.values())

    def seen_by(self, method: Method, cell: Json) -> Json | None:
        """The cell on which the method is run in place of this one, or None to leave it out."""
        wanted = all(cell.get(key) in values for key, values in method.where.items())
        return cell if wanted else None

    def stream(self, seed: int, cell: Json) -> str:
        """The name of the cell's random numbers."""
        own = {key: each for key, each in cell.items() if key not in self.same_draws}
        return digest(seed, canonical(own))
