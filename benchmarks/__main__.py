"""python -m benchmarks [PART ...], with the parts named below; by default all."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.parts import FOLDER, WITHOUT_AVX512, has_avx512, rows_of, rows_under

for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"  # before any of them loads

# These give ratios of speed, so on a processor with AVX-512 they also run without it.
COMPARING = ("peers", "matrices", "models", "surveys", "release", "kernels")
OTHERS = (
    "operations",
    "features",
    "scaling",
    "workflow",
    "engine",
    "reading",
    "accuracy",
    "calibration",
    "designs",
    "adjustment",
)


def _ratio(row: list[str]) -> float:
    """Ours to theirs in speed, however the row puts it; 0 if it has none."""
    text = " ".join(row[1:])
    if cost := re.search(r"([\d.]+) times (its cost|as long)", text):
        return 1 / float(cost[1])
    speed = re.search(r"([\d,.]+)x", text)
    return float(speed[1].replace(",", "")) if speed else 0


def _lower_rows(part: str, only: str) -> Iterator[list[str]]:
    """Each row from the run in which we fare worse. Peers in R are timed once, for both."""
    tables = []
    with tempfile.TemporaryDirectory() as kept:
        for settings in ({}, WITHOUT_AVX512):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                settings = settings | {"BENCHMARK_PEERS": kept}
                tables.append(process.submit(rows_under, settings, part, only).result())
    yield [*tables[0][0], "Lower with"]
    for wide, plain in list(zip(*tables, strict=True))[1:]:
        yield [*wide, "AVX-512"] if _ratio(wide) < _ratio(plain) else [*plain, "AVX2"]


def _write(part: str, rows: Iterable[list[str]]) -> None:
    with (FOLDER / f"{part}.md").open("w", encoding="utf-8") as file:
        for number, row in enumerate(rows):
            lines = [row, ["---"] * len(row)] if number == 0 else [row]
            for stream in (file, sys.stdout):
                print(
                    *(f"| {' | '.join(line)} |" for line in lines),
                    sep="\n",
                    file=stream,
                    flush=True,
                )


FOLDER.mkdir(parents=True, exist_ok=True)
for argument in sys.argv[1:] or COMPARING + OTHERS:
    part, _, only = argument.partition(":")  # peers:poly runs the cases with "poly" in their names
    if part not in COMPARING + OTHERS:
        sys.exit(f"choose from {', '.join(COMPARING + OTHERS)}")
    _write(part, (_lower_rows if part in COMPARING and has_avx512() else rows_of)(part, only))
