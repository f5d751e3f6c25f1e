"""The docs' code runs, and the imports point one way."""

import doctest
import inspect
import os
import re
import subprocess
import tomllib
from importlib import import_module

import pytest

import copula_lib as cl
from copula_lib import plots
from tests.references import ROOT
from tests.user import SHELL_PATH, code_blocks, page_text

PAGES = [
    "README.md",
    "docs/library.md",
    "docs/survey.md",
    "docs/models.md",
    "docs/weights.md",
    "docs/conditional.md",
    "docs/averaged.md",
]
FLOORS = [
    {"numerics"},
    {"result"},
    {"families", "margins", "ranks"},
    {"frequentist", "extended_rank", "approximate", "conditional", "averaged"},
    {"tables"},
    {"plots"},
    {"engine"},
    {"paper"},
    {"studies"},
    {"workflow"},
    {"cli"},
]


@pytest.mark.parametrize("page", PAGES)
def test_the_python_in_the_docs_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert code_blocks(page, "python")
    exec("\n".join(code_blocks(page, "python")), {})


@pytest.mark.parametrize("page", ["README.md", "docs/weights.md"])
def test_the_commands_in_the_docs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code_blocks(page, "python")[0], {})  # which may write the file that they read
    lines = "".join(code_blocks(page, "sh")).replace("\\\n", "").splitlines()
    commands = [line for line in lines if line.startswith(("copula-lib", "for "))]
    assert commands
    for command in commands:
        subprocess.run(
            command, shell=True, check=True, cwd=tmp_path, env=os.environ | {"PATH": SHELL_PATH}
        )


@pytest.mark.parametrize(
    "module",
    [
        ".".join(file.relative_to(ROOT).with_suffix("").parts)
        for file in sorted((ROOT / "copula_lib").rglob("*.py"))
        if b">>> " in file.read_bytes()
    ],
)
def test_the_docstrings_examples(module):
    failed, tried = doctest.testmod(import_module(module))
    assert tried and not failed


@pytest.mark.parametrize("module", [cl, plots])
def test_help_explains_each_public_name(module):
    for name in module.__all__:
        if not callable(public := getattr(module, name)):
            continue
        assert ">>> " in public.__doc__, name
        for parameter in () if inspect.isclass(public) else inspect.signature(public).parameters:
            assert re.search(rf"^[\w, *]*\b{parameter}\b[\w, *]*( :|$)", public.__doc__, re.M), name


def table_rows(page):
    lines = page_text(page).splitlines()
    return [line[2:-2].split(" | ") for line in lines if line.startswith("| ")]


def test_the_readmes_ratios_are_those_of_the_speed_page():
    claims = [row for row in table_rows("README.md") if len(row) == 3 and row[2][0].isdigit()]
    assert claims
    for work, peer, claimed in claims:
        rows = (" ".join(row) for row in table_rows("docs/speed.md") if row[0].startswith(work))
        ratios = [re.search(r"([\d.]+)x", row)[1] for row in rows if peer in row]
        assert claimed == " to ".join(dict.fromkeys(end(ratios, key=float) for end in (min, max)))


def test_the_readmes_coverage_is_that_of_the_published_study():
    summary = cl.load_results(ROOT / "results/published/comparison").summary
    coverage = summary.query("method == 'averaged' and measure == 'coverage'")["value"]
    claim = f"at least {int(100 * coverage.min())}% in all {len(coverage)} cells"
    assert claim in page_text("README.md")


def test_compiled_code_imports_only_what_its_cache_is_keyed_on():
    for file in (ROOT / "copula_lib").glob("*/**/*.py"):
        if "numerics.jit import" not in file.read_text(encoding="utf-8"):
            continue
        parts = file.relative_to(ROOT).with_suffix("").parts
        module = import_module(".".join(parts))
        own = [each.py_func for each in vars(module).values() if hasattr(each, "py_func")]
        used = {
            name
            for each in own
            if each.__module__ == module.__name__
            for name in each.__code__.co_names
        }
        for name, each in vars(module).items():
            if name in used and hasattr(each, "py_func"):
                assert each.py_func.__module__.split(".")[1] in (parts[1], "numerics"), file


def test_the_conda_environment_has_the_locked_versions():
    locked = {line.split()[0] for line in (ROOT / "requirements.lock").read_text().splitlines()}
    pinned = set(re.findall(r"- (\S+==\S+)", (ROOT / "workflow/envs/copula-lib.yaml").read_text()))
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert pinned <= locked
    assert {each.split(">=")[0] for each in needed} <= {each.split("==")[0] for each in pinned}


def test_imports_point_one_way():
    floor = {room: number for number, rooms in enumerate(FLOORS) for room in rooms}
    floor[""] = floor["cli"]  # the package itself offers the names of every room
    for file in {*(ROOT / "copula_lib").rglob("*.py")} - {ROOT / "copula_lib/__init__.py"}:
        room = file.relative_to(ROOT).parts[1].removesuffix(".py")
        source = file.read_text(encoding="utf-8")
        assert not re.search(r"(import|from) snakemake", source), file
        imports = r"^ *(?:from|import) copula_lib(?:\.| import )?(\w*)"
        for imported in re.findall(imports, source, re.M):
            assert floor[imported] <= floor[room], (file, imported)
