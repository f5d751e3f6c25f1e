"""The decorators that compile our kernels, and the cache they share.

numba's own cache goes stale when a callee in another file changes, and races between processes.
Ours lives outside the install folder, is keyed on a module's whole source closure, and is locked.
"""

import logging
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

from copula_lib.numerics.sources import source_closure, source_hash

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it would let the order of a sum depend on where arrays happen to lie in memory, and a
# chain would then not repeat. Sums and polynomials are vectorised by hand, in a fixed order.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": False,
    "nogil": True,
    "no_cfunc_wrapper": True,
}


class _CompileNotice(event.Listener):
    """Explains the pause of a first call, once."""

    given = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("copula_lib."):
            self.given = True
            logging.getLogger("copula_lib").warning("Compiling; later runs skip this step.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def cache_root() -> Path:
    """Where compiled code is kept: `COPULA_LIB_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("COPULA_LIB_CACHE") or user_cache_path("copula-lib"))


@cache
def _cache_folder(module: str) -> Path | None:
    file = Path(str(sys.modules[module].__file__))
    folder = cache_root() / f"{file.stem}-{source_hash(source_closure([file]))}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def kernel(function: Function) -> Function:
    """Compile a function that Python calls; cached on disk, and run without the GIL."""
    folder = _cache_folder(function.__module__)
    if folder is None:
        return numba.njit(**_OPTIONS)(function)
    # numba reads this setting when it decorates, so other packages' caches stay where they were.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = theirs
    load_or_compile = dispatcher.compile

    def locked(signature: Any) -> Any:
        with global_compiler_lock, FileLock(folder / f"{function.__name__}.lock"):
            return load_or_compile(signature)

    dispatcher.compile = locked
    return dispatcher


def step(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate, so it pays for no reference counting."""
    return numba.njit(_nrt=False, **_OPTIONS)(function)


def formula(function: Function) -> Function:
    """Compile a scalar formula, inlined so that its callers' loops vectorise."""
    return numba.njit(_nrt=False, forceinline=True, **_OPTIONS)(function)
