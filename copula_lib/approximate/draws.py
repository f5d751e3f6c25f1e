"""A posterior held as draws."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import tail_probabilities
from copula_lib.result import Quantity, Result, Status

FEW_DRAWS = 50  # below this effective size, the ends of an interval rest on one or two draws


@dataclass(frozen=True, repr=False, eq=False)
class Draws(Result):
    """A posterior, from `dependence`, `bcel`, `rejection_abc` or `Curve.difference`.

    Attributes
    ----------
    draws : ndarray
        Equally weighted, of shape (draws,) or (draws, parameters).
    ess : float
        Their effective size.
    proposals, weights : ndarray or None
        The importance sample, where the draws were resampled from one.
    tolerance : float or None
        For rejection ABC, the largest distance that was kept.
    measure : str
        What was estimated.
    dropped : int
        Rows left out because of a gap.
    codings : mapping
        For each column of labels, the order in which they were taken.
    converged : bool
        Whether a Markov chain behind the draws reached its goal.
    """

    draws: Floats
    ess: float
    proposals: Floats | None = None
    weights: Floats | None = None
    tolerance: float | None = None
    measure: str = "parameter"
    dropped: int = 0
    codings: Mapping[Hashable, str] = field(default_factory=dict)
    converged: bool = True

    @property
    def mean(self) -> Any:
        return self.draws.mean(axis=0)

    @property
    def sd(self) -> Any:
        return self.draws.std(axis=0)

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of the central interval with probability `level`, for each parameter."""
        # Weibull's positions keep that probability between the ends however few the draws are.
        lower, upper = np.quantile(self.draws, tail_probabilities(level), axis=0, method="weibull")
        return lower, upper

    def effective_size(self) -> float:
        return self.ess

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        status: Status = "ok" if self.converged and self.ess >= FEW_DRAWS else "unconverged"
        rows = np.column_stack([self.mean, self.sd, *self.interval(level)]).tolist()
        return [
            Quantity(self.measure + f"[{k}]" * (self.draws.ndim > 1), mean, sd, low, high, status)
            for k, (mean, sd, low, high) in enumerate(rows)
        ]

    def _headline(self) -> str:
        return f"Posterior: {len(self.draws):,} draws, effective size {self.ess:,.0f}"
