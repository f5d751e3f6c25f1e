"""The workflow from an empty results folder, on two cores, against its time limits."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import duration, process_cost, verdict

_ROOT = Path(__file__).resolve().parents[1]


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", "Time", "Limit", "Largest process"]
    with tempfile.TemporaryDirectory() as scratch:

        def snakemake(
            name: str, limit: float | None, *arguments: str, **config: object
        ) -> list[str]:
            Path(scratch, "config.json").write_text(json.dumps(config))
            options = [
                "--snakefile",
                _ROOT / "Snakefile",
                "--cores",
                2,
                "--configfile",
                "config.json",
            ]
            command = [sys.executable, "-m", "snakemake", *arguments, *options]
            seconds, megabytes, _ = process_cost(command, cwd=scratch)
            judged = verdict(duration(limit), seconds <= limit) if limit else ""
            return [name, duration(seconds), judged, f"{megabytes:.0f} MB"]

        large = {
            "replicates": 10_000,
            "copulas": [{"family": "frank", "tau": [k / 1200 for k in range(1111)]}],
        }
        cases = [
            ("Target `comparison`", 300, ["comparison"], {}),
            ("Target `conditional`", 300, ["conditional"], {}),
            ("Targets `survey` and `examples`", None, ["survey", "examples"], {}),
            (
                "Redraw all from `results/published`",
                60,
                ["redraw"],
                {"published": str(_ROOT / "results/published")},
            ),
            (
                "Plan 19,998 cells x 10,000 replicates",
                15,
                ["comparison", "-n"],
                {"results": "large", "comparison": large},
            ),
        ]
        for name, limit, arguments, config in cases:
            if only in name:
                yield snakemake(name, limit, *arguments, **config)
        for replicates in (10_000, 100_000) if only in "Aggregate" else ():
            grid = {
                "replicates": replicates,
                "copulas": [{"family": "normal", "rho": 0.5}],
                "n": [20, 30],
                "methods": ["genest"],
            }
            grid["margins"] = [{"name": "normal", "loc": k} for k in range(30)]
            snakemake("", None, "many/comparison/summary.csv", results="many", comparison=grid)
            job = pd.read_csv(
                max(Path(scratch).glob("many/benchmarks/comparison/*/aggregate-*.tsv")), sep="\t"
            ).iloc[0]
            yield [
                f"Aggregate {60 * replicates:,} estimates",
                duration(job["s"]),
                "",
                f"{job['max_rss']:.0f} MB",
            ]
