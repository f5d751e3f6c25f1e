"""A Python file's top-level statements, and the names that each defines and uses."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path

DottedName = tuple[str, ...]  # a dotted name, such as ("cl", "plots", "curve")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_NEVER_RUN = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")


@dataclass(frozen=True)
class Imported:
    level: int  # leading dots
    dotted: DottedName


class _Bare(ast.NodeTransformer):
    """Removes docstrings, and if asked, the annotations of functions."""

    def __init__(self, annotated: bool) -> None:
        self.annotated = annotated

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return node if self.annotated else ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = node.returns if self.annotated else None
        return self.generic_visit(node)


def _bindings(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Imported]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            base = tuple(node.module.split(".")) if node.module else ()
            yield alias.asname or alias.name, Imported(node.level, (*base, alias.name))
        else:
            dotted = tuple(alias.name.split("."))
            yield alias.asname or dotted[0], Imported(0, dotted if alias.asname else dotted[:1])


def words_in(text: str) -> list[str]:
    """The names in a text that looks like a formula or a query; plain text gives none."""
    return re.findall(r"[^\W\d]\w*", text) if re.search(r"[~@]|\w\(", text) else []


def dotted_name(node: ast.AST) -> DottedName:
    """The dotted name that an expression is, or nothing."""
    if isinstance(node, ast.Attribute) and (base := dotted_name(node.value)):
        return (*base, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


@dataclass(eq=False)
class Statement:
    node: ast.stmt | ast.expr
    annotated: bool

    @cached_property
    def _bare(self) -> ast.AST:
        return _Bare(self.annotated).visit(self.node) or ast.Pass()

    @cached_property
    def text(self) -> str:
        """Its source, without comments, docstrings or layout."""
        return ast.unparse(self._bare)

    @cached_property
    def uses(self) -> set[DottedName]:
        found, pending = set(), [self._bare]
        while pending:
            node = pending.pop()
            if dotted := dotted_name(node):
                found.add(dotted)
            else:
                pending += ast.iter_child_nodes(node)
        return found

    @cached_property
    def words(self) -> set[str]:
        """The names in its strings, which a formula or a query may look up."""
        texts = (node.value for node in ast.walk(self._bare) if isinstance(node, ast.Constant))
        return {word for text in texts if isinstance(text, str) for word in words_in(text)}

    @cached_property
    def registers(self) -> bool:
        """Whether a decorator or a metaclass may enter it in some library's table."""
        decorators = getattr(self.node, "decorator_list", ())
        named = any("register" in ast.unparse(each) for each in decorators)
        return named or (isinstance(self.node, ast.ClassDef) and bool(self.node.keywords))

    @cached_property
    def imports(self) -> list[tuple[str, Imported]]:
        nodes = (n for n in ast.walk(self._bare) if isinstance(n, ast.Import | ast.ImportFrom))
        return [binding for node in nodes for binding in _bindings(node)]

    @cached_property
    def calls(self) -> set[str]:
        """The first names of what is called when the statement itself is run."""
        if isinstance(self.node, _DEFINITIONS):
            callees = [getattr(each, "func", each) for each in self.node.decorator_list]
            callees += getattr(self.node, "bases", [])  # a base can see its subclasses being made
        else:
            callees = [n.func for n in ast.walk(self.node) if isinstance(n, ast.Call)]
        return {dotted[0] for each in callees if (dotted := dotted_name(each))}


@dataclass(eq=False)
class Outline:
    definitions: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    imports: dict[str, list[Imported]] = field(default_factory=lambda: defaultdict(list))
    others: list[Statement] = field(default_factory=list)  # run for their effects
    modules: list[Imported] = field(default_factory=list)  # all that the top level imports


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        flat = [each for target in targets for each in getattr(target, "elts", [target])]
        if all(isinstance(each, ast.Name) for each in flat):
            return [each.id for each in flat]
    return []


@lru_cache(maxsize=1024)
def _outline(source: bytes, annotated: bool) -> Outline:
    found = Outline()
    for node in ast.parse(source).body:
        statement = Statement(node, annotated)
        if isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) in _NEVER_RUN:
            continue
        if names := _defined(node):
            for name in names:
                found.definitions[name].append(statement)
            continue
        for name, imported in statement.imports:
            found.imports[name].append(imported)
            found.modules.append(imported)
        if isinstance(node, ast.Import):
            found.modules += [Imported(0, tuple(alias.name.split("."))) for alias in node.names]
        elif not isinstance(node, ast.ImportFrom) and statement.text != "pass":
            found.others.append(statement)
    return found


def outline(file: Path, annotated: bool) -> Outline:
    try:
        return _outline(file.read_bytes(), annotated)
    except SyntaxError as error:
        raise ValueError(f"{file.name}, line {error.lineno}: {error.msg}") from None


@cache
def table_value(value: ast.expr) -> Statement:
    """One value of a table, as a statement of its own."""
    return Statement(value, False)


def parameters_of(file: Path, name: str) -> dict[str, bool] | None:
    """Whether each of a function's parameters is required; None if only running it would tell."""
    found = outline(file, annotated=True)
    nodes = [each.node for each in found.definitions.get(name, ())]
    rebound = {name, "*"} & found.imports.keys() or any(name in each.text for each in found.others)
    if rebound or len(nodes) != 1 or not isinstance(node := nodes[0], ast.FunctionDef):
        return None
    if node.decorator_list or node.args.vararg or node.args.kwarg:
        return None
    positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
    named = dict(
        zip((each.arg for each in node.args.kwonlyargs), node.args.kw_defaults, strict=True)
    )
    required = positional[: len(positional) - len(node.args.defaults)]
    required += [name for name, default in named.items() if default is None]
    return {name: name in required for name in (*positional, *named)}


def docstring(file: Path) -> str:
    return ast.get_docstring(ast.parse(file.read_bytes())) or ""
