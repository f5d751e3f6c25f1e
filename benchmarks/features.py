"""The features through the command and the workflow, at a usual size and at ten times it.

Times are CPU seconds of the whole run, with its start-up. The commands come first, and compile
what the studies need. `operations` times the library's calls.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmarks.timing import PROGRAM, growth_row, processor_cost, surveyed
from copula_lib.workflow.project import new_project

Cost = tuple[float, float]  # CPU seconds, and the megabytes of the largest process

_ROWS = 1000
_FIT = "fit --seed 1 --columns v0,v1,v2,v3,v4,v5,v6"
_COMMANDS = {
    "`fit --factors 1 --out`": f"{_FIT} --factors 1 --out out --force",
    "`fit --sparse`": f"{_FIT} --sparse",
    "`fit --covariates --clusters`": f"{_FIT} --covariates region,weight --clusters cluster",
    "`fit --weights --strata --clusters`": (
        f"{_FIT} --method mixed --weights weight --strata region --clusters cluster"
    ),
    "`copula`, 6 pairs": "copula --columns v0,v1,v2,v3",
    "`conditional`, by region": "conditional --seed 1 --x v0 --y v2 --given region,weight",
    "`impute -m 5 --covariates`": "impute --seed 1 --covariates region --exclude cluster,weight",
}


def _own(function: str, replicates: int = 500, shares: int = 2) -> dict[str, Any]:
    """The study that `copula-lib new` writes, with one method."""
    grid = {"n": [20, 50, 200], "share": [k / 100 for k in range(shares)]}
    return {"design": "outliers.py", "grid": grid, "replicates": replicates, "methods": [function]}


def _matrix(method: str, p: int, replicates: int) -> dict[str, Any]:
    grid = {"n": 200, "p": p, "rho": 0.5, "gaps": 0.1}
    return {"design": "matrix", "grid": grid, "replicates": replicates, "methods": [method]}


def _averaged(replicates: int) -> dict[str, Any]:
    grid = {"family": ["normal", "clayton"], "strength": 0.5, "n": 100}
    return {"design": "comparison", "grid": grid, "replicates": replicates, "methods": ["averaged"]}


_SUMMARY, _EXHIBITS, _REPORT = ["results/timed/summary.csv"], ["timed"], ["--report", "report.html"]
# Each row's unit, its usual size, the study of a size, and the arguments of each Snakemake run.
_STUDIES: dict[str, tuple[str, int, Callable[[int], dict[str, Any]], list[list[str]]]] = {
    "Study in Python": ("replicates", 200, lambda k: _own("methods.py:pearson", k), [_SUMMARY]),
    "Study in R": ("replicates", 200, lambda k: _own("rival.R:kendall", k), [_SUMMARY]),
    "Study of the averaged fit": ("replicates", 100, _averaged, [_SUMMARY]),
    "Study of matrices, rank likelihood": (
        "replicates",
        10,
        lambda k: _matrix("rank_likelihood", 6, k),
        [_SUMMARY],
    ),
    "Study of matrices, pairwise, with figures": (
        "columns",
        6,
        lambda p: _matrix("pairwise", p, 20),
        [_EXHIBITS],
    ),
    "Study with its figures, tables and report": (
        "cells",
        6,
        lambda cells: _own("methods.py:pearson", 20, cells // 3),
        [_EXHIBITS, _REPORT],
    ),
}


def _command_cost(arguments: str, rows: int) -> Cost:
    table = surveyed(rows)
    # Each cluster lies within one region, as a stratified design needs.
    table["region"] = table.groupby("cluster")["region"].transform("first")
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "table.csv"), index=False)
        return processor_cost([PROGRAM, *arguments.split(), "table.csv"], cwd=scratch)


def _study_cost(study: dict[str, Any], runs: list[list[str]]) -> Cost:
    """In a new project, from an empty results folder."""
    with tempfile.TemporaryDirectory() as scratch:
        new_project(Path(scratch))
        Path(scratch, "config.yaml").write_text(yaml.safe_dump({"studies": {"timed": study}}))
        snakemake = [sys.executable, "-m", "snakemake", "--cores", 1]
        costs = [processor_cost([*snakemake, *each], cwd=scratch) for each in runs]
    return sum(seconds for seconds, _ in costs), max(megabytes for _, megabytes in costs)


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", "Sizes", "CPU", "Peak memory", "CPU, large", "Peak memory, large", "Growth"]
    for name, arguments in _COMMANDS.items():
        if only in name:
            _compiling, *costs = (_command_cost(arguments, k * _ROWS) for k in (1, 1, 10))
            yield growth_row(name, _ROWS, "rows", costs)
    for name, (unit, size, study, runs) in _STUDIES.items():
        if only in name and (shutil.which("Rscript") or not name.endswith(" in R")):
            costs = [_study_cost(study(each), runs) for each in (size, 10 * size)]
            yield growth_row(name, size, unit, costs)
