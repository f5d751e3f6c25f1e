"""The result of `fit_copula`."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import gammainccinv

from copula_lib.averaged.goodness import bootstrap_test, replicate
from copula_lib.averaged.maxima import maximum
from copula_lib.averaged.member import MIDDLE_SHAPE, Candidate
from copula_lib.averaged.mixture import Mixture
from copula_lib.averaged.slices import MEASURES, TAILS, Slices, posteriors_of
from copula_lib.families.base import sign_of
from copula_lib.frequentist.estimate import FitTest
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_choice, check_count, tail_probabilities
from copula_lib.ranks.levels import Levels
from copula_lib.result import Quantity, Result, Status

if TYPE_CHECKING:
    import pandas as pd

MAX_TEST_SAMPLES, MAX_TEST_ROWS = 100_000, 50_000_000  # the second counts all samples' rows
_BOUNDARY = 0.9998  # the quadrature ends at |tau| = 0.9999
_CHECKED_ROWS = 100  # in fewer, the prior alone can part the fit from the sample
_FEW_TIES = 0.1  # the largest level's share of the rows; ties then move Spearman's rho by about 1%
_PRINTED_FAMILIES = 4  # as many as fit on a line
_LEAST_PRINTED_WEIGHT = 0.005  # less would print as 0%


def _mid_ranks(pair: Sequence[Levels]) -> Floats:
    return np.column_stack([each.mid_ranks()[each.codes] / (len(each.codes) + 1) for each in pair])


@dataclass(frozen=True, repr=False, eq=False)
class CopulaFit(Result):
    """The posterior of a copula, averaged over families, from `fit_copula`.

    Its measures are "tau", "spearman", "lower_tail" and "upper_tail". They belong to the copula:
    with ties, they are those of the continuous variables behind the data. An estimate is a
    posterior median. An interval is central, but may reach further towards weak dependence when
    no pair of rows is out of order.

    Attributes
    ----------
    names : pair of names
        Of the two variables.
    n, dropped : int
        The rows used, and those left out because of a gap.
    codings : mapping
        For each column of labels, the order in which they were taken.

    Examples
    --------
    >>> import copula_lib as cl
    >>> fit = cl.fit_copula(*cl.sample("frank", 500, tau=0.5, seed=1).T)
    >>> fit.best, round(fit.tau, 1)
    ('frank', 0.5)
    >>> fit.tidy()["estimand"].tolist()
    ['tau', 'spearman', 'lower_tail', 'upper_tail']
    """

    names: tuple[Hashable, Hashable]
    n: int
    dropped: int
    codings: Mapping[Hashable, str]
    _rows: TiedRows
    _candidates: Sequence[Candidate]
    _mixture: Mixture
    _posteriors: dict[str, Slices] = field(default_factory=dict)

    def _posterior(self, measure: str) -> Slices:
        check_choice("measure", measure, MEASURES)
        if measure not in self._posteriors:
            self._posteriors.update(posteriors_of(self._mixture, measure))
        return self._posteriors[measure]

    @cached_property
    def tau(self) -> float:
        """Kendall's tau."""
        return self._posterior("tau").quantile(0.5)

    @property
    def spearman(self) -> float:
        """Spearman's rho."""
        return self._posterior("spearman").quantile(0.5)

    @property
    def tail_dependence(self) -> tuple[float, float]:
        """The coefficients of lower and of upper tail dependence."""
        lower, upper = (self._posterior(each).quantile(0.5) for each in TAILS)
        return lower, upper

    @property
    def power(self) -> float:
        """The power, at most 1, that tempers the likelihood to allow for the estimated margins."""
        return self._mixture.power

    @property
    def best(self) -> str:
        """The family and rotation with the most weight."""
        return self._mixture.best().copula.label

    @property
    def status(self) -> Status:
        """It is "boundary" if tau cannot be told from 1 or -1, or no candidate has its sign."""
        return "boundary" if abs(self.tau) > _BOUNDARY or self._wrong_sign else "ok"

    @cached_property
    def _wrong_sign(self) -> bool:
        """Whether every candidate allows only the sign of dependence opposite to the data's."""
        opposite = -np.sign(self._rows.rough_strength())
        return all(not each.low and sign_of(each.rotation) == opposite for each in self._candidates)

    @cached_property
    def families(self) -> pd.DataFrame:
        """A row for each family and rotation, heaviest first.

        After its posterior `weight` comes its own maximum likelihood fit: `tau`, `parameter`,
        `shape` (the t's df, or BB1's delta), `log_likelihood` against independence, and `aic`.
        """
        import pandas as pd

        rows = [maximum(self._rows, self._mixture, each) for each in self._candidates]
        return pd.DataFrame(sorted(rows, key=lambda row: -row["weight"]))

    def interval(self, level: float = 0.95, measure: str = "tau") -> tuple[float, float]:
        """An interval that allows for the unknown family and margins.

        Parameters
        ----------
        level : float
            The probability that it holds the truth.
        measure : {"tau", "spearman", "lower_tail", "upper_tail"}
            The measure of dependence.

        Returns
        -------
        (float, float)
            The lower and the upper end.

        Examples
        --------
        >>> import copula_lib as cl
        >>> fit = cl.fit_copula(*cl.sample("gumbel", 2000, tau=0.5, seed=1).T)
        >>> lower, upper = fit.interval(0.95, "upper_tail")
        >>> lower < 2 - 2**0.5 < upper
        True
        """
        below, above = tail_probabilities(level)
        if self._rows.strips.size and (sign := self._rows.orderly()):
            # Data with no row out of order have probability (1 + d) exp(-d) where the likelihood
            # has fallen by d, as in `two_step`. The posterior's tail there is exp(-power d).
            share = min(below, math.exp(-self.power * gammainccinv(2, below)))
            below, above = (share, above) if sign > 0 else (below, 1 - share)
        lower, upper = map(self._posterior(measure).quantile, (below, above))
        return lower, upper

    def quantity(self, measure: str, level: float = 0.95) -> Quantity:
        """One row of `tidy`, without the cost of the others.

        Parameters
        ----------
        measure : {"tau", "spearman", "lower_tail", "upper_tail"}
            The measure of dependence.
        level : float
            The probability of the interval.

        Returns
        -------
        Quantity
            A named tuple of `estimand`, `estimate`, `se`, `lower`, `upper` and `status`.

        Examples
        --------
        >>> import copula_lib as cl
        >>> fit = cl.fit_copula(*cl.sample("frank", 500, tau=0.5, seed=1).T)
        >>> round(fit.quantity("spearman").estimate, 1)
        0.7
        """
        posterior, ends = self._posterior(measure), self.interval(level, measure)
        estimate = self.tau if measure == "tau" else posterior.quantile(0.5)
        return Quantity(measure, estimate, posterior.sd(), *ends, self.status)

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        return [self.quantity(measure, level) for measure in MEASURES]

    def answers(self, estimands: Sequence[str]) -> dict[str, Quantity]:
        measures = {name: "tau" if name == "kendall" else name for name in estimands}
        return {name: self.quantity(each) for name, each in measures.items() if each in MEASURES}

    def as_tau(self) -> Quantity:
        return self.quantity("tau")

    def fit_test(self, samples: int = 199, seed: Seed = None) -> FitTest:
        """Test whether the best family could have given the data.

        Parameters
        ----------
        samples : int
            The number of bootstrap samples. Each has the data's ties, and costs one fit.
        seed : int or Generator, optional
            The same seed gives the same p-value.

        Returns
        -------
        FitTest
            A small `pvalue` says that no candidate fits. It is NaN for a 2 x 2 table.

        Examples
        --------
        >>> import copula_lib as cl
        >>> x, y = cl.sample("clayton", 500, tau=0.5, margins=("normal", "ordinal"), seed=1).T
        >>> cl.fit_copula(x, y, families=["frank"]).fit_test(seed=1).pvalue < 0.05
        True
        """
        check_count("samples", samples, least=19, most=MAX_TEST_SAMPLES)
        check_count("samples x rows", samples * self.n, most=MAX_TEST_ROWS)
        rng = np.random.default_rng(seed)
        return bootstrap_test(self._rows, self._mixture.best(), self._candidates, samples, rng)

    def ranks(self) -> Floats:
        """The data on the copula's scale.

        Returns
        -------
        ndarray of shape (n, 2)
            Each variable's mid-ranks, divided by n + 1.

        Examples
        --------
        >>> import copula_lib as cl
        >>> cl.fit_copula([10, 20, 20, 40], [1, 3, 2, 4]).ranks()[:, 0]
        array([0.2, 0.5, 0.5, 0.8])
        """
        return _mid_ranks(self._rows.levels)

    def simulated_ranks(self, seed: Seed = None) -> Floats:
        """A sample from the best family with the data's ties, to compare with `ranks`.

        Parameters
        ----------
        seed : int or Generator, optional
            The same seed gives the same sample.

        Returns
        -------
        ndarray of shape (n, 2)
            Each variable's mid-ranks, divided by n + 1.

        Examples
        --------
        >>> import copula_lib as cl
        >>> fit = cl.fit_copula([10, 20, 20, 40], [1, 3, 2, 4])
        >>> np.sort(fit.simulated_ranks(seed=1)[:, 0])
        array([0.2, 0.5, 0.5, 0.8])
        """
        return _mid_ranks(replicate(self._rows, self._mixture.best(), np.random.default_rng(seed)))

    def _headline(self) -> str:
        x, y = self.names
        return f"Copula of {x} and {y}, averaged over families: {self.n:,} rows"

    def notes(self) -> list[str]:
        weights = sorted(self._mixture.by_candidate().items(), key=lambda item: -item[1])
        shown = ", ".join(
            f"{candidate.copula(MIDDLE_SHAPE).label} {weight:.0%}"
            for candidate, weight in weights[:_PRINTED_FAMILIES]
            if weight >= _LEAST_PRINTED_WEIGHT
        )
        lines = [*super().notes(), f"Most weight: {shown}."]
        binary = sum(levels.size == 2 for levels in self._rows.levels)
        if binary == 2:
            lines.append("A 2 x 2 table cannot tell families apart, so the weights say little.")
        if binary:
            lines.append("With a binary variable, the measures rest on the candidate families.")
        if self.status == "boundary":
            lines.append("The estimate lies on the boundary of its range.")
        if self._wrong_sign:
            lines.append("The data's dependence has the other sign; allow other rotations.")
        return lines + self._misfit_notes()

    def _misfit_notes(self) -> list[str]:
        """With few ties, the sample's Spearman's rho estimates the copula's under any family."""
        largest = max(levels.counts.max() for levels in self._rows.levels)
        if self.status != "ok" or self.n < _CHECKED_ROWS or largest > _FEW_TIES * self.n:
            return []
        seen = np.ravel(np.corrcoef(self.ranks().T))[1]
        lower, upper = self.interval(0.99, "spearman")
        misfit = (
            f"No candidate seems to fit: the sample's Spearman's rho, {seen:.3f}, lies outside the "
            "99% interval. `dependence` assumes no family."
        )
        return [misfit] * (not lower <= seen <= upper)
