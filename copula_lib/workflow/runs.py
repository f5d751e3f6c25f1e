"""A run's plan for one result folder: a zip with each job's whole specification.

Jobs read nothing else, so no later edit of the config can reach them. This module imports nothing
heavy, since each cluster job loads it twice over.
"""

import json
import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

INDEX = "index"  # the member that lists the jobs, with what each needs from Snakemake
# Under Slurm a job is two Snakemake processes, a supervisor and a worker that may have to compile.
_BASE_MEGABYTES = 1200
_START_MINUTES = 5  # to start, and to compile
_SLOWEST_NODE = 5  # times the estimated seconds

_RUN = "{results}/{study}/work/runs/{run}"
PLAN = f"{_RUN}/plan.zip"


def receipt(rule: str) -> str:
    """The output pattern of a job that delivers its own files: an empty file that marks it done."""
    return f"{_RUN}/{rule}/{{job}}.done"


def log_file(name: str) -> str:
    return f"{{results}}/logs/{{study}}/{{run}}/{name}.log"


def benchmark_file(name: str) -> str:
    return f"{{results}}/benchmarks/{{study}}/{{run}}/{name}.tsv"


def needs(seconds: float, megabytes: float = 0, **more: Any) -> dict[str, Any]:
    """What a job asks of the scheduler, and the jobs that it must come `after`."""
    minutes = _START_MINUTES + math.ceil(_SLOWEST_NODE * seconds / 60)
    return {
        "runtime": minutes,
        "mem_mb": _BASE_MEGABYTES + math.ceil(megabytes),
        "after": [],
        **more,
    }


def write_plan(path: Path, members: Mapping[str, Any]) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content))


@lru_cache(maxsize=16)
def read_plan(path: str, member: str) -> Any:
    try:
        with ZipFile(path) as archive:
            return json.loads(archive.read(member))
    except Exception as error:  # zipfile and zlib have many ways to say so
        raise ValueError(f"{path} is damaged or gone ({error}); start the run again") from None


class Submitted:
    """What the rules ask about a job. A job on a cluster answers from the plan on disk."""

    def index(self, wildcards: Any) -> dict[str, Any]:
        return read_plan(PLAN.format_map(dict(wildcards.items())), INDEX)

    def job(self, wildcards: Any) -> dict[str, Any]:
        return self.index(wildcards)["jobs"][wildcards.job]

    def earlier(self, wildcards: Any) -> list[str]:
        """No inputs: on a cluster, the earlier jobs were done before this one was submitted."""
        return []

    def resource(self, name: str) -> Callable[[Any, int], int]:
        """A job's memory or run time as planned, doubled with each retry."""
        return lambda wildcards, attempt: self.job(wildcards)[name] * 2 ** (attempt - 1)

    def environment(self, default: str) -> Callable[[Any], str]:
        return lambda wildcards: self.job(wildcards).get("conda") or default
