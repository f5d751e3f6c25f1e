"""Clocks and inputs that the benchmarks share."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd


def median_seconds(work: Callable[[], Any], budget: float = 0.5) -> tuple[float, Any]:
    """The median time of repeated calls, after one that is not timed; and the result."""
    result, times = work(), list[float]()
    while len(times) < 3 or sum(times) < budget:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


def process_cost(command: Sequence[Any], **options: Any) -> tuple[float, float, str]:
    """Wall seconds, peak megabytes and standard output of a command, which must succeed."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        out.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(errors.read()[-3000:])
        return seconds, usage.ru_maxrss / 1024, out.read(10_000)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    raise AssertionError


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def mixed_table(n: int, p: int, missing: float = 0.1) -> pd.DataFrame:
    """Continuous, binary, five-level, count and zero-inflated columns in turn, with gaps."""
    rng = np.random.default_rng([n, p])
    z = np.sqrt(0.4) * rng.standard_normal((n, 1)) + np.sqrt(0.6) * rng.standard_normal((n, p))
    kinds = [
        lambda z: z,
        lambda z: z > 0.5,
        lambda z: np.digitize(z, [-1, -0.3, 0.3, 1]),
        lambda z: np.floor(np.exp(z + 1)),
        lambda z: np.maximum(z, 0),
    ]
    table = pd.DataFrame({f"v{j}": kinds[j % 5](z[:, j]) for j in range(p)}, dtype=float)
    return table.mask(rng.random((n, p)) < missing)


def curve_sample(n: int) -> np.ndarray:
    """Rows of (u, v, covariate) from a normal copula whose tau follows a sine."""
    from copula_lib.study.designs.conditional import sampler

    scenario = {"family": "normal", "curve": "sine", "n": n, "trend": 0.0}
    return sampler(scenario)(np.random.default_rng(n))
