"""The polyserial correlation."""

from typing import Literal

import numpy as np

from copula_lib.frequentist import polyserial as estimator
from copula_lib.frequentist.estimate import Estimate
from copula_lib.numerics.arrays import Floats


def polyserial(
    sample: Floats, rng: np.random.Generator, method: Literal["ml", "two-step"] = "ml"
) -> Estimate:
    return estimator.polyserial(sample[:, 0], sample[:, 1], method)
