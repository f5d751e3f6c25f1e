"""An entry of a study's `methods`: a built-in, or a function in the user's own file."""

import ast
import inspect
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, JsonValue

from copula_lib.study.fingerprint import module_file
from copula_lib.study.settings.section import Name, Section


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
    estimates: Literal["rho", "tau"] = "rho"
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


def _check_users(function: str, sources: Any) -> None:
    where, name = function.rsplit(":", 1)
    for file in (where, *(sources if isinstance(sources, list) else ())):
        if not Path(str(file)).is_file():
            raise ValueError(f"there is no file {file}")
    try:
        ast.parse(source := Path(where).read_bytes(), where)
    except SyntaxError as error:
        raise ValueError(f"{where}, line {error.lineno}: {error.msg}") from None
    if name.encode() not in source:
        raise ValueError(f"{where} has no function {name}")


def resolve_method(study: str, entry: Any) -> Any:
    """Fill an entry in from the built-in that it names, or check the user's file."""
    entry = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(entry, Mapping):
        return entry
    function, known = str(entry.get("function", entry.get("name"))), BUILT_IN[study]
    name = entry.get("name", function.rsplit(":", 1)[-1])
    if ".py:" in function:
        _check_users(function, entry.get("sources"))
        return {"name": name, "label": name, **entry}
    built_in = known.get(function)
    if function.startswith("copula_lib."):  # already resolved, as in a manifest
        return entry
    if built_in is None:
        raise ValueError(
            f"must be one of {', '.join(known)}, or have `function: file.py:name`; got {function!r}"
        )
    module, attribute = f"copula_lib.study.methods.{built_in.function}".split(":")
    options = entry.get("options", {})
    if options and isinstance(options, Mapping):
        allowed = list(inspect.signature(getattr(import_module(module), attribute)).parameters)[2:]
        for option in options.keys() - set(allowed):
            raise ValueError(f"unknown option {option!r}; allowed: {', '.join(allowed)}")
    return {
        "name": name,
        "label": built_in.label if name == function else name,
        "rank_based": built_in.rank_based,
        "cost": built_in.cost,
        **entry,
        "function": f"{module}:{attribute}",
        "options": {**built_in.options, **options} if isinstance(options, Mapping) else options,
    }
