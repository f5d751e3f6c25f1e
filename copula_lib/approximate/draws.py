"""A posterior held as draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import tail_probabilities


@dataclass(frozen=True, repr=False, eq=False)
class Draws:
    """Equally weighted `draws`, of shape (draws,) or (draws, parameters).

    Where they were resampled, `proposals` and `weights` hold the importance sample.
    """

    draws: Floats
    ess: float
    proposals: Floats | None = None
    weights: Floats | None = None
    tolerance: float | None = None  # rejection ABC: the largest distance kept
    measure: str | None = None  # what `dependence` estimated
    dropped: int = 0  # rows left out because of a gap

    @property
    def mean(self) -> Any:
        return self.draws.mean(axis=0)

    @property
    def sd(self) -> Any:
        return self.draws.std(axis=0)

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        lower, upper = np.quantile(self.draws, tail_probabilities(level), axis=0)
        return lower, upper

    def __repr__(self) -> str:
        mean, lower, upper = (np.round(each, 4) for each in (self.mean, *self.interval()))
        return f"Draws(mean={mean}, interval=({lower}, {upper}), ess={self.ess:.0f})"
