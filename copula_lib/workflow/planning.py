"""Decides what is stale in one result folder, and which jobs would mend it. It writes nothing."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from copula_lib.engine.batches import Stock
from copula_lib.engine.fingerprint import Fingerprint, checksum, code_of, fingerprint
from copula_lib.engine.folder import FITS, MANIFEST
from copula_lib.engine.manifest import provenance
from copula_lib.engine.outline import docstring
from copula_lib.engine.plan import cell_labels, method_code, plan_study
from copula_lib.engine.study import file_of, sample_size
from copula_lib.engine.values import Json, digest
from copula_lib.paper.specs import users_functions
from copula_lib.workflow.files import ENVIRONMENT
from copula_lib.workflow.runs import needs
from copula_lib.workflow.settings import Entry, Settings
from copula_lib.workflow.steps import AGGREGATE, PRESENT, Step

# Rough costs, from which a job's memory and run time are requested.
_MEGABYTES_PER_ROW = 1e-3  # of a sample, with what our methods make of it
_MEGABYTES_PER_RECORD = 4e-4  # of one cell in aggregation, as arrays and as a table
_SECONDS_PER_RECORD, _SECONDS_PER_SUMMARY = 2e-6, 2e-3
_FIGURE_SECONDS, _TASK_SECONDS = 300, 180
_FILE_GROWTH = 20  # from a data file to its table and its fit, in memory


@dataclass
class Work:
    """The jobs of one run in one folder. `needs` and `specs` go by the job's name."""

    needs: dict[str, Json] = field(default_factory=dict)
    specs: dict[str, Json] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)  # all that the folder should have
    damaged: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    data: str | None = None  # the job after which the result files stand

    def add(self, name: str, rule: str, spec: Json, needed: Json) -> None:
        self.specs[name], self.needs[name] = spec, needed | {"rule": rule}


@dataclass(frozen=True)
class Context:
    settings: Settings
    run: str
    cores: int
    forced: frozenset[str]  # rules, from --forcerun or --forceall
    conda: bool  # whether jobs run in conda environments


def _why(step: Step, key: str, context: Context, rule: str) -> str | None:
    return "forced" if rule in context.forced else step.why_stale(key)


def _manifest(name: str, entry: Entry, context: Context) -> Json:
    seed, results = context.settings.seed, Path(context.settings.results)
    return {"name": name, "seed": seed, **provenance(results), "config": entry.config}


def _in_its_environment(code: Fingerprint, context: Context) -> Fingerprint:
    """Under conda, the packages are those that the environment file pins, not this process's."""
    if not context.conda:
        return code
    return code | {"packages": {"environment": checksum(ENVIRONMENT)}}


def _replay_recipes(study: Any, seed: int) -> Json:
    methods = {}
    for method in study.methods:
        views = ((k, study.seen_by(method, cell), cell) for k, cell in enumerate(study.cells))
        seen = {k: view for k, view, cell in views if view != cell}
        methods[method.name] = method.model_dump() | {"traits": method.traits, "seen": seen}
    cells = [(cell, study.stream(seed, cell)) for cell in study.cells]
    return {"design": study.design, "methods": methods, "cells": cells}


def _plan_simulation(work: Work, folder: Path, entry: Entry, context: Context) -> None:
    """Add the batches that are missing and the job that gathers them, if the tables are stale."""
    study, settings = entry.study, context.settings
    assert study
    for method in study.methods:
        if method.conda and not context.conda:
            raise ValueError(f"method {method.name} has an environment of its own; add --sdm conda")
    codes = [_in_its_environment(method_code(study, each), context) for each in study.methods]
    own = fingerprint(
        {
            "measures": [each.function for each in study.measures],
            "engine": [
                "copula_lib.engine.aggregate:aggregate",
                "copula_lib.engine.plan:cell_labels",
            ],
        }
    )
    described = study.model_dump(exclude={"grid": True, "methods": {"__all__": {"cost"}}})
    described |= {"keys": study.keys}
    described["description"] = study.description or docstring(file_of(study.design))
    views = [[study.seen_by(method, cell) for method in study.methods] for cell in study.cells]
    hashes = [code_of(each) for each in (*codes, own)]
    key = digest(settings.seed, described, study.cells, views, hashes)
    work.steps.append(AGGREGATE)
    forced = "fit" in context.forced
    if not (why := _why(Step(folder, AGGREGATE), key, context, "fit" if forced else "aggregate")):
        return

    stock = Stock(folder / FITS)
    plan = plan_study(
        study,
        codes,
        stock,
        settings.seed,
        context.run,
        settings.batch_seconds,
        context.cores,
        forced,
    )
    for name, batch in plan.batches.items():
        rows = max(sample_size(piece["cell"]) for piece in batch["pieces"])
        conda = batch["method"]["conda"]
        seconds = batch["seconds"] + (batch["method"]["timeout"] or 0)
        needed = needs(
            seconds, rows * _MEGABYTES_PER_ROW, conda=conda and str(Path(conda).resolve())
        )
        work.add(name, "fit", batch, needed)
    records = study.replicates * len(study.methods)  # in one cell
    summaries = len(study.cells) * len(study.methods)
    seconds = records * len(study.cells) * _SECONDS_PER_RECORD + summaries * _SECONDS_PER_SUMMARY
    manifest = _manifest(folder.name, entry, context) | {"study": described}
    manifest["versions"] |= {
        name: each for code in codes for name, each in code["packages"].items()
    }
    manifest["method_hashes"] = {
        method.name: digest(code_of(code))
        for method, code in zip(study.methods, codes, strict=True)
    }
    spec: Json = {"key": key, "code": own, "manifest": manifest, "study": described}
    spec |= {"labels": cell_labels(study), "fits": plan.fits}
    needed = needs(seconds, records * _MEGABYTES_PER_RECORD, after=list(plan.batches))
    work.add(AGGREGATE, "aggregate", spec, needed)
    work.specs["replay"] = _replay_recipes(study, settings.seed)
    work.damaged, work.data = stock.damaged, AGGREGATE
    work.reasons += plan.reasons or [f"the result tables, from stored fits ({why})"]


def _plan_tasks(work: Work, folder: Path, entry: Entry, context: Context) -> None:
    """Add a case study's stale tasks. The last writes the manifest, so it reruns after any."""
    keys: list[str] = []
    for task in entry.tasks:
        last = task is entry.tasks[-1]
        code = fingerprint({"code": [task.function], "data": [f"{file}:" for file in task.files]})
        others = [keys, entry.config] if last else []
        keys = [*keys, digest(context.settings.seed, task.arguments, code_of(code), others)]
        work.steps.append(task.name)
        why = _why(Step(folder, task.name), keys[-1], context, "analyse")
        if not why and not (last and work.specs):
            continue
        spec = {
            "key": keys[-1],
            "code": code,
            "function": task.function,
            "arguments": task.arguments,
            "seed": context.settings.seed,
            "manifest": _manifest(folder.name, entry, context) if last else None,
        }
        megabytes = _FILE_GROWTH * sum(file.stat().st_size for file in task.files) / 1e6
        work.reasons += [f"{task.name} ({why})"] * bool(why)
        after = list(work.specs) if last else []
        work.add(task.name, "analyse", spec, needs(_TASK_SECONDS, megabytes, after=after))
        work.data = task.name


def present_key(spec: Json) -> str:
    """The manifest holds a hash of the result tables, so it stands for them."""
    manifest = checksum(Path(spec["source"], MANIFEST))
    return digest(manifest, spec["presentation"], spec["style"], code_of(spec["code"]))


def plan_figures(
    work: Work, source: Path, folder: Path, presentation: Json, context: Context
) -> None:
    """The figures and tables of the results in `source`, written to `folder`."""
    code = fingerprint(
        {"paper": ["copula_lib.paper.exhibits:exhibits"], "own": users_functions(presentation)}
    )
    style = context.settings.figures.model_dump(mode="json")
    spec: Json = {"source": str(source), "presentation": presentation, "style": style, "code": code}
    work.steps.append(PRESENT)
    why = None if work.data else _why(Step(folder, PRESENT), present_key(spec), context, "present")
    if work.data or why:
        spec["forced"] = "present" in context.forced
        after = [work.data] if work.data else []
        work.add(PRESENT, "present", spec, needs(_FIGURE_SECONDS, after=after))
        work.reasons += [f"figures and tables ({why})"] * bool(why)


def plan_folder(name: str, entry: Entry, context: Context) -> Work:
    work, folder = Work(), Path(context.settings.results, name)
    (_plan_simulation if entry.study else _plan_tasks)(work, folder, entry, context)
    plan_figures(work, folder, folder, entry.presentation, context)
    return work
