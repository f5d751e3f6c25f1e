"""A study as the config gives it: it may name a shipped design, and built-in methods."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from copula_lib.engine.loading import load_function
from copula_lib.engine.section import ONE_OR_MORE, as_list
from copula_lib.engine.study import MAX_METHODS, Method, Study, is_file
from copula_lib.engine.values import Json
from copula_lib.studies.registry import BUILT_IN, DESIGNS, DESIGNS_PACKAGE, METHODS_PACKAGE, BuiltIn

_DEFAULT_MARGINS = {"margin": "normal", "partner": "bernoulli"}  # as in the comparison's `draw`


class CopulaMethod(Method):
    estimates: Literal["rho", "tau", "spearman"] | None = None
    """The scale of a plain number, in the designs `comparison` and `unconditional`."""
    rank_based: bool = False
    """In the design `comparison`, one fit then serves every continuous margin."""

    @property
    def traits(self) -> Json:
        return {"estimates": self.estimates}


def _check_options(function: str, options: Mapping[str, Any]) -> None:
    parameters = inspect.signature(load_function(function)).parameters
    allowed = list(parameters)[2:]  # after the sample and the generator
    for option, value in options.items():
        if option not in allowed:
            raise ValueError(f"unknown option {option!r}; allowed: {', '.join(allowed)}")
        try:
            TypeAdapter(parameters[option].annotation).validate_python(value, strict=True)
        except ValidationError as error:
            raise ValueError(
                f"option {option}: {error.errors()[0]['msg']}; got {value!r}"
            ) from None


def _built_ins(design: str) -> dict[str, BuiltIn]:
    """Every built-in method by name. Of two with one name, the design's own is taken."""
    every = {name: each for group in reversed(BUILT_IN.values()) for name, each in group.items()}
    return every | BUILT_IN.get(design, {})


def _by_function(function: str) -> BuiltIn | None:
    """A manifest's config names a built-in by its module."""
    path = function.rpartition("methods.")[2]
    every = (each for group in BUILT_IN.values() for each in group.values())
    return next((each for each in every if each.function == path), None)


def resolve_method(design: str, entry: Any) -> Any:
    """Fill an entry in from the built-in that it names, or from its function's name."""
    if isinstance(entry, str):
        entry = {"function": entry}
    if not isinstance(entry, Mapping):
        return entry
    function = str(entry.get("function", entry.get("name")))
    name, options = entry.get("name", function.rsplit(":", 1)[-1]), entry.get("options", {})
    if is_file(function.rpartition(":")[0]):
        return {"name": name, "label": name, **entry}
    if not (built_in := _built_ins(design).get(function) or _by_function(function)):
        known = ", ".join(BUILT_IN.get(design) or _built_ins(design))
        raise ValueError(
            f"must be one of {known}, or have `function: file.py:name`; got {function!r}"
        )
    if entry.get("estimates") or not isinstance(options, Mapping):
        raise ValueError(f"the built-in {function} takes a mapping of options, and no `estimates`")
    if options:
        _check_options(METHODS_PACKAGE + built_in.function, options)
    return {
        "name": name,
        "label": built_in.label if name == function else name,
        "rank_based": built_in.rank_based and design == "comparison",
        "cost": built_in.cost,
        **entry,
        "function": METHODS_PACKAGE + built_in.function,
        "options": {**built_in.options, **options},
    }


class CopulaStudy(Study):
    methods: Annotated[Sequence[CopulaMethod], Field(max_length=MAX_METHODS), *ONE_OR_MORE]
    """Relative precision and paired differences are measured against the first."""

    @model_validator(mode="before")
    @classmethod
    def _resolved(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(data.get("design"), str):
            return data
        data, design = dict(data), data["design"].removeprefix(DESIGNS_PACKAGE)
        if not is_file(design):
            if design not in DESIGNS:
                raise ValueError(
                    f"design must be a .py file, or one of {', '.join(DESIGNS)}; got {design!r}"
                )
            own = DESIGNS[design]
            keys = {
                key
                for part in as_list(data.get("grid"))
                if isinstance(part, Mapping)
                for key in part
            }
            measures = as_list(data.get("measures", []))
            data = (
                own
                | {"same_draws": [key for key in own.get("same_draws", ()) if key in keys]}
                | data
            )
            shipped = [each for each in own.get("measures", ()) if each not in repr(measures)]
            data |= {"design": DESIGNS_PACKAGE + design, "measures": [*shipped, *measures]}
        if "methods" in data:
            try:
                data["methods"] = [
                    resolve_method(design, each) for each in as_list(data["methods"])
                ]
            except ValueError as error:
                raise ValueError(f"methods: {error}") from None
        return data

    @model_validator(mode="after")
    def _no_idle_keys(self) -> Self:
        design = self.design.removeprefix(DESIGNS_PACKAGE)
        for method in self.methods:
            if method.rank_based and design != "comparison":
                raise ValueError(f"{method.name}: `rank_based` needs the design comparison")
            if method.estimates and design not in ("comparison", "unconditional"):
                raise ValueError(
                    f"{method.name}: `estimates` needs the design comparison or unconditional"
                )
        return self

    def seen_by(self, method: Any, cell: Json) -> Json | None:
        """In the comparison, leave out cells that are not discrete enough for the method.

        A rank-based method sees every continuous margin as uniform, so that those cells share fits.
        """
        if super().seen_by(method, cell) is None:
            return None
        if self.design != DESIGNS_PACKAGE + "comparison":
            return cell
        from copula_lib.studies.designs.copulas import margin_of

        margins = {key: cell.get(key, default) for key, default in _DEFAULT_MARGINS.items()}
        continuous = [key for key, spec in margins.items() if not margin_of(spec).discrete]
        built_in = method.function.startswith(METHODS_PACKAGE) and _by_function(method.function)
        if built_in and any(key in continuous for key in built_in.discrete):
            return None
        return cell | dict.fromkeys(continuous, "uniform") if method.rank_based else cell
