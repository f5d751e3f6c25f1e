"""Clocks and inputs that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PROGRAM = Path(sys.executable).with_name("copula-lib")
_MOST_GROWTH = 15  # in time, for ten times the size; it leaves room for sorting and the cache


def median_seconds(work: Callable[[], Any], budget: float = 0.5) -> tuple[float, Any]:
    """The median time of repeated calls, after one that is not timed; and the result."""
    result, times = work(), list[float]()
    while len(times) < 3 or sum(times) < budget:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


# A process inherits its parent's peak memory, so the command is started from a tiny one.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds = time.perf_counter() - began
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, file=sys.stderr)
sys.exit(status)
"""


def process_cost(command: Sequence[Any], **options: Any) -> tuple[float, float, str]:
    """Wall seconds, peak megabytes and standard output of a command, which must succeed."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    seconds, megabytes = map(float, done.stderr.split()[-2:])
    return seconds, megabytes, done.stdout


def processor_cost(command: Sequence[Any], **options: Any) -> tuple[float, float]:
    """CPU seconds of a command with all its children, and the megabytes of its largest process."""
    before = os.times()
    megabytes = process_cost(command, **options)[1]
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), megabytes


def duration(seconds: float) -> str:
    seconds = float(f"{seconds:.3g}")
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:g} {unit}"


def cost_cells(*costs: Sequence[Any]) -> list[str]:
    """The seconds and megabytes of each cost, as cells of a table."""
    return [text for cost in costs for text in (duration(cost[0]), f"{cost[1]:.0f} MB")]


def growth_row(name: str, size: int, unit: str, costs: Sequence[Sequence[Any]]) -> list[str]:
    """For the costs at a usual size and at ten times it."""
    growth = costs[1][0] / costs[0][0]
    # The work grows with the square of the columns.
    steep = growth > _MOST_GROWTH ** (2 if unit == "columns" else 1)
    sizes = f"{size:,}, {10 * size:,} {unit}"
    return [name, sizes, *cost_cells(*costs), f"{growth:.1f}x" + " **steep**" * steep]


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def verdict(target: str, met: Any) -> str:
    return target + " **missed**" * (not met)


def coarsened(z: np.ndarray) -> pd.DataFrame:
    """Normals as continuous, binary, five-level, count and zero-inflated columns in turn."""
    kinds = [
        lambda z: z,
        lambda z: z > 0.5,
        lambda z: np.digitize(z, [-1, -0.3, 0.3, 1]),
        lambda z: np.floor(np.exp(z + 1)),
        lambda z: np.maximum(z, 0),
    ]
    return pd.DataFrame({f"v{j}": kinds[j % 5](each) for j, each in enumerate(z.T)}, dtype=float)


def mixed_table(n: int, p: int, missing: float = 0.1) -> pd.DataFrame:
    """With every latent correlation 0.4, and gaps."""
    rng = np.random.default_rng([n, p])
    z = np.sqrt(0.4) * rng.standard_normal((n, 1)) + np.sqrt(0.6) * rng.standard_normal((n, p))
    return coarsened(z).mask(rng.random((n, p)) < missing)


def surveyed(n: int) -> pd.DataFrame:
    """Seven mixed columns, with a region, a cluster and a weight for each row."""
    rng = np.random.default_rng(n)
    return mixed_table(n, 7).assign(
        region=rng.choice(list("NESW"), n), cluster=np.arange(n) // 20, weight=rng.lognormal(size=n)
    )


def curve_sample(n: int) -> np.ndarray:
    """Rows of (u, v, covariate) from a normal copula whose tau follows a sine."""
    from copula_lib.studies.designs.conditional import draw

    return draw(np.random.default_rng(n), "normal", "sine", n, trend=0)
