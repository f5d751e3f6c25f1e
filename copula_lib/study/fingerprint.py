"""Identifies the code behind a result, so that the result is reused exactly while it stands."""

import site
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypedDict

from copula_lib.numerics.sources import PACKAGE, imported_names, source_closure, source_hash
from copula_lib.study.seeds import digest


class Fingerprint(TypedDict):
    files: list[str]
    packages: list[str]
    hash: str


def module_file(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]


def is_users(path: Path) -> bool:
    """Whether a file is neither ours nor part of an installed package."""
    return not any(
        path.resolve().is_relative_to(folder) for folder in (PACKAGE, *_library_folders())
    )


@cache
def _version(package: str) -> str:
    return metadata.version(package)


def _hash(files: Iterable[str], packages: Iterable[str]) -> str:
    return digest(
        source_hash(map(Path, files)), {package: _version(package) for package in packages}
    )


def fingerprint(files: Iterable[Path]) -> Fingerprint:
    """The files with all that they import; installed packages count by their versions."""
    files = list(files)
    roots = [file.resolve().parent for file in files if is_users(file)]
    packages = {"numpy", "scipy", "numba"}
    if roots:
        roots += [Path(entry).resolve() for entry in sys.path if is_users(Path(entry))]
    closure = source_closure(files, roots)
    if roots:
        provided = metadata.packages_distributions()
        names = imported_names(filter(is_users, closure)) - {PACKAGE.name}
        packages.update(package for name in names for package in provided.get(name, ()))
    paths = sorted(map(str, closure))
    return {"files": paths, "packages": sorted(packages), "hash": _hash(paths, packages)}


def of_modules(*modules: str) -> Fingerprint:
    return fingerprint(map(module_file, modules))


def verify(code: Fingerprint) -> None:
    if _hash(code["files"], code["packages"]) != code["hash"]:
        raise ValueError("source files changed after this run was planned; start the run again")
