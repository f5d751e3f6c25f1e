"""Conditional Kendall's tau."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from copula_lib.conditional.curve import Curve
from copula_lib.conditional.fit import conditional_dependence
from copula_lib.numerics.arrays import Floats
from copula_lib.studies.methods.samples import columns_of


def curve(
    sample: Floats,
    rng: np.random.Generator,
    method: Literal["gp", "betel", "spline"] = "gp",
    mean: Literal["zero", "linear", "quadratic"] = "linear",
    shape: Literal["increasing", "decreasing", "monotone", "convex", "concave"] | None = None,
    draws: Annotated[int, Ge(100)] | None = None,
) -> Curve:
    x, y, *covariates = columns_of(sample)
    given = dict(enumerate(covariates))
    return conditional_dependence(
        x, y, given, "kendall", method, mean=mean, shape=shape, draws=draws, seed=rng
    )
