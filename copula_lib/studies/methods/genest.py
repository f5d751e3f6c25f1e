"""Genest's pseudo-likelihood."""

from typing import Literal

import numpy as np

from copula_lib.frequentist.estimate import Estimate
from copula_lib.frequentist.pseudo_likelihood import pseudo_likelihood
from copula_lib.numerics.arrays import Floats
from copula_lib.studies.methods.samples import two_columns


def genest(
    sample: Floats,
    rng: np.random.Generator,
    ties: Literal["mid", "top", "exact"] = "mid",
    family: Literal["normal", "t", "frank", "clayton", "gumbel", "joe"] = "normal",
) -> Estimate:
    x, y = two_columns(sample)
    return pseudo_likelihood(x, y, family, ties=ties)
