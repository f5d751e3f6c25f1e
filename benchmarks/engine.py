"""What the study engine adds to a replicate, and R studies beside SimDesign.

SimDesign is used if the `Rscript` on the PATH has it.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from benchmarks.timing import duration, process_cost, rounded, verdict
from copula_lib.workflow.project import new_project

_FILES = {
    "means.py": "def draw(rng, n): return rng.standard_normal(n)\n"
    "def truth(): return 0\n"
    "def trivial(sample, rng): return 0.5\n",
    "methods.R": """
trivial <- function(sample) 0.5
student <- function(sample) { fit <- t.test(sample[[1]]); c(fit$estimate, fit$conf.int) }
fisher <- function(sample) {
  r <- cor(sample[[1]], sample[[2]])
  c(r, tanh(atanh(r) + c(-1.96, 1.96) / sqrt(nrow(sample) - 3)))
}
""",
}
_SIMDESIGN = """
library(SimDesign)
source("methods.R")
result <- runSimulation(
  createDesign({grid}), 10000, verbose = FALSE, save = FALSE, parallel = {parallel}, ncores = 2,
  generate = function(condition, fixed_objects) with(condition, {{ {generate} }}),
  analyse = function(condition, dat, fixed_objects) {{
    fit <- unname({method}(dat))
    c(error = fit[1] - {truth}, covers = ECR(fit[2:3], {truth}))
  }},
  summarise = function(condition, results, fixed_objects) colMeans(results)
)
stopifnot(abs(result$covers[1] - 0.95) < 0.01)
"""
# Our design, grid and method; and the same study as SimDesign's own examples would write it.
_R_STUDIES = {
    "A t test": (
        ("means.py", {"n": [20, 50, 100, 200]}, "student"),
        {"grid": "n = c(20, 50, 100, 200)", "truth": 0, "generate": "list(rnorm(n))"},
    ),
    "The study of `new`, with Pearson's r": (
        ("outliers.py", {"n": [20, 50, 200], "share": [0, 0.05]}, "fisher"),
        {
            "grid": "n = c(20, 50, 200), share = c(0, 0.05)",
            "truth": 0.5,
            "generate": "x <- rmvnorm(n, c(0, 0), matrix(c(1, 0.5, 0.5, 1), 2)); "
            "wild <- runif(n) < share; x[wild, ] <- 4 * rnorm(2 * sum(wild)); data.frame(x)",
        },
    ),
}


def _in_project(command: list[Any], files: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        new_project(Path(scratch))
        for name, text in (_FILES | files).items():
            Path(scratch, name).write_text(text)
        return process_cost(command, cwd=scratch)[0]


def _study(design: str, grid: Any, function: str, replicates: int, cores: int) -> float:
    """Seconds from an empty folder to summary.csv."""
    methods = [{"function": function, "cost": [1e-4, 0]}]
    study = {"design": design, "grid": grid, "replicates": replicates, "methods": methods}
    command = [sys.executable, "-m", "snakemake", "results/timed/summary.csv", "--cores", cores]
    return _in_project(command, {"config.yaml": yaml.safe_dump({"studies": {"timed": study}})})


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", "Ours", "Beside", "Target"]
    for language, function, many, limit in (
        ("Python", "means.py:trivial", 290_000, 30e-6),
        ("R", "methods.R:trivial", 50_000, 1e-3),
    ):
        few, more = (_study("means.py", {"n": 20}, function, k, 1) for k in (100, many + 100))
        each = (more - few) / many
        judged = verdict(duration(limit), each <= limit)
        yield [f"One more replicate of a trivial {language} method", duration(each), "", judged]
    if subprocess.run(["Rscript", "-e", "library(SimDesign)"], capture_output=True).returncode:
        yield ["Studies in R", "", "skipped: SimDesign is not installed", ""]
        return
    for (name, ((design, grid, method), peer)), cores in product(_R_STUDIES.items(), (1, 2)):
        ours = _study(design, grid, f"methods.R:{method}", 10_000, cores)
        program = _SIMDESIGN.format(method=method, parallel=str(cores > 1).upper(), **peer)
        theirs = _in_project(["Rscript", "peer.R"], {"peer.R": program})
        yield [
            f"{name}, 10,000 replicates, {cores} core{'s' * (cores > 1)}",
            duration(ours),
            f"SimDesign {duration(theirs)}: {rounded(theirs / ours)}x",
            verdict("2x", theirs >= 2 * ours),
        ]
