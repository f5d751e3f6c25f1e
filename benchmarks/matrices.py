"""Polychoric matrices by `mixed_correlation`, beside the compiled peers."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import copula_lib as cl
from benchmarks.peers import Skipped, in_r
from benchmarks.timing import duration, median_seconds, rounded, verdict

Rows = Iterator[list[str]]
_TURNS = 5  # each side keeps its best, so that a busy spell on the machine hurts neither
_AGREEMENT = 1e-3  # the peers stop their searches, and approximate the normal CDF, about here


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


def run(folder: Path, only: str) -> Rows:
    """The peers give estimates alone. Of EGAnet, only the C kernel is timed."""
    yield ["Work", "Ours", "Beside", "Target"]
    for n, p in ((2436, 25), (20_000, 60)):
        table = questionnaire(n, p)
        work = f"Polychoric matrix, {n:,} x {p}"
        for package in ("Turbofuns", "EGAnet") if only in work else ():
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
                verdict("2x", theirs >= 2 * ours),
            ]
