"""What the study engine adds to a replicate, and one R study beside SimDesign.

SimDesign is used if the `Rscript` on the PATH has it.
"""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.timing import duration, process_cost, rounded
from copula_lib.workflow.project import new_project

_FILES = {
    "design.py": "def draw(rng, n): return rng.standard_normal(n)\n"
    "def truth(): return 0\n"
    "def trivial(sample, rng): return 0.5\n",
    "methods.R": "trivial <- function(sample) 0.5\n"
    "student <- function(sample) { fit <- t.test(sample$V1); c(fit$estimate, fit$conf.int) }\n",
}
# The same study, with the same measures of bias and coverage.
_SIMDESIGN = """
library(SimDesign)
result <- runSimulation(
  createDesign(n = c(20, 50, 100, 200)), 10000, verbose = FALSE, save = FALSE, parallel = PARALLEL, ncores = 2,
  generate = function(condition, fixed_objects) rnorm(condition$n),
  analyse = function(condition, dat, fixed_objects) {
    fit <- t.test(dat)
    c(estimate = unname(fit$estimate), covers = ECR(fit$conf.int, 0))
  },
  summarise = function(condition, results, fixed_objects) colMeans(results)
)
stopifnot(abs(result$covers - 0.95) < 0.01)
"""


def _study(function: str, sizes: list[int], replicates: int, cores: int) -> tuple[float, float]:
    """Wall and CPU seconds, from an empty folder to summary.csv."""
    with tempfile.TemporaryDirectory() as scratch:
        new_project(Path(scratch))
        study = {"design": "design.py", "grid": {"n": sizes}, "replicates": replicates}
        study["methods"] = [{"function": function, "cost": [1e-4, 0]}]
        config = yaml.safe_dump({"studies": {"timed": study}})
        for name, text in (_FILES | {"config.yaml": config}).items():
            Path(scratch, name).write_text(text)
        command = [sys.executable, "-m", "snakemake", "results/timed/summary.csv", "--cores", cores]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        wall = process_cost(command, cwd=scratch)[0]
        return wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", "Ours", "Beside", "Target"]
    for language, function, many, limit in (
        ("Python", "design.py:trivial", 290_000, 30e-6),
        ("R", "methods.R:trivial", 50_000, 1e-3),
    ):
        few, more = (_study(function, [20], count, 1)[1] for count in (100, many + 100))
        each = (more - few) / many
        verdict = duration(limit) + " **missed**" * (each > limit)
        yield [
            f"CPU time of a replicate of a trivial {language} method",
            duration(each),
            "",
            verdict,
        ]
    if subprocess.run(["Rscript", "-e", "library(SimDesign)"], capture_output=True).returncode:
        yield ["A t test in R", "", "skipped: SimDesign is not installed", ""]
        return
    for cores in (1, 2):
        ours = _study("methods.R:student", [20, 50, 100, 200], 10_000, cores)[0]
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "peer.R").write_text(
                _SIMDESIGN.replace("PARALLEL", str(cores > 1).upper())
            )
            theirs = process_cost(["Rscript", "peer.R"], cwd=scratch)[0]
        yield [
            f"A t test in R, 4 cells x 10,000 replicates, {cores} core{'s' * (cores > 1)}",
            duration(ours),
            f"SimDesign {duration(theirs)}: {rounded(theirs / ours)}x",
            "2x" + " **missed**" * (theirs < 2 * ours),
        ]
