"""The polychoric correlation."""

from typing import Literal

import numpy as np

from copula_lib.frequentist import polychoric as estimator
from copula_lib.frequentist.estimate import Estimate
from copula_lib.numerics.arrays import Floats
from copula_lib.studies.methods.samples import two_columns


def polychoric(
    sample: Floats, rng: np.random.Generator, method: Literal["ml", "two-step"] = "ml"
) -> Estimate:
    x, y = two_columns(sample)
    return estimator.polychoric(x, y, method)
