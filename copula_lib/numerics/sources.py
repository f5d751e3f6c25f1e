"""Which source files a file depends on, and a hash of them.

Both the compile cache and the study key their stored results on this hash, so an edit to a helper
in another file can never leave stale code or stale numbers behind.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> tuple[tuple[int, str], ...]:
    """(leading dots, dotted name) of everything that might be an imported module."""
    found: list[tuple[int, str]] = []
    statements: list[ast.AST] = [ast.parse(source)]
    while statements:
        node = statements.pop()
        if isinstance(node, ast.Import):
            found += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = node.module or ""
            found.append((node.level, base))
            found += [(node.level, f"{base}.{alias.name}".lstrip(".")) for alias in node.names]
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            statements += getattr(node, block, [])
    return tuple(found)


def _module_files(name: str, root: Path) -> Iterator[Path]:
    path = root.joinpath(*name.split("."))
    yield from (path.with_suffix(".py"), path / "__init__.py", path / "__init__.pyi")
    if not path.is_relative_to(PACKAGE):  # our own parent packages hold no logic
        parents = path.parents[: name.count(".")]
        yield from (parent / "__init__.py" for parent in parents)


def source_closure(files: Iterable[Path], roots: Iterable[Path] = ()) -> list[Path]:
    """The files and all they import, directly or not, from this package or from `roots`."""
    search = list(roots)
    pending = [file.resolve() for file in files]
    seen: dict[Path, None] = {}
    while pending:
        file = pending.pop()
        if file in seen:
            continue
        seen[file] = None
        if file.suffix not in (".py", ".pyi"):
            continue
        try:
            imports = _imports(file.read_bytes())
        except SyntaxError as error:
            raise ValueError(f"{file.name}, line {error.lineno}: {error.msg}") from None
        for level, name in imports:
            if level:
                folders = [file.parents[level - 1]]
            else:
                folders = [PACKAGE.parent] if name.split(".")[0] == PACKAGE.name else search
            for folder in folders:
                pending += [path for path in _module_files(name, folder) if path.is_file()]
    return list(seen)


def imported_names(files: Iterable[Path]) -> set[str]:
    """Top-level names that the Python files among `files` import."""
    sources = (file.read_bytes() for file in files if file.suffix == ".py")
    return {name.split(".")[0] for text in sources for level, name in _imports(text) if not level}


def source_hash(files: Iterable[Path]) -> str:
    """A hash of the files' names and contents that does not depend on where they lie."""
    digests = (hashlib.sha256(file.name.encode() + file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:16]
