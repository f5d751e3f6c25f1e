"""Conditional Kendall's tau."""

import numpy as np

from copula_lib.conditional.curve import Curve
from copula_lib.conditional.fit import conditional_dependence
from copula_lib.numerics.arrays import Floats


def curve(
    sample: Floats,
    rng: np.random.Generator,
    method: str = "gp",
    mean: str = "linear",
    shape: str | None = None,
    draws: int | None = None,
) -> Curve:
    x, y, given = sample[:, 0], sample[:, 1], sample[:, 2:]
    return conditional_dependence(
        x, y, given, "kendall", method, mean=mean, shape=shape, draws=draws, seed=rng
    )
