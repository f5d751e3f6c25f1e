"""Finds the source that a Python function can reach, so that edits elsewhere change no hash.

Where the source does not show what is reached, all that might be is taken.
"""

import ast
import site
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from copula_lib.engine.outline import DottedName, Imported, Outline, Statement, outline, table_value
from copula_lib.engine.values import digest

PACKAGE = Path(__file__).resolve().parents[1]
# Our tables that grow. Each entry is hashed apart, so that a new one leaves stored results valid.
_REGISTRIES = ("FAMILIES", "MARGINS")
_BY_COMPUTED_NAME = {"globals", "vars", "eval", "exec", "__name__"}


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [PACKAGE, *(Path(folder).resolve() for folder in folders)]


def is_users(path: Path) -> bool:
    """Whether a file is neither ours nor part of an installed package."""
    resolved = path.resolve()
    return not any(resolved.is_relative_to(folder) for folder in _library_folders())


def users_roots() -> list[str]:
    """The folders on the import path that hold the user's own code."""
    return [str(Path(each).resolve()) for each in sys.path if is_users(Path(each))]


def _module_file(folder: Path, dotted: DottedName) -> Path | None:
    path = folder.joinpath(*dotted)
    candidates = (path / "__init__.pyi", path / "__init__.py", path.with_name(f"{path.name}.py"))
    return next((each for each in candidates if each.is_file()), None)


class Trace:
    """Grows as more is reached. `roots` are the folders in which the user's imports are found."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = list(roots)
        self.files: dict[Path, Outline] = {}
        self.packages: set[str] = set()  # imported by the user's code, and neither theirs nor ours
        self.entries: dict[str, tuple[Path, Statement]] = {}
        self._statements: dict[Statement, Path] = {}
        self._bindings: set[str] = set()
        self._reached: set[tuple[Path, DottedName]] = set()

    @property
    def hash(self) -> str:
        texts: dict[Path, list[str]] = {}
        for each in sorted(self._statements, key=lambda each: (each.node.lineno, each.text)):
            texts.setdefault(self._statements[each], []).append(each.text)
        by_name = sorted((file.name, listed) for file, listed in texts.items())  # folders may move
        return digest(by_name, sorted(self._bindings))

    def _opened(self, file: Path) -> Outline:
        """Importing a user's file runs more than its definitions, and all of that counts."""
        if file in self.files:
            return self.files[file]
        ours = file.is_relative_to(PACKAGE)
        found = self.files[file] = outline(file, annotated=not ours)
        for statement in found.others:
            self.include(file, statement)
        if not ours:
            own = set(found.definitions)
            for name, imports in list(found.imports.items()):
                if any(self._users_files(file, each) for each in imports):
                    own.add(name)
            for imported in found.modules:
                for module in self._users_files(file, imported):
                    self._opened(module)
            for statements in list(found.definitions.values()):
                for statement in (
                    each for each in statements if each.calls & own or each.registers
                ):
                    self.include(file, statement)
        return found

    def _folders(self, file: Path, imported: Imported) -> list[Path]:
        if imported.level:
            return [file.parents[imported.level - 1]]
        if imported.dotted[0] == PACKAGE.name:
            return [PACKAGE.parent]
        return [] if file.is_relative_to(PACKAGE) else self.roots

    def _users_files(self, file: Path, imported: Imported) -> list[Path]:
        return [
            module
            for folder in self._folders(file, imported)
            for end in range(not imported.level, len(imported.dotted) + 1)
            if (module := _module_file(folder, imported.dotted[:end]))
            and not module.is_relative_to(PACKAGE)
        ]

    def _follow(self, file: Path, imported: Imported, rest: DottedName) -> None:
        dotted, found = (*imported.dotted, *rest), False
        for folder in self._folders(file, imported):
            for end in range(len(dotted), -1 if imported.level else 0, -1):
                if module := _module_file(folder, dotted[:end]):
                    self.reach(module, dotted[end:])
                    found = True
                    break
        if not found and not file.is_relative_to(PACKAGE):
            self.packages.add(dotted[0])

    def include(self, file: Path, statement: Statement) -> None:
        if statement in self._statements:
            return
        self._statements[statement] = file
        for dotted in statement.uses:
            if dotted[0] in _BY_COMPUTED_NAME and not file.is_relative_to(PACKAGE):
                self.reach(file, ())
            self.reach(file, dotted)
        for word in () if file.is_relative_to(PACKAGE) else statement.words:
            self.reach(file, (word,))
        for name, imported in statement.imports:
            for rest in [dotted[1:] for dotted in statement.uses if dotted[0] == name]:
                self._follow(file, imported, rest)
            for module in self._users_files(file, imported):
                self._opened(module)

    def reach(self, file: Path, dotted: DottedName) -> None:
        """Take in a dotted name of a file; with an empty one, the whole file."""
        if (file, dotted) in self._reached:
            return
        self._reached.add((file, dotted))
        found = self._opened(file)
        if not dotted:
            for name in [*found.definitions, *found.imports]:
                self.reach(file, (name,))
            return
        name = dotted[0]
        for statement in found.definitions.get(name, ()):
            table = getattr(statement.node, "value", None)
            if name in _REGISTRIES and file.is_relative_to(PACKAGE) and isinstance(table, ast.Dict):
                for key, value in zip(table.keys, table.values, strict=True):
                    label = f"{name.lower()} {getattr(key, 'value', '')}"
                    self.entries[label] = file, table_value(value)
            else:
                self.include(file, statement)
        for imported in found.imports.get(name, ()) if name != "*" else ():
            self._bindings.add(f"{file.name} {name} {imported.level} {imported.dotted}")
            self._follow(file, imported, dotted[1:])
        for imported in found.imports.get("*", ()):
            self._bindings.add(f"{file.name} * {imported.level} {imported.dotted}")
            self._follow(file, Imported(imported.level, imported.dotted[:-1] or dotted), dotted)

    def defines(self, file: Path, name: str) -> bool:
        found = self._opened(file)
        maybe = any(name in each.text for each in found.others)
        return maybe or name in found.definitions or bool({name, "*"} & found.imports.keys())
