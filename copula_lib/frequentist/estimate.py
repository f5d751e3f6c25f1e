"""The result of a frequentist fit."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scipy.special import ndtri

from copula_lib.families.base import Family
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import tail_probabilities

Status = Literal["ok", "boundary", "unconverged"]


class FitTest(NamedTuple):
    """The likelihood-ratio test of the model against the saturated table."""

    statistic: float
    df: int
    p_value: float


@dataclass(frozen=True)
class Estimate:
    """A copula parameter. On the boundary of its range it has no standard error or interval."""

    value: float
    se: float
    status: Status
    n: int
    dropped: int  # rows left out because of a gap
    log_likelihood: float
    family: Family = field(repr=False)
    thresholds_x: Floats | None = field(default=None, repr=False)
    thresholds_y: Floats | None = field(default=None, repr=False)
    thresholds_x_se: Floats | None = field(default=None, repr=False)
    thresholds_y_se: Floats | None = field(default=None, repr=False)
    fit_test: FitTest | None = field(default=None, repr=False)

    @property
    def tau(self) -> float:
        """The Kendall's tau that the fitted copula implies."""
        return float(self.family.tau(self.value))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """A Wald interval: on Fisher's z scale for rho, else cut to the family's range."""
        margin = float(ndtri(tail_probabilities(level)[1])) * self.se
        if math.isnan(margin):
            return math.nan, math.nan
        if self.family.parameter_name == "rho" and abs(self.value) < 1:
            centre, margin = math.atanh(self.value), margin / (1 - self.value**2)
            return math.tanh(centre - margin), math.tanh(centre + margin)
        low, high = self.family.bounds
        return max(self.value - margin, low), min(self.value + margin, high)
