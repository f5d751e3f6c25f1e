"""The result of a frequentist fit."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scipy.special import stdtrit

from copula_lib.families.base import Family
from copula_lib.frequentist.design import DesignSummary
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import tail_probabilities
from copula_lib.result import Quantity, Result, Status


class FitTest(NamedTuple):
    """A test of a model against the data.

    Attributes
    ----------
    statistic : float
    df : int or None
        Of its chi-squared distribution; None where that is simulated instead. Under a survey
        design the p-value also allows for the unevenness and the noise of the design effects.
    p_value, pvalue : float
        The same number. The second is SciPy's spelling.

    Examples
    --------
    >>> import copula_lib as cl
    >>> survey = cl.dataset("gss1994")
    >>> cl.polychoric(survey["DEG"], survey["PDEG"]).fit_test.df
    15
    """

    statistic: float
    df: int | None
    p_value: float

    @property
    def pvalue(self) -> float:
        return self.p_value


def simulated_pvalue(statistic: float, simulated: Floats) -> float:
    """The data count as one more sample, and a sample that equals them to rounding as extreme."""
    return float(1 + (simulated >= statistic * (1 - 1e-9)).sum()) / (1 + len(simulated))


def fisher_ends(value: float, reach: float, n: float) -> tuple[float, float]:
    """`reach` either side of a correlation, carried to atanh; compiled code can use it too."""
    if math.isnan(reach):
        return math.nan, math.nan
    if n <= 3 or abs(value) == 1:
        return -1.0, 1.0
    centre, reach = math.atanh(value), reach * math.sqrt(1 + 3 / (n - 3)) / (1 - value**2)
    return math.tanh(centre - reach), math.tanh(centre + reach)


def fisher_interval(
    value: float, se: float, n: int, level: float, df: float = math.inf
) -> tuple[float, float]:
    """A Wald interval for atanh of a correlation, whose variance goes as 1 / (n - 3).

    `df` is that of the standard error.
    """
    return fisher_ends(value, float(stdtrit(df, tail_probabilities(level)[1])) * se, n)


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Result):
    """A copula's parameter, from `pseudo_likelihood`, `polyserial` or `polychoric`.

    Attributes
    ----------
    method : str
        The estimator's name.
    value, se : float
        The estimate and its standard error, which is NaN on the boundary, and under a design
        whose clusters do not differ at all.
    status : {"ok", "boundary", "unconverged"}
        "boundary" means that the likelihood is greatest at an end of the parameter's range.
    n, dropped : int
        The rows used, and those left out because of a gap. Rows of zero weight are in neither.
    df : float
        The degrees of freedom of the data: clusters less strata under a design, and else n - 1.
    codings : mapping
        For each column of labels, the order in which they were taken.
    log_likelihood : float
        With sampling weights, these are scaled to add up to n.
    family : Family
    thresholds_x, thresholds_y, thresholds_x_se, thresholds_y_se : ndarray or None
        The cuts between an ordinal variable's levels, on the normal scale.
    fit_test : FitTest or None
        For `polychoric`, the likelihood-ratio test of a normal latent; under a design, with Rao and
        Scott's correction.

    Examples
    --------
    >>> import copula_lib as cl
    >>> fit = cl.pseudo_likelihood(*cl.sample("frank", 2000, tau=0.5, seed=1).T, "frank")
    >>> round(fit.tau, 1), fit.status
    (0.5, 'ok')
    """

    method: str
    value: float
    se: float
    status: Status
    n: int
    dropped: int
    codings: Mapping[Hashable, str]
    log_likelihood: float
    family: Family
    inner_end: Callable[[float], float] | None = None  # of a boundary's interval, by its level
    se_df: float = math.inf
    ends: Callable[[float], tuple[float, float]] | None = None  # of an interval that is not Wald's
    thresholds_x: Floats | None = None
    thresholds_y: Floats | None = None
    thresholds_x_se: Floats | None = None
    thresholds_y_se: Floats | None = None
    test_of_fit: Callable[[], FitTest] | None = None  # run when `fit_test` is first read
    widening: float = 1.0  # of the standard error in the interval, under a design
    design: DesignSummary | None = None

    @cached_property
    def fit_test(self) -> FitTest | None:
        return self.test_of_fit() if self.test_of_fit else None

    @property
    def df(self) -> float:
        return self.design.df if self.design else self.n - 1.0

    @property
    def tau(self) -> float:
        """The Kendall's tau that the fitted copula implies."""
        return float(self.family.tau(self.value))

    @property
    def tau_se(self) -> float:
        """Its standard error, by the delta method."""
        if math.isnan(self.se):
            return math.nan
        nudge = 1e-7 * (1 + abs(self.value)) * (-1 if self.family.sign * self.tau > 0.5 else 1)
        return self.se * abs((float(self.family.tau(self.value + nudge)) - self.tau) / nudge)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """A confidence interval for the parameter.

        Parameters
        ----------
        level : float
            The probability that it holds the truth.

        Returns
        -------
        (float, float)
            A Wald interval, on Fisher's z scale of rho or else of tau; for `pseudo_likelihood`
            with ties, a likelihood-ratio interval. On the boundary it runs from there to the
            furthest value that the data do not reject. Under a survey design it is a t interval
            on `df` degrees of freedom or fewer, and is widened where a few rows or clusters carry
            the variance.

        Examples
        --------
        >>> import copula_lib as cl
        >>> separated = cl.polychoric([0] * 10 + [1] * 10, [0] * 15 + [1] * 5)
        >>> separated.status, [round(end, 2) for end in separated.interval()]
        ('boundary', [0.22, 1.0])
        """
        tail_probabilities(level)
        if self.ends:
            return self.ends(level)
        if self.inner_end:
            end = self.inner_end(level)
            return min(end, self.value), max(end, self.value)
        if self.family.parameter_name == "rho":
            return fisher_interval(self.value, self.se * self.widening, self.n, level, self.se_df)
        taus = fisher_interval(self.tau, self.tau_se, self.n, level, self.se_df)
        lower, upper = sorted(map(self.family.nearest_parameter, taus))
        return lower, upper

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        name = self.family.parameter_name
        return [Quantity(name, self.value, self.se, *self.interval(level), self.status)]

    def as_tau(self) -> Quantity:
        lower, upper = sorted(float(self.family.tau(end)) for end in self.interval())
        return Quantity("tau", self.tau, self.tau_se, lower, upper, self.status)

    def _headline(self) -> str:
        return f"{self.method}: {self.n:,} rows"

    def notes(self) -> list[str]:
        edge = ["The estimate lies on the boundary of its range."] * (self.status == "boundary")
        return [*super().notes(), *(self.design.notes if self.design else ()), *edge]
