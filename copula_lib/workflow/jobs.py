"""What each job does. Each imports only what it needs, since there may be hundreds of them."""

import gc
import json
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from copula_lib.engine.folder import FITS, MANIFEST, RECIPES
from copula_lib.engine.values import Json, digest
from copula_lib.workflow.runs import INDEX, read_plan

_KEEP_UNFINISHED_SECONDS = 30 * 86_400  # a killed run's jobs may still be waiting in a queue
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # at Python's 700, an eighth of drawing goes on collecting


@contextmanager
def logged(log: str, threads: int = 1) -> Iterator[None]:
    """Send output to the log, and keep numba to the job's threads, as Snakemake keeps BLAS.

    A failure's message also reaches the terminal; its traceback stays in the log.
    """
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    terminal = os.dup(2)
    with Path(log).open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())  # so that R and other children write there too
            stream.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    try:
        yield
    except Exception as error:
        traceback.print_exc()
        kind = "Error" if type(error) is ValueError else type(error).__name__
        os.write(terminal, f"{kind}: {error}\n".encode())
        sys.exit(1)
    finally:
        os.close(terminal)


def _clear_old_runs(runs: Path) -> None:
    """Remove the plans of runs that have finished, or that have waited too long."""
    for run in runs.iterdir():
        try:
            jobs = read_plan(str(run / "plan.zip"), INDEX)["jobs"]
        except ValueError:
            continue
        steps = [(job, each["rule"]) for job, each in jobs.items() if each["rule"] != "fit"]
        finished = all((run / rule / f"{job}.done").exists() for job, rule in steps)
        if finished or time.time() - run.stat().st_mtime > _KEEP_UNFINISHED_SECONDS:
            shutil.rmtree(run, ignore_errors=True)
            for leftover in runs.parent.glob(f"fits/.{run.name}-*.partial"):
                leftover.unlink(missing_ok=True)


def start_run(draft: str, plan: Path, folder: Path, run: str) -> None:
    """Put the plan in place, and claim its steps."""
    from copula_lib.tables.atomic import whole_file, write_text
    from copula_lib.workflow.steps import PUBLISHED, Step

    index = read_plan(draft, INDEX)
    if Step(folder, PUBLISHED).record()["files"]:
        raise ValueError(f"{folder} is a published folder; choose another `results`")
    _clear_old_runs(plan.parents[1])
    for step in Step.all_in(folder):
        if step.name not in index["steps"]:
            step.retire()
    for name, job in index["jobs"].items():
        if job["rule"] != "fit":
            Step(folder, name).claim(run)
        if job["rule"] == "aggregate":
            write_text(folder / RECIPES, json.dumps(read_plan(draft, "replay")))
    for batch in index["damaged"]:
        print(f"Removing {batch}, which is damaged.")
        (folder / FITS / batch).unlink(missing_ok=True)
    with whole_file(plan) as partial:
        shutil.copyfile(draft, partial)


class StepJob:
    """A job that makes one step's files in a folder of its own, and then delivers them."""

    def __init__(self, plan: str, wildcards: Any) -> None:
        from copula_lib.workflow.steps import Step

        self.spec, self.run = read_plan(plan, wildcards.job), wildcards.run
        self.folder, self._beside = Path(wildcards.results, wildcards.study), Path(plan).parent
        self.step = Step(self.folder, wildcards.job)

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        from copula_lib.engine.fingerprint import verify
        from copula_lib.engine.loading import forget_bytecode, shun_caches

        verify(self.spec["code"])
        forget_bytecode(self.spec["code"]["files"])
        with tempfile.TemporaryDirectory(dir=self._beside) as scratch:
            shun_caches(Path(scratch, "compiled").resolve())
            Path(scratch, "files").mkdir()
            yield Path(scratch, "files")

    def _deliver(self, staging: Path, manifest: Json | None) -> None:
        from copula_lib.engine.fingerprint import checksum, verify
        from copula_lib.engine.manifest import write_manifest
        from copula_lib.workflow.steps import files_under

        verify(self.spec["code"])
        if manifest:
            tables = [*staging.glob("*.csv"), *self.folder.glob("analyses/*.csv")]
            tables_hash = digest(sorted(map(checksum, tables)))
            write_manifest(staging / MANIFEST, **manifest, tables_hash=tables_hash)
        self.step.deliver(self.run, self.spec["key"], files_under(staging))

    def aggregate(self) -> None:
        from copula_lib.engine.aggregate import aggregate

        with self._staging() as staging:
            manifest = self.spec["manifest"]
            manifest["versions"] |= aggregate(self.spec, self.folder, staging)
            self._deliver(staging, manifest)

    def analyse(self) -> None:
        from copula_lib.engine.loading import load_function

        with self._staging() as staging:
            load_function(self.spec["function"])(
                staging, self.spec["seed"], **self.spec["arguments"]
            )
            self._deliver(staging, self.spec["manifest"])

    def present(self) -> None:
        """Only the figures and tables whose own specification, data or code has changed."""
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        from copula_lib.engine.fingerprint import verify
        from copula_lib.paper.exhibits import exhibits
        from copula_lib.workflow.planning import present_key
        from copula_lib.workflow.steps import files_under

        spec, record, whole = self.spec, self.step.record(), present_key(self.spec)
        new: dict[str, Path] = {}
        kept, parts = dict[str, Any](), {}
        with self._staging() as staging:
            listed = exhibits(Path(spec["source"]), spec["presentation"], spec["style"])
            for number, exhibit in enumerate(listed):
                key = digest(exhibit.key, spec["code"]["parts"]["paper"])
                part = parts[exhibit.name] = record["parts"].get(exhibit.name, {})
                own = {file: record["files"].get(file) for file in part.get("files", ())}
                current = key == part.get("key") and all(map(self.step.intact, own, own.values()))
                if current and not spec["forced"]:
                    kept |= own
                    continue
                print(f"Making {exhibit.name}")
                exhibit.write(staging / str(number))
                new |= (files := files_under(staging / str(number)))
                part |= {"key": key, "files": list(files), "replicates": exhibit.used_replicates()}
            verify(spec["code"])
            self.step.deliver(self.run, whole, new, kept, parts)
        gc.freeze()  # the process is about to end, and need not collect the figures first
