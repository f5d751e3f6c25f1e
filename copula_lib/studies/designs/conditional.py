"""Kendall's tau follows a curve in uniform covariates, which move both means too (Liseo 2022).

The estimands are tau at the midpoints of an even grid across the covariates' whole range.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtri

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_choice
from copula_lib.studies.designs.copulas import family_of

# Each curve's number of covariates, and tau at an array with a row for each covariate.
CURVES: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
    "constant": (1, lambda x: np.full(x.shape[1], 0.4)),
    "linear": (1, lambda x: 0.1 + 0.6 * x[0]),
    "sine": (1, lambda x: 0.4 + 0.25 * np.sin(2 * np.pi * x[0])),
    "surface": (2, lambda x: 0.15 + 0.4 * x[0] * x[1] + 0.2 * np.sin(np.pi * x[1])),
    "decay": (1, lambda x: 0.05 + 0.7 * np.exp(-3 * x[0])),
    "logistic": (1, lambda x: 0.15 + 0.5 / (1 + np.exp(-12 * (x[0] - 0.4)))),
    "step": (1, lambda x: 0.2 + 0.4 * (x[0] > 0.5)),
}
_POINTS = {1: 50, 2: 10}  # along each covariate, by their number


@cache
def _points(curve: str) -> tuple[Floats, list[str]]:
    check_choice("curve", curve, CURVES)
    d = CURVES[curve][0]
    points = np.array(list(product((np.arange(_POINTS[d]) + 0.5) / _POINTS[d], repeat=d)))
    return points, [f"tau[{','.join(f'{x:g}' for x in point)}]" for point in points]


def draw(rng: np.random.Generator, family: Any, curve: str, n: int, trend: float = 1.0) -> Floats:
    """Rows of (x, y, covariates). x and y are unit normals whose means rise with a covariate."""
    copula, (d, tau) = family_of(family), CURVES[curve]
    covariates = rng.random((n, d))
    pairs = copula.sample(n, copula.parameter(tau(covariates.T)), rng)
    return np.hstack([ndtri(pairs) + trend * covariates[:, :1], covariates])


def truth(curve: str) -> dict[str, float]:
    points, names = _points(curve)
    return dict(zip(names, CURVES[curve][1](points.T).tolist(), strict=True))


def interpret(result: Any, traits: dict[str, Any], curve: str) -> dict[str, Any]:
    """A method returns an object whose `predict(points)` gives mean, lower and upper."""
    points, names = _points(curve)
    predicted, ess = result.predict(points), getattr(result, "ess", math.nan)
    columns = (np.asarray(predicted[name], float).tolist() for name in ("mean", "lower", "upper"))
    return {
        name: {"estimate": mean, "lower": lower, "upper": upper, "ess": ess}
        for name, mean, lower, upper in zip(names, *columns, strict=True)
    }


def _mean_of_replicates(table: Any, values: Any) -> tuple[float, float]:
    means = values.groupby(table["replicate"]).mean()
    return means.mean(), means.sem()


def ise(table: Any) -> tuple[float, float]:
    """The integrated squared error."""
    return _mean_of_replicates(table, (table["estimate"] - table["truth"]) ** 2)


def band_width(table: Any) -> tuple[float, float]:
    return _mean_of_replicates(table, table["upper"] - table["lower"])
