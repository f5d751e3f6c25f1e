"""Speed on survey data: weights, the cost of covariates, and imputation."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import copula_lib as cl
from benchmarks.designs import Survey
from benchmarks.peers import Skipped, in_r
from benchmarks.timing import duration, median_seconds, mixed_table, rounded, verdict

Rows = Iterator[list[str]]
_IMPUTATIONS = 20


def weights() -> Rows:
    """wCorr gives the estimate alone, and ours comes with its standard errors."""
    for rows in (1000, 5000):
        z, design = Survey(rows, spread=0.7).draw(np.random.default_rng(rows))
        x, y = np.digitize(z, [-1, -0.3, 0.3, 1]) + 1
        for method in ("two-step", "ml"):
            peer, theirs, answer = in_r(f"wCorr:{method}", {"x": x, "y": y, **design})
            ours, fit = median_seconds(partial(cl.polychoric, x, y, method, **design))
            if not abs(fit.value - answer.item()) < 1e-4:  # the tolerance of wCorr's optimiser
                raise RuntimeError(f"wCorr gives {answer.item()}, and we give {fit.value}")
            yield [
                f"Weighted polychoric, {method}, 5 x 5 levels, {rows:,} rows",
                duration(ours),
                f"{peer}, {duration(theirs)}: {rounded(theirs / ours)}x",
                verdict("50x", theirs >= 50 * ours),
            ]


def _scan_seconds(table: pd.DataFrame, **options: Any) -> float:
    with warnings.catch_warnings(action="ignore", category=cl.ConvergenceWarning):
        (chain,) = cl.rank_likelihood(table, seed=1, chains=1, draws=50, **options).chains
    return median_seconds(partial(chain.draw, 1, 50))[0] / 50


def scans() -> Rows:
    for label, table in (("survey", cl.dataset("gss1994")), ("2,000 x 15", mixed_table(2000, 15))):
        rng, plain = np.random.default_rng(1), _scan_seconds(table)
        for levels in (5, 15):
            extra = {"age": rng.normal(size=len(table))}
            extra["region"] = rng.integers(levels, size=len(table)).astype(str)
            seconds = _scan_seconds(table.assign(**extra), covariates=list(extra))
            yield [
                f"A scan, {label}, with a number and {levels} regions",
                duration(seconds),
                f"without them, {duration(plain)}: {seconds / plain:.2f} times its cost",
                verdict("1.5 or less", seconds <= 1.5 * plain),
            ]


def imputation() -> Rows:
    """The error is that of the imputations' mean, in sds of the column."""
    whole = mixed_table(2000, 15, missing=0)
    gaps = np.random.default_rng(1).random(whole.shape) < 0.3

    def error(tables: Any) -> float:
        filled = np.reshape(tables, (_IMPUTATIONS, *whole.shape)).mean(axis=0)
        return np.sqrt((((whole - filled) / whole.std()).to_numpy()[gaps] ** 2).mean())

    table = whole.mask(gaps)
    peer, seconds, theirs = in_r("mice", table, _IMPUTATIONS)
    for route, work in (
        ("`impute`", lambda: cl.impute(table, _IMPUTATIONS, seed=1)),
        ("a whole posterior", lambda: cl.rank_likelihood(table, seed=1).impute(_IMPUTATIONS, 1)),
    ):
        spent, ours = median_seconds(work)
        met = seconds >= 5 * spent, error(ours) <= error(theirs)
        yield [
            f"{_IMPUTATIONS} imputations of 2,000 x 15 with 30% gaps, by {route}",
            f"{duration(spent)}, error {error(ours):.3f}",
            f"{peer}: {duration(seconds)}, error {error(theirs):.3f}: {rounded(seconds / spent)}x",
            "; ".join(map(verdict, ("5x", "no more error"), met)),
        ]


def run(folder: Path, only: str) -> Rows:
    yield ["Work", "Ours", "Beside", "Target"]
    for case in (weights, scans, imputation):
        try:
            yield from case() if only in case.__name__ else ()
        except Skipped as peer:
            yield [case.__name__, "", f"skipped: {peer} is not installed", ""]
