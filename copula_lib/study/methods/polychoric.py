"""The polychoric correlation."""

from typing import Literal

import numpy as np

from copula_lib.frequentist import polychoric as estimator
from copula_lib.frequentist.estimate import Estimate
from copula_lib.numerics.arrays import Floats


def polychoric(
    sample: Floats, rng: np.random.Generator, method: Literal["ml", "two-step"] = "ml"
) -> Estimate:
    return estimator.polychoric(sample[:, 0], sample[:, 1], method)
