"""Loads a method's function, from our package or from a user's file."""

import inspect
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module, util
from pathlib import Path
from typing import Any

from copula_lib.study.fingerprint import is_users
from copula_lib.study.store import Json


def _import_file(file: Path) -> Any:
    sys.path.insert(0, str(file.parent))  # as when the file is run, so that it finds its helpers
    name = f"users_{file.stem}" if file.stem in sys.modules else file.stem
    spec: Any = util.spec_from_file_location(name, file)
    sys.modules[name] = module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def loaded(method: Json, sources: Sequence[str]) -> Iterator[Callable[..., Any]]:
    """The function with its options bound. No cache on disk can serve a user's older code."""
    where, name = method["function"].rsplit(":", 1)
    if not where.endswith(".py"):
        yield partial(getattr(import_module(where), name), **method["options"])
        return
    import numba

    for source in sources:
        if is_users(Path(source)):  # bytecode is checked only by size and whole seconds
            Path(util.cache_from_source(source)).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as private:
        os.environ["NUMBA_CACHE_DIR"] = private
        numba.config.reload_config()
        function = getattr(_import_file(Path(where).resolve()), name, None)
        if not callable(function):
            raise ValueError(f"{where} has no function {name}")
        try:
            inspect.signature(function).bind("sample", "rng", **method["options"])
        except TypeError as error:
            raise ValueError(f"{name} must take (sample, rng) and its options: {error}") from None
        yield partial(function, **method["options"])


def watch_untraced(method: Json, sources: Sequence[str]) -> Callable[[], None]:
    """A check that raises if code has since run from a file whose changes would go unnoticed."""
    executed: set[str] = set()

    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            executed.add(getattr(arguments[0], "co_filename", ""))

    def check() -> None:
        while executed:
            file = Path(executed.pop())
            if file.is_file() and is_users(file) and str(file.resolve()) not in sources:
                raise ValueError(
                    f"method {method['name']} loaded {file} in a way that cannot be traced; "
                    "list that file under the method's `sources`"
                )

    if ".py:" in method["function"]:
        sys.addaudithook(listen)
    return check
