"""Coverage of the pairwise estimators' intervals under weights, strata and clusters."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtri

import copula_lib as cl
from benchmarks.timing import verdict

Rows = Iterator[list[str]]
_RUNS = 2000  # for a Monte Carlo error of half a point


class Survey(NamedTuple):
    """How a sample is drawn from a population whose two latents are standard normal."""

    rows: int
    rho: float = 0.5
    spread: float = 0.0  # the sd of log weights that have nothing to do with the data
    informative: float = 0.0  # how much likelier rows are to be drawn if their latents disagree
    oversampled: float = 1.0  # how many times as likely to be drawn rows with the event are
    clusters: int = 0
    within: float = 0.2  # the share of each latent's variance that lies between clusters
    uneven: float = 0.0  # the sd of the clusters' log sizes
    strata: int = 0
    event: float = 0.0  # if given, ordinal variables are binary, with this share of ones

    def _normals(self, count: int, rng: np.random.Generator) -> np.ndarray:
        a, b = rng.standard_normal((2, count))
        return np.array([a, self.rho * a + np.sqrt(1 - self.rho**2) * b])

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, dict[str, Any]]:
        """The latents, with about `rows` columns, and the design's arguments."""
        size = round(self.rows * (2 if self.informative else 1) * self.oversampled)
        z, design = self._normals(size, rng), {}
        if self.clusters:
            sizes = rng.lognormal(0, self.uneven, self.clusters)
            counts = np.ceil(size * sizes / sizes.sum()).astype(int)
            design["clusters"] = clusters = np.repeat(np.arange(self.clusters), counts)
            z = np.sqrt(1 - self.within) * self._normals(len(clusters), rng)
            z += np.sqrt(self.within) * self._normals(self.clusters, rng)[:, clusters]
            if self.strata:
                design["strata"] = clusters % self.strata
        elif self.strata:  # equal slices of the first latent, with as many rows from each
            design["strata"] = strata = np.arange(size) % self.strata
            first = ndtri((strata + rng.random(size)) / self.strata)
            z = np.array([first, z[1] + self.rho * (first - z[0])])
        chance = np.ones(z.shape[1])
        if self.informative:
            chance *= 0.1 + 0.9 * expit(-self.informative * z[0] * z[1])
        if self.oversampled > 1:
            chance /= np.where(z[1] > -ndtri(self.event), 1, self.oversampled)
        if self.spread or chance.min() < 1:
            design["weights"] = rng.lognormal(0, self.spread, len(chance)) / chance
        drawn = rng.random(len(chance)) < chance
        return z[:, drawn], {name: part[drawn] for name, part in design.items()}

    def ordinal(self, z: np.ndarray) -> np.ndarray:
        return np.digitize(z, [-ndtri(self.event)] if self.event else [-0.8, 0.1, 0.9])

    def estimators(self, z: np.ndarray) -> dict[str, Callable[..., Any]]:
        x, y = self.ordinal(z)
        return {
            "polychoric": partial(cl.polychoric, x, y),
            "polychoric, two-step": partial(cl.polychoric, x, y, "two-step"),
            "polyserial": partial(cl.polyserial, z[0], y),
            "polyserial, two-step": partial(cl.polyserial, z[0], y, "two-step"),
            "mixed, one ordinal": partial(cl.mixed_correlation, {"x": np.exp(z[0]), "y": y}),
            "mixed, continuous": partial(cl.mixed_correlation, np.exp(z.T)),
        }


# None of these was used to choose the constants in copula_lib/frequentist/design_errors.py.
SURVEYS = {
    "Informative weights": Survey(1000, 0.5, informative=1.0),
    "Informative weights, 250 rows": Survey(250, 0.35, informative=2.0),
    "Very unequal weights": Survey(700, -0.6, spread=1.7),
    "Unequal weights, rho 0.95": Survey(300, 0.95, spread=1.1),
    "60 clusters": Survey(1200, 0.6, clusters=60, within=0.25),
    "25 uneven clusters, informative": Survey(800, 0.4, informative=1.0, clusters=25, uneven=0.7),
    "10 clusters": Survey(500, 0.3, clusters=10, within=0.35),
    "14 clusters that hardly matter": Survey(500, 0.3, clusters=14, within=0.01),
    "8 strata of rows": Survey(400, 0.6, strata=8, spread=0.5),
    "12 strata of 2 clusters": Survey(1000, 0.5, spread=0.6, clusters=24, strata=12, within=0.1),
    "Rare events, weights": Survey(1000, 0.5, spread=1.0, event=0.03),
    "Rare events, 15 clusters": Survey(750, 0.45, clusters=15, event=0.06),
    "Rare events, oversampled": Survey(500, 0.3, event=0.05, oversampled=8),
    "Often on the boundary": Survey(150, 0.2, spread=0.7, clusters=30, event=0.08),
}


def coverage(survey: Survey, runs: int, seed: int = 1) -> dict[str, float]:
    """For each estimator, the share of 95% intervals that hold the truth."""
    rng, hits = np.random.default_rng(seed), dict[str, list[bool]]()
    while len(hits.get("polychoric", ())) < runs:
        z, design = survey.draw(rng)
        if not np.ptp(survey.ordinal(z), axis=1).all():  # a rare event never happened
            continue
        for name, estimator in survey.estimators(z).items():
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                (row,) = estimator(**design).quantities()
            hits.setdefault(name, []).append(row.lower <= survey.rho <= row.upper)
    return {name: float(np.mean(each)) for name, each in hits.items()}


def run(folder: Path, only: str) -> Rows:
    yield ["Design", "Lowest coverage", "Highest", "Target"]
    for name, survey in SURVEYS.items():
        if only in name:
            shares = coverage(survey, _RUNS).values()
            met = min(shares) >= 0.92 and max(shares) <= 0.98
            yield [name, f"{min(shares):.1%}", f"{max(shares):.1%}", verdict("92% to 98%", met)]
