"""What the config says of figures and tables. Every run reads this, so it imports nothing heavy."""

import re
from importlib.util import find_spec
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from copula_lib.engine.section import ONE_OR_MORE, Name, Section, as_list
from copula_lib.engine.study import File, Function, Values, is_file, is_r_file, value_label
from copula_lib.engine.tracing import PACKAGE
from copula_lib.paper.measure_facts import PAIRED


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


PLACES = ("x", "y", "rows", "columns", "each")  # where a key can stand in a figure or a table
Width = Annotated[float, Field(ge=3, le=30)]


class Style(Section):
    width: Width
    font: Annotated[str, AfterValidator(_checked_font)]
    font_size: float = Field(ge=4, le=30)
    formats: Annotated[list[Literal["pdf", "png", "svg"]], *ONE_OR_MORE]
    dpi: int = Field(ge=30, le=1200)
    grey: bool = False


def grid_text(value: Any) -> str:
    """A grid value as the text by which config and tables are matched; "" where a cell has none."""
    if (value := value_label(value)) is None or value != value:
        return ""
    try:
        return str(value) if isinstance(value, bool) else f"{float(value) + 0.0:.15g}"
    except ValueError:
        return str(value)


def _checked_math(text: str) -> str:
    from matplotlib.mathtext import MathTextParser

    text = text if "$" in text else f"${text}$"
    if text.count("$") % 2:
        raise ValueError(f"has a $ that is not closed: {text}")
    for formula in text.split("$")[1::2]:
        try:
            MathTextParser("path").parse(f"${formula}$")
        except ValueError as error:
            raise ValueError(f"cannot set ${formula}$: {str(error).splitlines()[-1]}") from None
    return text


class Math(Section):
    math: Annotated[str, AfterValidator(_checked_math)]
    """A formula, or text with formulas between dollar signs."""


def _as_label(value: Any) -> Any:
    """Validate a formula first: the union would only complain that it is not text."""
    return Math.model_validate(value) if isinstance(value, dict) else value


def _by_grid_text(labels: Any) -> Any:
    return (
        {grid_text(key): each for key, each in labels.items()} if type(labels) is dict else labels
    )


def _checked_limits(limits: Any) -> Any:
    for pair in limits.values() if isinstance(limits, dict) else [limits]:
        if len(pair) != 2 or (None not in pair and pair[0] >= pair[1]):
            raise ValueError(f"must be [lower, upper], with null for a free end; got {pair}")
    return limits


Label = Annotated[str | Math, BeforeValidator(_as_label)]
Columns = Annotated[list[str], BeforeValidator(as_list)]
Ends = list[float | None]
Limits = Annotated[Ends | dict[str, Ends], AfterValidator(_checked_limits)]
Scale = Literal["linear", "log"]


class Selection(Section):
    """Rows of a study's summary."""

    measures: Columns = Field(default_factory=list)
    methods: Columns = Field(default_factory=list)
    """In this order; by default all."""
    where: dict[str, Values] = Field(default_factory=dict)
    """Keep these values of grid keys, or of `estimand`."""
    without: dict[str, Values] = Field(default_factory=dict)
    """Leave these values out."""
    pick: dict[str, Literal["first", "smallest", "largest"]] = Field(default_factory=dict)
    """Keep one value of a key, whatever the grid holds."""

    optional: bool = False
    """Make do with the keys, cells and methods that the study has; with none, leave it out."""

    @property
    def placed(self) -> list[str]:
        """The keys that have been given a place."""
        return [key for place in PLACES for key in getattr(self, place, ())]


class Spec(Selection):
    """What a figure and a table have in common."""

    name: Name | None = None
    """Of the files."""
    function: Function | None = None
    """file.py:name of a function that makes it."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments of the function."""
    sources: list[File] = Field(default_factory=list)
    """Files that the function reads, besides the results."""
    rows: Columns = Field(default_factory=list)
    columns: Columns = Field(default_factory=list)
    each: Columns = Field(default_factory=list)
    """A file for each value of these keys."""
    caption: Label | None = None
    width: Width | None = None
    """In inches."""

    def _allow(self, what: str, keys: str) -> None:
        """Refuse any setting besides the common ones and the `keys`, which are parted by spaces."""
        allowed = ["name", "caption", "width", *keys.split()]
        for key, field in type(self).model_fields.items():
            unset = field.get_default(call_default_factory=True)
            if key not in allowed and getattr(self, key) != unset:
                raise ValueError(f"{what} takes no `{key}`; allowed: {', '.join(allowed)}")
        for key in {key for key in self.placed if self.placed.count(key) > 1}:
            raise ValueError(f"{key} is given two places")

    @model_validator(mode="after")
    def _named_by_its_function(self) -> Self:
        if self.function:
            where, _, name = self.function.rpartition(":")
            if is_r_file(where):
                raise ValueError("the function must be in Python")
            traceable(self.function)  # raises if there is no such module
            self.name = self.name or name
        return self


_OF_RESULTS = "methods where without pick rows each optional"
_OF_EVERY_KIND = f"kind {_OF_RESULTS} title xlabel ylabel height grey"
_OF_LINES = "measures x columns xlim ylim xscale yscale"
# Each kind's measures if it is given none, and its own keys.
_KINDS = {
    "lines": (["bias"], _OF_LINES),
    "differences": (["mse"], f"{_OF_LINES} reference"),
    "overview": (["bias", "coverage"], "measures y columns xlim xscale"),
    "distributions": ([], "x columns ylim yscale"),
    "zip": ([], "columns xlim ylim"),
    "nested_loop": (["bias"], "measures x ylim yscale"),
    "heat_map": (["coverage"], "measures x y columns clim"),
}


class FigureSpec(Spec):
    kind: Literal[
        "lines", "differences", "overview", "distributions", "zip", "nested_loop", "heat_map"
    ] = "lines"
    x: Columns = Field(default_factory=list)
    y: Columns = Field(default_factory=list)
    reference: str | None = None
    """The method that differences are taken from; by default the study's first."""
    title: Label | None = None
    xlabel: Label | None = None
    ylabel: Label | None = None
    xlim: Limits | None = None
    ylim: Limits | None = None
    clim: Limits | None = None
    """The ends of a heat map's colours."""
    xscale: Scale | None = None
    yscale: Scale | None = None
    height: float | None = Field(None, ge=1, le=60)
    """In inches."""
    grey: bool | None = None

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if self.function:
            self._allow("a function's figure", "function options sources height grey")
            return self
        measures, keys = _KINDS[self.kind]
        self._allow(f"the kind {self.kind}", f"{_OF_EVERY_KIND} {keys}")
        self.measures = self.measures or measures
        if self.kind == "differences" and not {*self.measures} <= {*PAIRED}:
            raise ValueError(f"differences are of {', '.join(PAIRED)}; got {self.measures}")
        if "measure" in (*self.x, *self.y, *(self.rows + self.columns) * (self.kind == "heat_map")):
            raise ValueError("measures have scales of their own; put `measure` under `each`")
        if "method" in self.x + self.y and self.kind != "heat_map":
            raise ValueError("`method` goes in rows, columns or each")
        for limits in (self.xlim, self.ylim, self.clim):
            if isinstance(limits, dict) and not {*limits} <= {*self.measures}:
                raise ValueError(f"has limits for {', '.join(limits)}, but shows {self.measures}")
        self.name = self.name or ("_".join(self.measures) if self.kind == "lines" else self.kind)
        return self


class TableSpec(Spec):
    label: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9:_.-]*$")] | None = None
    """For LaTeX's \\ref; by default tab:STUDY-NAME."""
    factor: float = Field(1, gt=0)
    """Multiplies the values and their errors."""

    @model_validator(mode="after")
    def _has_measures_or_a_function(self) -> Self:
        if self.function:
            self._allow("a function's table", "function options sources label")
        elif not self.measures:
            raise ValueError("a table needs `measures`, or a `function`")
        else:
            self._allow("a table", f"{_OF_RESULTS} measures columns label factor")
        self.name = self.name or "_".join(self.measures)
        return self


class Presentation(Section):
    """The keys of a study's section that change no number."""

    figures: list[FigureSpec] | None = None
    """By default, some that suit the grid."""
    tables: list[TableSpec] | None = None
    numbers: dict[Annotated[str, Field(pattern="^[A-Za-z]+$")], Selection] = Field(
        default_factory=dict
    )
    """LaTeX commands in tables/numbers.tex, each for one value of the summary."""
    labels: dict[str, Annotated[dict[str, Label], BeforeValidator(_by_grid_text)]] = Field(
        default_factory=dict
    )
    """For the values of a grid key, or of method, estimand or measure."""
    key_labels: dict[str, Label] = Field(default_factory=dict)
    """For the keys themselves, on axes and over columns."""
    phrases: dict[str, Label] = Field(default_factory=dict)
    """How a key reads in a title, such as "{margin} margin"."""

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for what, specs in (("figures", self.figures), ("tables", self.tables)):
            names = [(str(spec.name).casefold(), *spec.each) for spec in specs or ()]
            names += [("numbers",)] * (what == "tables" and bool(self.numbers))
            for name in {name for name in names if names.count(name) > 1}:
                raise ValueError(f"two {what} have the name {name[0]}; give each a `name`")
        return self


def traceable(entry: str) -> str:
    """A function's entry as fingerprints take it: a module that is not ours goes by its file."""
    where, _, name = entry.rpartition(":")
    if is_file(where) or where.startswith(f"{PACKAGE.name}."):
        return entry
    try:
        found = find_spec(where) if re.fullmatch(r"\w[\w.]*", where) else None
    except ImportError:
        found = None
    if not (found and is_file(found.origin or "")):
        raise ValueError(f"there is no Python module {where}")
    return f"{found.origin}:{name}"


def subjects_of(spec: dict[str, Any]) -> list[str]:
    """What a function's exhibit depends on, as fingerprints take it."""
    return [traceable(spec["function"]), *(f"{file}:" for file in spec.get("sources", ()))]


def users_functions(presentation: dict[str, Any]) -> list[str]:
    """`subjects_of` for every function that makes a figure or a table."""
    specs = [*(presentation.get("figures") or ()), *(presentation.get("tables") or ())]
    return [each for spec in specs if spec.get("function") for each in subjects_of(spec)]
