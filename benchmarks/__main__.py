"""python -m benchmarks [PART ...], with the parts named below; by default all."""

import os
import sys
from importlib import import_module
from pathlib import Path

for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"  # before any of them loads

PARTS = (
    "peers",
    "models",
    "surveys",
    "operations",
    "scaling",
    "workflow",
    "engine",
    "accuracy",
    "calibration",
    "reading",
)
FOLDER = Path("results/bench")

FOLDER.mkdir(parents=True, exist_ok=True)
for argument in sys.argv[1:] or PARTS:
    part, _, only = argument.partition(":")  # peers:poly runs the cases with "poly" in their names
    if part not in PARTS:
        sys.exit(f"choose from {', '.join(PARTS)}")
    with (FOLDER / f"{part}.md").open("w", encoding="utf-8") as file:
        for number, row in enumerate(import_module(f"benchmarks.{part}").run(FOLDER, only)):
            lines = [row, ["---"] * len(row)] if number == 0 else [row]
            for stream in (file, sys.stdout):
                print(
                    *(f"| {' | '.join(line)} |" for line in lines),
                    sep="\n",
                    file=stream,
                    flush=True,
                )
