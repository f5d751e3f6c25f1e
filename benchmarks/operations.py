"""Time and peak memory of the work that has no peer, at a usual size and at ten times it.

Each measurement is a process of its own: python -m benchmarks.operations NAME SIZE.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import copula_lib as cl
from benchmarks.models import factor_table
from benchmarks.timing import (
    PROGRAM,
    cost_cells,
    curve_sample,
    growth_row,
    mixed_table,
    process_cost,
    surveyed,
)
from copula_lib.tables.shipped import DATASETS

Work = Callable[[], Any]


def converged_fit(n: int, p: int) -> Work:
    table = mixed_table(n, p)

    def work() -> None:
        if not cl.rank_likelihood(table, seed=1, threads=2).converged:
            raise RuntimeError("the chains did not converge")

    return work


def of_posterior(n: int, ask: Callable[[Any], Any]) -> Work:
    return partial(ask, cl.rank_likelihood(mixed_table(n, 7), seed=1))


def adjusted(n: int) -> Work:
    roles = {"covariates": ["region", "weight"], "clusters": "cluster"}
    return partial(cl.rank_likelihood, surveyed(n), seed=1, threads=2, **roles)


def weighted(n: int) -> Work:
    table = surveyed(n).drop(columns="region")
    return partial(cl.mixed_correlation, table, weights="weight", clusters="cluster")


def pooled(p: int) -> Work:
    return partial(cl.pool, [cl.mixed_correlation(mixed_table(200 + k, p)) for k in range(20)])


def curve(n: int, **options: Any) -> Work:
    sample = curve_sample(n)
    return lambda: cl.conditional_dependence(*sample.T, seed=1, **options).bands()


def abc(simulations: int) -> Work:
    from scipy import stats

    def simulator(mean: float, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(mean, size=20)

    return partial(
        cl.rejection_abc,
        np.ones(20),
        stats.norm(),
        simulator,
        np.mean,
        simulations=simulations,
        seed=1,
    )


def bcel(n: int) -> Work:
    from scipy import stats

    x = np.random.default_rng(1).gamma(2, size=n)
    return partial(cl.bcel, lambda mean: x - mean, stats.norm(0, 10), kind="betel", seed=1)


def figures(p: int) -> Work:
    from copula_lib import plots

    posterior = cl.rank_likelihood(mixed_table(500, p), seed=1)

    def work() -> None:
        with tempfile.TemporaryDirectory() as folder:
            for draw in (plots.intervals, plots.heat_map, plots.graph, plots.traces):
                plots.save(draw(posterior), [Path(folder, "figure.png")])

    return work


# Each operation's unit, its usual size, and how to prepare it.
OPERATIONS: dict[str, tuple[str, int, Callable[[int], Work]]] = {
    "Rank likelihood, 10 columns (2 threads)": ("rows", 10_000, partial(converged_fit, p=10)),
    "Rank likelihood, 2,000 rows (2 threads)": ("columns", 10, partial(converged_fit, 2000)),
    "With covariates and clusters (2 threads)": ("rows", 2000, adjusted),
    "Prediction after them": (
        "rows",
        2000,
        lambda n: partial(adjusted(n)().predict, 10_000, {"v1": 1, "region": "N"}),
    ),
    "Three factors, 500 rows (2 threads)": (
        "columns",
        30,
        lambda p: partial(
            cl.rank_likelihood, factor_table(500, p, 3), factors=3, seed=1, threads=2
        ),
    ),
    "Sparse graph, 10 columns (2 threads)": (
        "rows",
        1000,
        lambda n: partial(cl.rank_likelihood, mixed_table(n, 10), sparse=True, seed=1, threads=2),
    ),
    "Weighted, clustered matrix": ("rows", 10_000, weighted),
    "Pooling 20 matrices": ("columns", 10, pooled),
    "Curve by region": (
        "rows",
        10_000,
        lambda n: partial(
            cl.conditional_dependence,
            *(table := surveyed(n))[["v0", "v2"]].T.to_numpy(),
            table[["region", "weight"]],
            seed=1,
        ),
    ),
    "Five imputations, 7 columns": (
        "rows",
        1000,
        partial(of_posterior, ask=lambda fit: fit.impute(5, seed=1)),
    ),
    "Prediction given two columns": (
        "new rows",
        10_000,
        lambda n: of_posterior(1000, lambda fit: fit.predict(n, {"v1": 1, "v2": 3}, seed=1)),
    ),
    "Predictive check": (
        "rows",
        1000,
        partial(of_posterior, ask=lambda fit: fit.predictive_check("v2", "v1")),
    ),
    "Rejection ABC": ("simulations", 100_000, abc),
    "BC_el with BETEL": ("rows", 1000, bcel),
    "Posterior of Kendall's tau": (
        "rows",
        100_000,
        lambda n: partial(cl.dependence, curve_sample(n)[:, :2], measure="kendall"),
    ),
    "Curve, Gaussian process": ("rows", 100_000, curve),
    "Curve, BETEL": ("rows", 1000, partial(curve, method="betel")),
    "Curve, monotone spline": ("rows", 10_000, partial(curve, method="spline", shape="monotone")),
    "Four posterior figures": ("columns", 5, figures),
}


def _starts(folder: Path) -> Iterator[list[str]]:
    fresh = os.environ | {"COPULA_LIB_CACHE": str(folder / "cache")}
    first_fit = "import copula_lib as cl; cl.rank_likelihood(cl.dataset('gss1994'))"
    for name, command, environment in [
        ("`import copula_lib`", [sys.executable, "-c", "import copula_lib"], None),
        ("`copula-lib --help`", [PROGRAM, "--help"], None),
        ("Import and fit the survey, cold cache", [sys.executable, "-c", first_fit], fresh),
        ("Import and fit the survey, warm cache", [sys.executable, "-c", first_fit], fresh),
    ]:
        yield [name, "", *cost_cells(process_cost(command, env=environment)), "", "", ""]


def _commands(folder: Path) -> Iterator[list[str]]:
    """On the survey's file, and on one of 1.1 million rows with two more columns."""
    small, large = DATASETS["gss1994"], folder / "large.csv"
    table = mixed_table(1_100_000, 7).set_axis(pd.read_csv(small).columns, axis=1)
    ids = np.random.default_rng(1).random(len(table))
    table.assign(ID=ids, WEIGHT=ids**2).to_csv(large, index=False)
    three = ["--columns", "INC,DEG,CHILD", "--seed", "1"]
    two_threads = os.environ | {"NUMBA_NUM_THREADS": "2"}
    size = f"15 kB, {large.stat().st_size / 1e6:.0f} MB"
    for name, arguments in [
        ("`fit`, 3 columns (2 threads)", ["fit", *three]),
        ("`fit --method mixed`", ["fit", "--method", "mixed"]),
        ("`copula`", ["copula", "--x", "INC", "--y", "DEG"]),
        ("`conditional`", ["conditional", "--x", "INC", "--y", "DEG", "--given", "AGE"]),
        ("`impute -m 1`, 3 columns (2 threads)", ["impute", "-m", "1", *three]),
    ]:
        process_cost([PROGRAM, *arguments, small])  # compiles
        costs = [
            process_cost([PROGRAM, *arguments, file], env=two_threads) for file in (small, large)
        ]
        yield [name, size, *cost_cells(*costs), ""]
    _compiling, *costs = (
        process_cost([PROGRAM, "simulate", "--tau", "0.5", "-n", n]) for n in (10, 1000, 2_600_000)
    )
    yield ["`simulate`", "39 kB, 100 MB", *cost_cells(*costs), ""]


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", "Sizes", "Time", "Peak memory", "Time, large", "Peak memory, large", "Growth"]
    for name, (unit, size, _) in OPERATIONS.items():
        if only in name:
            runs = (
                process_cost([sys.executable, "-m", __name__, name, each])
                for each in (size, 10 * size)
            )
            costs = [(float(printed), megabytes) for _, megabytes, printed in runs]
            yield growth_row(name, size, unit, costs)
    if only in "commands":
        with tempfile.TemporaryDirectory() as scratch:
            yield from _starts(Path(scratch))
            yield from _commands(Path(scratch))


if __name__ == "__main__":
    _, usual_size, prepare = OPERATIONS[sys.argv[1]]
    prepare(usual_size)()  # loads the kernels
    timed = prepare(int(sys.argv[2]))
    began = time.perf_counter()
    timed()
    print(time.perf_counter() - began)
