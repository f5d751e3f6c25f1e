"""The rank likelihood's models: beside Hoff's prior, bfa and BDgraph, and on a very wide table."""

import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import copula_lib as cl
from benchmarks.peers import Skipped, in_r
from benchmarks.timing import coarsened, duration, median_seconds, process_cost, rounded, verdict
from copula_lib.numerics.diagnostics import diagnose

Rows = Iterator[list[str]]
_GRAPHS, _SHORT_RUN = 10, 400


def factor_table(n: int, p: int, factors: int) -> pd.DataFrame:
    rng = np.random.default_rng([n, p])
    loadings = rng.normal(0, 0.7, (factors, p))
    z = rng.standard_normal((n, factors)) @ loadings + rng.standard_normal((n, p))
    return coarsened(z / np.sqrt(1 + (loadings**2).sum(axis=0)))


def _effective_draw(table: Any, **model: Any) -> float:
    """Seconds for one: the median over the correlations, with warm-up and diagnostics."""
    fit = partial(cl.rank_likelihood, table, seed=1, draws=2500, **model)
    seconds, posterior = median_seconds(fit)
    return seconds / np.median(diagnose(posterior.pairs)[1])


def survey() -> Rows:
    ours, hoffs = (_effective_draw(cl.dataset("gss1994"), prior_df=df) for df in (None, 9))
    yield [
        "Default prior, survey: an effective draw",
        duration(ours),
        f"Hoff's prior, {duration(hoffs)}: {ours / hoffs:.2f} times its cost",
        verdict("1.5 or less", ours <= 1.5 * hoffs),
    ]


def factors() -> Rows:
    """bfa's default run, with a free burn-in. Its posterior differs, so only means are checked."""
    table = factor_table(500, 30, 3)
    peer, seconds, draws = in_r("bfa", table, 3)
    theirs = seconds * 10 / 11 / np.median(diagnose(draws.T[:, None])[1])
    means = cl.rank_likelihood(table, factors=3, seed=1).pairs.mean(axis=(1, 2))
    if not np.corrcoef(means, draws.mean(axis=0))[0, 1] > 0.98:
        raise RuntimeError("bfa's correlations are unlike ours")
    ours = _effective_draw(table, factors=3)
    yield [
        "3 factors, 500 x 30: an effective draw",
        duration(ours),
        f"{peer}, {duration(theirs)}: {rounded(theirs / ours)}x",
        verdict("200x", theirs >= 200 * ours),
    ]


def _f1(found: Any, truth: Any) -> float:
    upper = np.triu_indices(len(truth), 1)
    found, truth = found[upper] > 0, truth[upper] > 0
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def _plain_graph(seed: int) -> tuple[Any, pd.DataFrame]:
    """A tenth of the pairs are edges, of like size and either sign."""
    rng, p = np.random.default_rng(seed), 30
    entries = rng.choice([-1, 1], (p, p)) * rng.uniform(0.4, 0.6, (p, p))
    edges = np.triu(rng.random((p, p)) < 0.1, 1) * entries
    edges += edges.T
    covariance = np.linalg.inv(edges + (0.3 - np.linalg.eigvalsh(edges)[0]) * np.eye(p))
    z = rng.multivariate_normal(np.zeros(p), covariance, 500) / np.sqrt(covariance.diagonal())
    return edges != 0, coarsened(z)


def _peers_graph(seed: int) -> tuple[Any, pd.DataFrame]:
    """From BDgraph's own prior, so some edges are faint and others nearly perfect."""
    both = in_r("BDgraph:simulate", {"unused": [0]}, seed)[2]
    return both[:30], pd.DataFrame(both[30:])


def _our_graph(table: pd.DataFrame, truth: Any, draws: int | None) -> tuple[float, float]:
    import networkx as nx

    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=cl.ConvergenceWarning):
        graph = cl.rank_likelihood(table, sparse=True, seed=1, draws=draws).graph()
    return _f1(nx.to_numpy_array(graph), truth), time.perf_counter() - began


def graphs() -> Rows:
    """BDgraph's default run has a fixed length, and no check of convergence."""
    cl.rank_likelihood(cl.dataset("gss1994"), sparse=True, seed=1).graph()  # compiles
    for kind, simulate in (("edges alike", _plain_graph), ("BDgraph's own tables", _peers_graph)):
        records = []
        for seed in range(1, _GRAPHS + 1):
            truth, table = simulate(seed)
            peer, seconds, selected = in_r("BDgraph:select", table)
            own = [_our_graph(table, truth, draws) for draws in (None, _SHORT_RUN)]
            records.append([(_f1(selected, truth), seconds), *own])
        (theirs, seconds), *means = np.mean(records, axis=0)
        for run, (ours, spent) in zip(("converged", f"`draws={_SHORT_RUN}`"), means, strict=True):
            yield [
                f"Sparse graph, 500 x 30, {kind}, {run}",
                f"F1 {ours:.3f}, {duration(spent)}",
                f"{peer}: F1 {theirs:.3f}, {duration(seconds)}: {rounded(seconds / spent)}x",
                "; ".join(
                    map(verdict, ("F1 as high", "10x"), (ours >= theirs, seconds >= 10 * spent))
                ),
            ]


def wide() -> Rows:
    process_cost([sys.executable, "-m", __name__, 20])  # compiles
    (few, _, _), (many, megabytes, _) = (
        process_cost([sys.executable, "-m", __name__, p]) for p in (500, 2000)
    )
    yield [
        "5 factors, 1,000 x 2,000: until converged, with the loadings (2 threads)",
        f"{duration(many)}, {megabytes:,.0f} MB",
        f"500 columns, {duration(few)}: {many / few:.1f} times as long",
        verdict("2 GB; about 4 times", megabytes < 2000 and many < 5 * few),
    ]


def run(folder: Path, only: str) -> Rows:
    yield ["Work", "Ours", "Beside", "Target"]
    for case in (survey, factors, graphs, wide):
        try:
            yield from case() if only in case.__name__ else ()
        except Skipped as peer:
            yield [case.__name__, "", f"skipped: {peer} is not installed", ""]


if __name__ == "__main__":
    posterior: Any = cl.rank_likelihood(
        factor_table(1000, int(sys.argv[1]), 5), factors=5, seed=1, threads=2
    )
    posterior.loadings()
    sys.exit(not posterior.converged)
