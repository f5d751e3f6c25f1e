"""An entry of a study's `methods`: a built-in, or a function in the user's own file."""

import inspect
import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from copula_lib.numerics.sources import source_closure
from copula_lib.study.fingerprint import is_users, module_file
from copula_lib.study.settings.section import Name, Section

_PACKAGE = "copula_lib.study.methods."


class BuiltIn(NamedTuple):
    function: str  # module and name, under copula_lib.study.methods
    label: str
    cost: tuple[float, float]  # seconds for a fit, and for each row
    rank_based: bool = False
    options: Mapping[str, Any] = {}


BUILT_IN = {
    "comparison": {
        "genest": BuiltIn("genest:genest", "Genest", (1.3e-4, 1e-7), True),
        "polyserial": BuiltIn("polyserial:polyserial", "Polyserial", (8e-5, 1e-7)),
        "polychoric": BuiltIn("polychoric:polychoric", "Polychoric", (5e-4, 1e-7), True),
        "hoff": BuiltIn("hoff:hoff", "Hoff", (1.8e-3, 8e-6), True),
        "gibbs": BuiltIn("hoff:gibbs", "Hoff, plain Gibbs", (1e-3, 1.5e-5), True),
    },
    "conditional": {
        "gp": BuiltIn("curves:curve", "Gaussian process", (2e-2, 3e-6), options={"method": "gp"}),
        "betel": BuiltIn("curves:curve", "BETEL", (5e-3, 7e-5), options={"method": "betel"}),
        "spline": BuiltIn("curves:curve", "Spline", (1e-2, 3e-6), options={"method": "spline"}),
    },
    "unconditional": {
        "abc": BuiltIn("spearman:abc", "ABC", (1e-3, 1e-6)),
        **{
            kind + suffix: BuiltIn(
                "spearman:likelihood",
                kind.upper() + note,
                (1e-3, 1e-6),
                options={"kind": kind, "moment": moment},
            )
            for kind in ("el", "betel")
            for suffix, note, moment in (
                ("", "", "corrected"),
                ("_published", ", published moment", "published"),
            )
        },
    },
}


class Method(Section):
    name: Name
    function: str
    label: str
    options: dict[str, JsonValue] = Field(default_factory=dict)
    rank_based: bool = False  # if so, one fit serves every continuous margin
    estimates: Literal["rho", "tau", "spearman"] | None = None  # by default, the study's own
    sources: list[str] = Field(default_factory=list)  # more files that the results depend on
    cost: tuple[float, float] = Field((1e-3, 1e-6))

    @property
    def identity(self) -> list[Any]:
        """All that the numbers depend on, besides the source; a name or a label is not."""
        return [Path(self.function).name, self.options, self.estimates]

    @property
    def files(self) -> list[Path]:
        where = self.function.rsplit(":", 1)[0]
        return [
            Path(where) if where.endswith(".py") else module_file(where),
            *map(Path, self.sources),
        ]

    def seconds(self, n: int) -> float:
        return max(self.cost[0] + self.cost[1] * n, 1e-5)


def _check_files(function: str, sources: Any) -> None:
    where, _, name = function.rpartition(".py:")
    listed = [f"{where}.py"] * bool(where) + (sources if isinstance(sources, list) else [])
    files = [Path(str(file)) for file in listed]
    for file in files:
        if not file.is_file():
            raise ValueError(f"there is no file {file}")
    closure = source_closure(files, [file.resolve().parent for file in files])
    word = rb"\b%s\b" % re.escape(name.encode())
    if where and not any(
        re.search(word, file.read_bytes())
        for file in closure
        if is_users(file) or file == files[0].resolve()
    ):
        raise ValueError(f"{where}.py has no function {name}")


def _check_options(function: str, options: Mapping[str, Any]) -> None:
    module, name = function.split(":")
    parameters = inspect.signature(getattr(import_module(module), name)).parameters
    allowed = list(parameters)[2:]
    for option, value in options.items():
        if option not in allowed:
            raise ValueError(f"unknown option {option!r}; allowed: {', '.join(allowed)}")
        try:
            TypeAdapter(parameters[option].annotation).validate_python(value, strict=True)
        except ValidationError as error:
            raise ValueError(
                f"option {option}: {error.errors()[0]['msg']}; got {value!r}"
            ) from None


def resolve_method(study: str, entry: Any) -> Any:
    """Fill an entry in from the built-in that it names, or check the user's file."""
    entry = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(entry, Mapping):
        return entry
    function, known = str(entry.get("function", entry.get("name"))), BUILT_IN[study]
    name, options = entry.get("name", function.rsplit(":", 1)[-1]), entry.get("options", {})
    _check_files(function, entry.get("sources"))
    if ".py:" in function:
        return {"name": name, "label": name, **entry}
    # A manifest's config names a built-in by its full path.
    built_in = known.get(function) or {
        _PACKAGE + each.function: each for each in known.values()
    }.get(function)
    if built_in is None:
        raise ValueError(
            f"must be one of {', '.join(known)}, or have `function: file.py:name`; got {function!r}"
        )
    if entry.get("estimates") or not isinstance(options, Mapping):
        raise ValueError(f"the built-in {function} takes a mapping of options, and no `estimates`")
    if options:
        _check_options(_PACKAGE + built_in.function, options)
    return {
        "name": name,
        "label": built_in.label if name == function else name,
        "rank_based": built_in.rank_based,
        "cost": built_in.cost,
        **entry,
        "function": _PACKAGE + built_in.function,
        "options": {**built_in.options, **options},
    }
