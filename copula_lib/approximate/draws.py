"""A posterior held as draws."""

import math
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

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.dependence(*cl.sample("normal", 2000, rho=0.5, seed=1).T, seed=1)
    >>> posterior.measure, round(float(posterior.mean), 1)
    ('spearman', 0.5)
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
        """The posterior mean: a number, or an array with one for each parameter."""
        return self.draws.mean(axis=0)

    @property
    def sd(self) -> Any:
        """The posterior standard deviation, in the same form."""
        return self.draws.std(axis=0)

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The central credible interval.

        Parameters
        ----------
        level : float
            The probability of the interval.

        Returns
        -------
        (lower, upper)
            Numbers, or arrays with one for each parameter.

        Examples
        --------
        >>> posterior = Draws(np.arange(1.0, 100.0), ess=99)
        >>> [round(float(end)) for end in posterior.interval(0.9)]
        [5, 95]
        """
        # Weibull's positions keep that probability between the ends however few the draws are.
        # A sort is several times quicker than `np.quantile`, which a study calls for every fit.
        ordered, last = np.sort(self.draws, axis=0), len(self.draws) - 1
        ranks = (min(max(share * (last + 2) - 1, 0), last) for share in tail_probabilities(level))
        lower, upper = (
            ordered[int(rank)] + rank % 1 * (ordered[math.ceil(rank)] - ordered[int(rank)])
            for rank in ranks
        )
        return lower, upper

    def effective_size(self) -> float:
        return self.ess

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        """The rows of `tidy`.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        list of Quantity
            One for each parameter; "unconverged" if the effective size is under 50.

        Examples
        --------
        >>> posterior = Draws(np.arange(1.0, 100.0), ess=99)
        >>> (row,) = posterior.quantities()
        >>> row.estimate, row.status
        (50.0, 'ok')
        """
        status: Status = "ok" if self.converged and self.ess >= FEW_DRAWS else "unconverged"
        rows = np.column_stack([self.mean, self.sd, *self.interval(level)]).tolist()
        return [
            Quantity(self.measure + f"[{k}]" * (self.draws.ndim > 1), mean, sd, low, high, status)
            for k, (mean, sd, low, high) in enumerate(rows)
        ]

    def _headline(self) -> str:
        return f"Posterior: {len(self.draws):,} draws, effective size {self.ess:,.0f}"
