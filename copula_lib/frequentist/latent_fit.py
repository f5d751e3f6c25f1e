"""One latent correlation as the estimators pass it around, before it becomes a user's result."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from copula_lib.families.normal import Normal
from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.estimate import Estimate
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import codings
from copula_lib.result import Status


class LatentFit(NamedTuple):
    value: float
    se: float
    status: Status
    log_likelihood: float
    edge: float = math.nan  # on the boundary, 1 or -1
    inner_end: Callable[[float], float] | None = None  # there, the interval's other end, by level
    widening: float = 1.0  # of the standard error in the interval, under a design
    df: float = math.inf  # of the interval's t distribution

    def as_estimate(
        self,
        method: str,
        columns: Sequence[Column],
        dropped: int,
        design: SurveyDesign | None,
        **further: Any,
    ) -> Estimate:
        """`further` holds the fields that only one estimator has, such as thresholds."""
        return Estimate(
            method=method,
            value=self.value,
            se=self.se,
            status=self.status,
            n=len(columns[0].values),
            dropped=dropped,
            codings=codings(columns),
            log_likelihood=self.log_likelihood,
            family=Normal(),
            inner_end=self.inner_end,
            se_df=self.df,
            widening=self.widening,
            design=design.summary if design else None,
            **further,
        )
