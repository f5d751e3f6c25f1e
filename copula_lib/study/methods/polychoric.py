"""The polychoric correlation."""

import numpy as np

from copula_lib.frequentist import polychoric as estimator
from copula_lib.frequentist.estimate import Estimate
from copula_lib.numerics.arrays import Floats


def polychoric(sample: Floats, rng: np.random.Generator, method: str = "ml") -> Estimate:
    return estimator.polychoric(sample[:, 0], sample[:, 1], method)
