"""Whole matrices by `mixed_correlation`: beside compiled peers, and beside an earlier commit."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import copula_lib as cl
from benchmarks.peers import Skipped, in_r
from benchmarks.timing import duration, median_seconds, mixed_table, rounded

Rows = Iterator[list[str]]
_EARLIER = "adbe47e"
_TURNS = 5  # each side keeps its best, so that a busy spell on the machine hurts neither
_AGREEMENT = 1e-3  # the peers stop their searches, and approximate the normal CDF, about here
# It runs under either commit, so it takes nothing from the benchmarks. The small table compiles.
_TIMER = """
import sys, time, pandas, copula_lib
table = pandas.read_pickle(sys.argv[1])
copula_lib.mixed_correlation(table.iloc[:, :150])
began = time.process_time()
copula_lib.mixed_correlation(table)
print(time.process_time() - began)
"""


def questionnaire(n: int, p: int) -> pd.DataFrame:
    """Six-point items on five correlated traits, each with its own thresholds."""
    rng = np.random.default_rng([n, p])
    traits = np.sqrt(0.25) * rng.standard_normal(n) + np.sqrt(0.75) * rng.standard_normal((5, n))
    items = {}
    for j in range(p):
        loading = rng.uniform(0.5, 0.85) * rng.choice([-1, 1])
        z = loading * traits[j % 5] + np.sqrt(1 - loading**2) * rng.standard_normal(n)
        items[f"v{j}"] = np.digitize(z, np.linspace(-1.3, 1.3, 5) + rng.uniform(-0.5, 0.5)) + 1
    return pd.DataFrame(items)


def polychoric() -> Rows:
    """The peers give estimates alone. Of EGAnet, only the C kernel is timed."""
    for n, p in ((2436, 25), (20_000, 60)):
        table = questionnaire(n, p)
        work = f"Polychoric matrix, {n:,} x {p}"
        for package in ("Turbofuns", "EGAnet"):
            ours = theirs = np.inf
            try:
                for _ in range(_TURNS):
                    peer, seconds, answer = in_r(package, table)
                    own, result = median_seconds(partial(cl.mixed_correlation, table))
                    ours, theirs = min(ours, own), min(theirs, seconds)
            except Skipped:
                yield [work, "", f"skipped: {package} is not installed", ""]
                continue
            if not (gap := np.abs(result.matrix.to_numpy() - answer).max()) < _AGREEMENT:
                raise RuntimeError(f"{peer} differs from us by {gap}")
            yield [
                work,
                duration(ours),
                f"{peer}, {duration(theirs)}: {rounded(theirs / ours)}x",
                "2x" + " **missed**" * (theirs < 2 * ours),
            ]


def _processor_seconds(source: Path | str, table: Path) -> float:
    command = [sys.executable, "-c", _TIMER, str(table)]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return float(subprocess.check_output(command, cwd=source, env=environment))


def wide() -> Rows:
    root, work = Path(cl.__file__).parents[1], "Mixed matrix, 300 x 1,000, with its repair"
    with tempfile.TemporaryDirectory() as folder:
        mixed_table(300, 1000).to_pickle(table := Path(folder, "table.pickle"))
        ours = _processor_seconds(root, table)
        try:
            archive = subprocess.check_output(["git", "archive", _EARLIER, "copula_lib"], cwd=root)
        except (OSError, subprocess.CalledProcessError):
            yield [work, duration(ours), f"skipped: commit {_EARLIER} is not at hand", ""]
            return
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        theirs = _processor_seconds(folder, table)
    yield [
        work,
        duration(ours),
        f"commit {_EARLIER}, {duration(theirs)}: {rounded(theirs / ours)}x",
        "15x" + " **missed**" * (theirs < 15 * ours),
    ]


def run(folder: Path, only: str) -> Rows:
    yield ["Work", "Ours", "Beside", "Target"]
    for case in (polychoric, wide):
        yield from case() if only in case.__name__ else ()
