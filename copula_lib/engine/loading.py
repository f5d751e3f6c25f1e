"""Loads designs and functions, from our package or from a user's file."""

import inspect
import os
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from importlib import import_module, util
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

from copula_lib.engine.r_bridge import RMethod
from copula_lib.engine.study import is_file, is_r_file
from copula_lib.engine.tracing import is_users
from copula_lib.engine.values import Json

LONE_ESTIMAND = "value"  # the name of a truth that is one number


def shun_caches(scratch: Path) -> None:
    """Turn off bytecode, and give numba a fresh cache: both trust a file's size and time alone."""
    os.environ["NUMBA_CACHE_DIR"] = str(scratch)
    if "numba" in sys.modules:
        sys.modules["numba"].config.reload_config()
    sys.dont_write_bytecode = True


@cache
def load_module(where: str) -> ModuleType:
    if not is_file(where):
        return import_module(where)
    file = Path(where).resolve()
    if getattr(sys.modules.get(file.stem), "__file__", None) == str(file):
        return sys.modules[file.stem]
    sys.path.insert(0, str(file.parent))  # as when the file is run, so that it finds its helpers
    name = f"users_{file.stem}" if file.stem in sys.modules else file.stem
    spec: Any = util.spec_from_file_location(name, file)
    sys.modules[name] = module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def forget_bytecode(files: Collection[str]) -> None:
    """Remove the cached bytecode of the user's files, which could predate a quick edit."""
    for file in files:
        if file.endswith(".py") and is_users(Path(file)):
            Path(util.cache_from_source(file)).unlink(missing_ok=True)


def load_function(entry: str) -> Callable[..., Any]:
    """From "file.py:name" or "module:name"."""
    where, name = entry.rsplit(":", 1)
    if not callable(function := getattr(load_module(where), name, None)):
        raise ValueError(f"{where} has no function {name}")
    return function


def load_method(method: Json) -> Callable[..., Any]:
    """A function of (sample, rng), with its options bound."""
    where, name = method["function"].rsplit(":", 1)
    if is_r_file(where):
        return RMethod(Path(where), name, method["options"])
    function = load_function(method["function"])
    try:
        inspect.signature(function).bind("sample", "rng", **method["options"])
    except TypeError as error:
        raise ValueError(f"{name} must take (sample, rng) and its options: {error}") from None
    return partial(function, **method["options"])


def _with_its_keys(function: Callable[..., Any], cell: Json) -> Callable[..., Any]:
    """A function of a design gets those of the cell's keys that it names."""
    parameters = inspect.signature(function).parameters
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return partial(function, **cell)
    return partial(function, **{key: value for key, value in cell.items() if key in parameters})


class Design:
    """A design's functions, for one cell."""

    def __init__(self, where: str, cell: Json) -> None:
        module = load_module(where)
        self.draw = partial(load_function(f"{where}:draw"), **cell)
        try:
            inspect.signature(module.draw).bind("rng", **cell)
        except TypeError as error:
            raise ValueError(
                f"draw of {where} must take rng and the grid's keys: {error}"
            ) from None
        truth = _with_its_keys(load_function(f"{where}:truth"), cell)()
        truth = truth.to_dict() if hasattr(truth, "to_dict") else truth
        named = truth if isinstance(truth, Mapping) else {LONE_ESTIMAND: truth}
        if not named or not all(isinstance(each, Real) and each == each for each in named.values()):
            raise ValueError(f"truth of {where} must return a number, or a dict of numbers by name")
        self.truth = {str(name): float(value) for name, value in named.items()}
        interpret = getattr(module, "interpret", None)
        self.interpret = _with_its_keys(interpret, cell) if interpret else None


def watch_untraced(traced: Collection[str], what: str) -> Callable[[Collection[str]], None]:
    """A check that raises if code has since run from a file whose changes would go unnoticed."""
    executed: set[str] = set()

    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            executed.add(getattr(arguments[0], "co_filename", ""))

    def check(others: Collection[str] = ()) -> None:
        executed.update(others)
        while executed:
            file = Path(executed.pop())
            if file.is_file() and is_users(file) and str(file.resolve()) not in traced:
                raise ValueError(
                    f"{what} loaded {file} in a way that cannot be traced; "
                    "list that file under `sources`"
                )

    sys.addaudithook(listen)
    return check
