"""Coverage of the rank likelihood's intervals with covariates and clusters."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import copula_lib as cl
from benchmarks.timing import coarsened, verdict

Rows = Iterator[list[str]]
_REPLICATES = 300
_COVERAGE = (0.92, 0.98)


class Population(NamedTuple):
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


POPULATIONS = {
    "5 confounding regions, 500 rows": Population(500, regions=5),
    "12 regions, 150 rows": Population(150, regions=12),
    "25 clusters of 20": Population(500, clusters=25),
    "8 clusters of 40, intraclass correlation 0.05": Population(320, clusters=8, icc=0.05),
    "12 clusters of 25, 0.1": Population(300, clusters=12, icc=0.1),
    "100 clusters of 3, 0.5; and 4 regions": Population(300, 4, 100, 0.5),
}


def _covered(posterior: Any, name: str, truth: Any) -> float:
    summary = posterior.table(name)
    return ((summary["lower"] <= truth) & (truth <= summary["upper"])).mean()


def run(folder: Path, only: str) -> Rows:
    yield ["Data", "Coverage", "Beside", "Target"]
    quick = partial(cl.rank_likelihood, chains=1, ess=150, rhat=1.05, progress=False)
    for label, population in POPULATIONS.items():
        if only not in label:
            continue
        rng, records = np.random.default_rng(population.n), []
        for _ in range(_REPLICATES):
            table, truths = population.draw(rng)
            roles = {"covariates": table.columns[5:].drop("cluster", errors="ignore").tolist()}
            fit = quick(table, seed=rng, clusters=["cluster"] * bool(population.clusters), **roles)
            ignoring = _covered(
                quick(table.iloc[:, :5], seed=rng), "correlation", truths["correlation"]
            )
            records.append([*(_covered(fit, *each) for each in truths.items()), ignoring])
        *shares, ignoring = np.mean(records, axis=0)
        yield [
            label,
            ", ".join(
                f"{name.split('_')[0]} {share:.1%}"
                for name, share in zip(truths, shares, strict=True)
            ),
            f"unadjusted, correlation {ignoring:.1%}",
            verdict("92% to 98%", _COVERAGE[0] <= min(shares) and max(shares) <= _COVERAGE[1]),
        ]
