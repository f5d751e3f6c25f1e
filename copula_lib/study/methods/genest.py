"""Genest's pseudo-likelihood."""

from typing import Literal

import numpy as np

from copula_lib.frequentist.estimate import Estimate
from copula_lib.frequentist.pseudo_likelihood import pseudo_likelihood
from copula_lib.numerics.arrays import Floats


def genest(
    sample: Floats,
    rng: np.random.Generator,
    ties: Literal["mid", "top"] = "mid",
    family: Literal["normal", "t", "frank", "clayton", "gumbel"] = "normal",
) -> Estimate:
    return pseudo_likelihood(sample[:, 0], sample[:, 1], family, ties=ties)
