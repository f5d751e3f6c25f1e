"""Liseo's setting: Kendall's tau follows a curve in uniform covariates, and the margins move."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtri

from copula_lib.families.registry import family
from copula_lib.numerics.arrays import Floats

Json = dict[str, Any]
FIELDS = ("ise", "coverage", "band_width", "ess")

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


def sampler(scenario: Json) -> Callable[[np.random.Generator], Floats]:
    """Rows of (x, y, covariates). x and y are unit normals whose means rise with a covariate."""
    copula, (d, tau), n = family(scenario["family"]), CURVES[scenario["curve"]], scenario["n"]

    def draw(rng: np.random.Generator) -> Floats:
        covariates = rng.random((n, d))
        pairs = copula.sample(n, copula.parameter(tau(covariates.T)), rng)
        return np.hstack([ndtri(pairs) + scenario["trend"] * covariates[:, :1], covariates])

    return draw


def truth(scenario: Json) -> float:
    return math.nan  # a curve, not one number


def observer(view: Json) -> Callable[[Floats], Floats]:
    return np.copy


def recorder(scenario: Json, method: Json) -> Callable[[Any], Json]:
    """Scores `result.predict(points)` at the midpoints of an even grid on the whole unit range."""
    d, tau = CURVES[scenario["curve"]]
    size = 50 if d == 1 else 10
    points = np.array(list(product((np.arange(size) + 0.5) / size, repeat=d)))
    true = tau(points.T)

    def record(result: Any) -> Json:
        predicted = result.predict(points)
        mean, lower, upper = (
            np.asarray(predicted[name], float) for name in ("mean", "lower", "upper")
        )
        if not np.isfinite(mean).all():
            raise ValueError("the predicted curve is not finite")
        return {
            "ise": np.mean((mean - true) ** 2),
            "coverage": np.mean((lower <= true) & (true <= upper)),
            "band_width": np.mean(upper - lower),
            "ess": getattr(result, "ess", math.nan),
            "status": "ok",
        }

    return record
