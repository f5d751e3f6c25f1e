import sys
from functools import cache
from pathlib import Path

from copula_lib.study import plan
from copula_lib.study.fingerprint import fingerprint, module_file
from copula_lib.study.job import hold_run_lock
from copula_lib.study.settings.grids import margin_label
from copula_lib.study.settings.workflow import load_settings
from copula_lib.study.store import Store
from copula_lib.tables.shipped import DATASETS

try:
    typed_in = {k: v for k, v in workflow.config_settings.config.items() if config.get(k) is not None}
    settings = load_settings(workflow.source_path("../../config.yaml"), config, typed_in)
except ValueError as error:
    sys.exit(str(error))
config.update(settings.model_dump(mode="json"))

RESULTS = settings.results
STUDIES = ["comparison", "conditional", "unconditional"]
TARGETS = [*STUDIES, "survey", "examples"]
STUDY_FILES = [
    "manifest.json",
    "estimates.parquet",
    "summary.csv",
    "distributions.csv",
    "zip.csv",
    "failures.csv",
]
SURVEY_FILES = [
    "manifest.json",
    "posterior.zip",
    "margins.csv",
    "classical_regressions.csv",
    "correlation.csv",
    "regression.csv",
    "partial_correlation.csv",
    "check_degree.csv",
    "check_income.csv",
]
EXAMPLE_FILES = ["manifest.json", "opening.csv"]
LOCKS = []


report: "../report/workflow.rst"


wildcard_constraints:
    study="|".join(STUDIES),
    target="|".join(TARGETS),
    batch="[^/]+",
    analysis="[^/]+",


onstart:
    try:
        LOCKS.append(hold_run_lock(Path(RESULTS)))
    except ValueError as error:
        sys.exit(str(error))


@cache
def code_hash(module, *files):
    """Snakemake does not see imported modules, so rules take this hash as an input."""
    return fingerprint([module_file(f"copula_lib.study.{module}"), *files])["hash"]


def stamp(target, name, *values):
    return plan.stamp(Path(RESULTS, target, "work", f"{name}.stamp"), *values)


def growing(base):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: base * 2 ** (attempt - 1)


def store(wildcards):
    return Store(Path(RESULTS, wildcards.study, "work"))


@cache
def study_plan(study):
    folder = Store(Path(RESULTS, study, "work"))
    return plan.plan_study(folder, getattr(settings, study), settings.seed, settings.batch_seconds)


def spec_name(wildcards):
    return wildcards.get("batch") or study_plan(wildcards.study)


def spec_path(wildcards):
    return str(store(wildcards).spec_path(spec_name(wildcards)))


def spec(wildcards):
    return store(wildcards).spec(spec_name(wildcards))


def batch_inputs(wildcards):
    return plan.batch_inputs(store(wildcards), spec(wildcards))


def batch_memory(wildcards, attempt):
    return growing(plan.batch_megabytes(spec(wildcards)))(wildcards, attempt)


def batch_runtime(wildcards, attempt):
    return growing(plan.batch_minutes(spec(wildcards)))(wildcards, attempt)


def analysis_of(wildcards):
    return next(each for each in settings.examples.analyses if each.name == wildcards.analysis)


def figure_pattern():
    formats = settings.figures.formats
    return "{figure}." + next(each for each in ("png", "svg", "pdf") if each in formats)


def paper_outputs(folder, targets):
    figures = [f"{folder}/{target}/figures" for target in targets]
    return figures + [f"{folder}/{target}/tables" for target in targets if target != "examples"]


def analysis_files():
    return [f"{RESULTS}/examples/analyses/{each.name}.csv" for each in settings.examples.analyses]


def all_outputs(*targets):
    """Result files are named too: Snakemake would not remake one that a failed job left missing."""
    files = paper_outputs(RESULTS, targets)
    for target in targets:
        if target in STUDIES:
            names = STUDY_FILES
        else:
            names = SURVEY_FILES if target == "survey" else EXAMPLE_FILES
        files += [f"{RESULTS}/{target}/{name}" for name in names]
    return files + (analysis_files() if "examples" in targets else [])
