"""The fit that averages over copula families."""

import numpy as np

from copula_lib.averaged.copula_fit import CopulaFit
from copula_lib.averaged.fit import fit_copula
from copula_lib.numerics.arrays import Floats
from copula_lib.studies.methods.samples import two_columns


def averaged(
    sample: Floats, rng: np.random.Generator, families: list[str] | None = None
) -> CopulaFit:
    x, y = two_columns(sample)
    return fit_copula(x, y, families)
