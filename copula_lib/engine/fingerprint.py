"""Identifies the code behind a result, so that the result is reused exactly while it stands."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypedDict

from copula_lib.engine import r_bridge
from copula_lib.engine.outline import words_in
from copula_lib.engine.study import file_of, is_file
from copula_lib.engine.tracing import PACKAGE, Trace, users_roots
from copula_lib.engine.values import digest

_NUMERICS = ("numpy", "scipy", "numba")  # whose versions can change the last digits of anything


class Fingerprint(TypedDict):
    parts: dict[str, str]  # a hash for each part, under the name that the log gives it
    packages: dict[str, str]
    files: dict[str, str]  # a checksum of each file's bytes, for a quick check that none changed
    subjects: dict[str, list[str]]  # what was traced: files, modules and their functions
    roots: list[str]


def checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:20]


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


@cache
def _version(package: str) -> str:
    return metadata.version(package)


def _trace(
    subjects: Iterable[str], roots: Sequence[Path]
) -> tuple[Trace, dict[Path, str], dict[str, str]]:
    """The Python that the subjects reach, a hash of each other file, and R's packages."""
    trace, others, r_packages = Trace(roots), dict[Path, str](), dict[str, str]()
    for subject in subjects:
        where, _, listed = subject.rpartition(":")
        file, names = file_of(where), listed.split()
        if file.suffix == ".py":
            for name in names:
                if not name.endswith("?") and not trace.defines(file, name):
                    raise ValueError(f"{where} has no function {name}")
                trace.reach(file, (name.removesuffix("?"),))
            if not names:
                trace.reach(file, ())
        elif names:
            probed = r_bridge.probe(file, *(name.removesuffix("?") for name in names))
            others |= dict.fromkeys(probed.files, digest(probed.code))
            r_packages |= probed.packages
        else:
            others[file] = checksum(file)
    return trace, others, r_packages


def with_named_in(subject: str, values: Any) -> str:
    """Add to a user's subject the names in these config values, which a formula may look up."""
    if not is_file(subject.rpartition(":")[0]):
        return subject
    quoted = re.findall(r'"(?:[^"\\]|\\.)*"', json.dumps(values))
    texts = [json.loads(each) for each in quoted]
    # R also takes a function's bare name as text, as in sapply.
    plain = [] if ".py:" in subject else filter(re.compile(r"[\w.]+").fullmatch, texts)
    words = sorted({*plain, *(word for text in texts for word in words_in(text))})
    return " ".join([subject, *(f"{word}?" for word in words)])


def fingerprint(subjects: Mapping[str, Sequence[str]], roots: Sequence[str] = ()) -> Fingerprint:
    """A subject is "file:" for a whole file, or "file:names"; a name with a ? may be absent.

    Installed packages count by their versions.
    """
    files = [file_of(each.rpartition(":")[0]) for part in subjects.values() for each in part]
    own = [str(file.parent) for file in files if not file.is_relative_to(PACKAGE)]
    roots = list(roots or dict.fromkeys([*own, *users_roots()] if own else ()))
    parts, names, seen, packages = {}, set[str](), set[Path](), dict[str, str]()
    for part, listed in subjects.items():
        trace, others, r_packages = _trace(listed, list(map(Path, roots)))
        parts[part] = digest(trace.hash, sorted(others.values()))
        for name, (file, statement) in trace.entries.items():
            apart = Trace(())
            apart.include(file, statement)
            parts[name] = apart.hash
            seen.update(apart.files)
        names |= trace.packages
        seen.update(trace.files, others)
        packages |= r_packages
    used = {package for name in names - {*_NUMERICS} for package in _distributions().get(name, ())}
    packages |= {name: _version(name) for name in sorted({*_NUMERICS, *used})}
    return {
        "parts": parts,
        "packages": packages,
        "files": {str(file): checksum(file) for file in sorted(seen)},
        "subjects": {part: list(listed) for part, listed in subjects.items()},
        "roots": roots,
    }


def code_of(code: Fingerprint) -> dict[str, str]:
    """What is stored beside a result. It is valid while all these items still hold."""
    return code["parts"] | {"package versions": digest(code["packages"])}


def verify(code: Fingerprint) -> None:
    """Refuse to store a result under the name of code that has since changed."""
    files = {Path(file): before for file, before in code["files"].items()}
    if all(file.is_file() and checksum(file) == before for file, before in files.items()):
        return
    r_bridge.probe.cache_clear()
    if not code["parts"].items() <= fingerprint(code["subjects"], code["roots"])["parts"].items():
        raise ValueError("source files changed after this run was planned; start the run again")
