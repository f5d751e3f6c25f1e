"""The rank likelihood on survey data: coverage with covariates and clusters, and imputation."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import copula_lib as cl
from benchmarks.peers import Skipped, in_r
from benchmarks.timing import coarsened, duration, median_seconds, mixed_table, rounded, verdict

Rows = Iterator[list[str]]
_REPLICATES, _IMPUTATIONS = 300, 20
_COVERAGE = (0.92, 0.98)


class Survey(NamedTuple):
    """Five mixed columns. Regions shift them all one way, and clusters' effects are correlated."""

    n: int
    regions: int = 0
    clusters: int = 0
    icc: float = 0.2

    def draw(self, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The table, and the truth of each summary."""
        matrix = 0.5 ** abs(np.subtract.outer(range(5), range(5)))
        z, extra = rng.multivariate_normal(np.zeros(5), matrix, self.n), {}
        truths: dict[str, Any] = {"correlation": matrix[np.triu_indices(5, 1)]}
        if self.regions:
            shifts = np.sin(np.arange(self.regions) * 2.0)
            region = rng.permutation(np.arange(self.n) ** 2 * self.regions // self.n**2)  # uneven
            z, extra["region"] = z + shifts[region, None], pd.Categorical(region)
            truths["effects"] = np.tile(shifts[1:], 5)
        if self.clusters:
            cluster = np.arange(self.n) * self.clusters // self.n
            between = rng.multivariate_normal(np.zeros(5), 0.7 + 0.3 * np.eye(5), self.clusters)
            z, extra["cluster"] = z + np.sqrt(self.icc / (1 - self.icc)) * between[cluster], cluster
            truths["intraclass_correlation"] = self.icc
        table = coarsened((z - z.mean(axis=0)) / z.std(axis=0))
        return table.mask(rng.random(z.shape) < 0.1).assign(**extra), truths


SURVEYS = {
    "5 confounding regions, 500 rows": Survey(500, regions=5),
    "12 regions, 150 rows": Survey(150, regions=12),
    "25 clusters of 20": Survey(500, clusters=25),
    "8 clusters of 40, intraclass correlation 0.05": Survey(320, clusters=8, icc=0.05),
    "100 clusters of 3, 0.5; and 4 regions": Survey(300, 4, 100, 0.5),
}


def _covered(posterior: Any, name: str, truth: Any) -> float:
    summary = posterior.table(name)
    return ((summary["lower"] <= truth) & (truth <= summary["upper"])).mean()


def coverage() -> Rows:
    quick = partial(cl.rank_likelihood, chains=1, ess=150, rhat=1.05, progress=False)
    for label, survey in SURVEYS.items():
        rng, records = np.random.default_rng(survey.n), []
        for _ in range(_REPLICATES):
            table, truths = survey.draw(rng)
            roles = {"covariates": table.columns[5:].drop("cluster", errors="ignore").tolist()}
            fit = quick(table, seed=rng, clusters=["cluster"] * bool(survey.clusters), **roles)
            ignoring = _covered(
                quick(table.iloc[:, :5], seed=rng), "correlation", truths["correlation"]
            )
            records.append([*(_covered(fit, *each) for each in truths.items()), ignoring])
        *shares, ignoring = np.mean(records, axis=0)
        yield [
            f"Coverage: {label}",
            ", ".join(
                f"{name.split('_')[0]} {share:.1%}"
                for name, share in zip(truths, shares, strict=True)
            ),
            f"unadjusted, correlation {ignoring:.1%}",
            verdict("92% to 98%", _COVERAGE[0] <= min(shares) and max(shares) <= _COVERAGE[1]),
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

    peer, seconds, theirs = in_r("mice", whole.mask(gaps), _IMPUTATIONS)
    table = whole.mask(gaps)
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
    for case in (scans, imputation, coverage):
        try:
            yield from case() if only in case.__name__ else ()
        except Skipped as peer:
            yield [case.__name__, "", f"skipped: {peer} is not installed", ""]
