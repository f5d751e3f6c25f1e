"""The decorators that compile our kernels, and the cache they share.

numba's own cache goes stale when a callee in another file changes, and races between processes.
Ours lives outside the install folder, and is locked. It is keyed on all the source of a kernel's
own package and of `numerics`, the only two from which compiled code may import compiled code.
"""

import hashlib
import inspect
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

import numba
from filelock import FileLock
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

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
def _cache_folder(package: Path) -> Path | None:
    files = [
        file for each in (package, Path(__file__).parent) for file in sorted(each.rglob("*.py"))
    ]
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    folder = cache_root() / f"{package.name}-{source.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


@contextmanager
def _configured(**settings: Any) -> Iterator[None]:
    """Change numba's settings for our code alone. It cannot run uncompiled, so it never does."""
    settings["DISABLE_JIT"] = False
    theirs = {name: getattr(numba.config, name) for name in settings}
    vars(numba.config).update(settings)
    try:
        yield
    finally:
        vars(numba.config).update(theirs)


class _ForgivingCache(FunctionCache):
    """A damaged entry is compiled again, and one that cannot be written is done without."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except MemoryError:
            raise
        except Exception:  # unpickling a damaged file can raise almost anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(signature, compiled)


def _compiler(function: Function, **options: Any) -> Any:
    with _configured():
        return numba.njit(**options, **_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls; cached on disk, and run without the GIL."""
    depth = function.__module__.count(".") - 1  # of its folder, below copula_lib's own packages
    package = Path(inspect.getfile(function)).parents[max(depth - 1, 0)]
    dispatcher, folder = _compiler(function, _nrt=True), _cache_folder(package)
    if folder:
        # numba reads this setting now, so other packages' caches stay where they were.
        with _configured(CACHE_DIR=str(folder)), suppress(RuntimeError):  # no room for a folder
            dispatcher._cache = _ForgivingCache(function)
    load_or_compile = dispatcher.compile

    def locked(signature: Any) -> Any:
        with global_compiler_lock, _configured(), ExitStack() as stack:
            if folder:
                with suppress(OSError):  # writes are atomic; the lock only spares repeated work
                    stack.enter_context(
                        FileLock(folder / f"{function.__module__}.{function.__name__}.lock")
                    )
            return load_or_compile(signature)

    dispatcher.compile = locked
    return dispatcher


def step(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate, so it pays for no reference counting."""
    return _compiler(function, _nrt=False)


def formula(function: Function) -> Function:
    """Like `step`, but inlined: its callers' loops can vectorise, and no arguments are passed."""
    return _compiler(function, _nrt=False, forceinline=True)


def template(function: Function) -> Function:
    """A loop that takes a formula. It is copied into each caller, which can then be cached.

    numba cannot type a caller that also holds a walrus.
    """
    return _compiler(function, inline="always")
