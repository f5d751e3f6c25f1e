"""The docs' code runs, and the imports point one way."""

import doctest
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.references import ROOT

PAGES = [
    "README.md",
    "docs/library.md",
    "docs/survey.md",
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


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize("page", PAGES)
def test_the_python_in_the_docs_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), {})


def test_the_readmes_commands_run(tmp_path):
    lines = "".join(blocks("README.md", "sh")).splitlines()
    commands = [line for line in lines if line.startswith("copula-lib")]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert commands
    for command in commands:
        subprocess.run(
            command, shell=True, check=True, cwd=tmp_path, env=os.environ | {"PATH": path}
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


def test_imports_point_one_way():
    floor = {room: number for number, rooms in enumerate(FLOORS) for room in rooms}
    for file in (ROOT / "copula_lib").glob("*/**/*.py"):
        room, source = file.relative_to(ROOT).parts[1], file.read_text(encoding="utf-8")
        assert not re.search(r"(import|from) snakemake", source), file
        for imported in re.findall(r"from copula_lib(?:\.| import )(\w+)", source):
            assert floor[imported] <= floor[room], (file, imported)
