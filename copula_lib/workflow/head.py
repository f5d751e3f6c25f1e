"""What the rules ask in the process that the user started.

Snakemake only schedules. Each job's output has the run's name in it, so Snakemake never finds one
already there, and it is given no job but those that `planning` asks for.
"""

import atexit
import gc
import os
import re
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from copula_lib.engine.folder import FITS, MANIFEST
from copula_lib.workflow import planning
from copula_lib.workflow.files import DEFAULTS
from copula_lib.workflow.manuscript import require_latex
from copula_lib.workflow.runs import INDEX, Submitted, receipt, write_plan
from copula_lib.workflow.settings import SHIPPED, entry, load_settings, presentation_of

_RULES = ("fit", "aggregate", "analyse", "present")
_USUAL_RATE = 100  # jobs a second, Snakemake's default; a lower limit is the user's own
_TOGETHER = {"conditional": ["conditional", "unconditional"]}  # targets that make several folders


def _folders_of(targets: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(each for name in targets for each in _TOGETHER.get(name, [name])))


class Head(Submitted):
    """Plans each folder when a rule first asks. `workflow` is Snakemake's object of that name."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        atexit.register(gc.freeze)  # spares a slow last collection of Snakemake's objects
        self._workflow, self._scratch = workflow, tempfile.TemporaryDirectory()
        self._works: dict[tuple[str, str], planning.Work] = {}
        # The time to the millisecond, so that batches sort by age; then a random part.
        self.run = time.strftime("%Y%m%dT%H%M%S", time.gmtime()) + f"{time.time() % 1:.3f}"[2:]
        self.run += secrets.token_hex(2)
        is_main = workflow.modifier.is_main_snakefile()
        with self._plain_errors():
            self.settings = load_settings(
                config, workflow.config_settings.config if is_main else {}
            )
        if is_main:  # else each cluster job would parse these files again, as they then stand
            workflow.config_settings.configfiles = []
        # The studies that the user's own config names, which are a project's default target.
        self.named = [*(name for name in SHIPPED if name in config), *(config.get("studies") or ())]
        self.results, self.paper = self.settings.results, f"{self.settings.results}/paper"
        self.reporting = any(re.match(r"--report(=|$)", each) for each in sys.argv)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """Print an error and exit at once. Snakemake would wrap even `sys.exit` in a traceback."""
        try:
            yield
        except (ValueError, OSError) as error:
            print(error, file=sys.stderr, flush=True)
            self._scratch.cleanup()
            os._exit(1)

    def _lift_the_rate_limit(self) -> None:
        """Snakemake's default limit on submissions makes every local run idle for a last second."""
        scheduling = self._workflow.scheduling_settings
        limit = getattr(scheduling, "max_jobs_per_timespan", None)
        if limit and self._workflow.local_exec and limit.max_jobs >= _USUAL_RATE * limit.timespan:
            scheduling.max_jobs_per_timespan = None

    def _context(self) -> planning.Context:
        workflow = self._workflow
        if workflow.touch:
            raise ValueError("--touch cannot make results current: they go by content, not by age")
        self._lift_the_rate_limit()
        asked = workflow.dag_settings
        forced = {  # in a module, a rule's name has a prefix, as in copula_fit
            rule
            for rule in _RULES
            if asked.forceall or any(str(each).split("_")[-1] == rule for each in asked.forcerun)
        }
        deployed = {each.name.lower() for each in workflow.deployment_settings.deployment_method}
        cores = workflow.resource_settings.cores if workflow.local_exec else 1
        return planning.Context(
            self.settings, self.run, cores or 1, frozenset(forced), "conda" in deployed
        )

    def _work(self, results: str, name: str) -> planning.Work:
        if (results, name) not in self._works:
            with self._plain_errors():
                if results == self.results:
                    work = planning.plan_folder(name, entry(self.settings, name), self._context())
                else:
                    work, source = planning.Work(), Path(self.settings.published, name)
                    presentation = presentation_of(self.settings, name)
                    planning.plan_figures(
                        work, source, Path(results, name), presentation, self._context()
                    )
            self._works[results, name] = work
            said = f"computing {'; '.join(work.reasons)}" if work.specs else "up to date"
            print(f"{results}/{name}: {said}.", file=sys.stderr)
        return self._works[results, name]

    def index(self, wildcards: Any) -> dict[str, Any]:
        work = self._work(wildcards.results, wildcards.study)
        return {"jobs": work.needs, "steps": work.steps, "damaged": work.damaged}

    def _output(self, results: str, name: str, job: str) -> str:
        rule = self._work(results, name).needs[job]["rule"]
        if rule == "fit":
            return f"{results}/{name}/{FITS}/{self.run}-{job}.zip"
        return receipt(rule).format(results=results, study=name, run=self.run, job=job)

    def earlier(self, wildcards: Any) -> list[str]:
        after = self.job(wildcards)["after"]
        return [self._output(wildcards.results, wildcards.study, job) for job in after]

    def draft(self, wildcards: Any) -> str:
        """The plan, outside the results until a job copies it there; so a dry run writes none."""
        kind = "paper" if wildcards.results == self.paper else "results"
        path = Path(self._scratch.name, f"{kind}-{wildcards.study}.zip")
        if not path.exists():
            specs = self._work(wildcards.results, wildcards.study).specs
            write_plan(path, {INDEX: self.index(wildcards), **specs})
        return str(path)

    def pending(self, names: Sequence[str], results: str | None = None) -> list[str]:
        """The outputs that bring these folders up to date.

        A file that always exists comes first, since Snakemake always runs a rule with no input.
        """
        results, present = results or self.results, planning.PRESENT
        stale = [name for name in names if present in self._work(results, name).specs]
        return [str(DEFAULTS), *(self._output(results, name, present) for name in stale)]

    def target(self, *names: str) -> Callable[[Any], list[str]]:
        """The input of a target. In a report it covers those of its studies that have run."""
        folders = _folders_of(names)
        if self.reporting:
            from copula_lib.paper.report import report_files

            ran = [Path(self.results, name) for name in folders if self.ran(name)]
            return lambda _: [str(file) for folder in ran for file in report_files(folder)]
        return lambda _: self.pending(folders)

    def caption(self, wildcards: Any) -> str:
        """Of a file in the report."""
        from copula_lib.paper.report import file_caption

        with self._plain_errors():
            presentation = presentation_of(self.settings, wildcards.study)
            return file_caption(Path(self.results, wildcards.study, wildcards.file), presentation)

    def for_manuscript(self, _: Any) -> list[str]:
        """The manuscript's input. A missing LaTeX is reported before any study is run for it."""
        with self._plain_errors():
            require_latex()
        return self.pending(self.named)

    def ran(self, name: str) -> bool:
        return Path(self.results, name, MANIFEST).exists()

    @staticmethod
    def studies_in(folder: str) -> list[str]:
        return sorted(path.parent.name for path in Path(folder).glob(f"*/{MANIFEST}"))

    def redrawn(self, _: Any) -> list[str]:
        found = self.studies_in(self.settings.published)
        with self._plain_errors():
            if not found:
                raise ValueError(f"{self.settings.published} holds no results; run `publish` first")
        return self.pending(found, self.paper)

    def publishable(self, default: Sequence[str]) -> list[str]:
        """The studies that have run or are asked for now; if there are none, the `default` ones."""
        targets = [str(each) for each in self._workflow.dag_settings.targets]

        def asked(name: str) -> bool:
            return any(each == name or each.endswith(f"_{name}") for each in targets)

        names = [
            name
            for name in self.settings.names
            if asked(name) or (asked("all") and name in default)
        ]
        names = _folders_of(names)
        found = [name for name in self.settings.names if name in names or self.ran(name)]
        return found or list(default)

    def before_file(self, wildcards: Any) -> list[str]:
        """What must run before one result file is current.

        A missing input does not make Snakemake remake a file that exists, but a newer one does.
        """
        if self.reporting:
            return []
        work = self._work(wildcards.results, wildcards.study)
        drawn = wildcards.file.startswith(("figures/", "tables/"))
        job = planning.PRESENT if drawn else work.data
        if job not in work.specs:
            return []
        draft = self.draft(wildcards)
        file = Path(wildcards.results, wildcards.study, wildcards.file)
        if file.exists() and file.stat().st_mtime >= Path(draft).stat().st_mtime:
            os.utime(draft, (file.stat().st_mtime + 0.01,) * 2)
        return [draft, self._output(wildcards.results, wildcards.study, str(job))]
