"""What every estimator returns: named quantities, and a record of what was done to the input."""

from __future__ import annotations

import html
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from copula_lib.numerics.checks import tail_probabilities

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["ok", "boundary", "unconverged"]


class Quantity(NamedTuple):
    """One row of `Result.tidy`. What a method does not give is NaN."""

    estimand: str
    estimate: float
    se: float
    lower: float
    upper: float
    status: Status


# Names that state a scale, so that an estimate on one never passes for another.
_SCALES = {"rho": "rho", "theta": "theta", "tau": "tau", "kendall": "tau"}
# (height, pace) for each measure: under a normal copula, rho = height * sin(pace * measure).
_TO_RHO = {"tau": (1, math.pi / 2), "spearman": (2, math.pi / 6)}


def pair_estimand(first: Hashable, second: Hashable) -> str:
    """The name of one entry of a correlation matrix."""
    return f"rho[{first},{second}]"


def point_estimand(measure: str, names: Iterable[Hashable], point: Iterable[Any]) -> str:
    """The name of a curve's value at one point."""
    values = (f"{each:.6g}" if isinstance(each, float) else str(each) for each in point)
    return f"{measure}[{','.join(map('{}={}'.format, names, values))}]"


def rescaled(quantity: Quantity, source: str, target: str) -> Quantity:
    """Convert among "rho", "tau" and "spearman" as for a normal copula; a delta-method `se`."""
    if source == target:
        return quantity
    _, estimate, se, lower, upper, status = quantity
    ends = [min(max(end, -1.0), 1.0) for end in (estimate, lower, upper)]
    if source != "rho":
        height, pace = _TO_RHO[source]
        se *= height * pace * math.cos(pace * ends[0])
        ends = [height * math.sin(pace * end) for end in ends]
    if target != "rho":
        height, pace = _TO_RHO[target]
        se /= pace * math.sqrt(height**2 - ends[0] ** 2) or math.nan
        ends = [math.asin(end / height) / pace for end in ends]
    return Quantity(target, ends[0], se, ends[1], ends[2], status)


def p_value_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def notebook_html(headline: str, table: pd.DataFrame, notes: Iterable[str] = ()) -> str:
    """A result as HTML. Its CSS classes keep MathJax from reading dollar signs as mathematics."""
    first, *rest = (f"<p>{html.escape(line)}</p>" for line in (headline, *notes))
    body = table.to_html(max_rows=60, max_cols=20, border=0)
    return f'<div class="tex2jax_ignore mathjax_ignore">{first}{body}{"".join(rest)}</div>'


class Result(ABC):
    """The base of every result. Whatever the estimator, `tidy` reads it and `notes` qualifies it.

    Attributes
    ----------
    dropped : int
        Rows left out because of a gap.
    codings : mapping
        For each column of labels, the order in which they were taken, such as "no < yes".

    Examples
    --------
    >>> import copula_lib as cl
    >>> survey = cl.dataset("gss1994")
    >>> isinstance(cl.polychoric(survey["DEG"], survey["PDEG"]), cl.Result)
    True
    """

    dropped: int
    codings: Mapping[Hashable, str]

    def effective_size(self) -> float:
        """The effective sample size of the random draws behind the result.

        Returns
        -------
        float
            NaN if the estimator draws none.

        Examples
        --------
        >>> import copula_lib as cl
        >>> survey = cl.dataset("gss1994")
        >>> cl.polychoric(survey["DEG"], survey["PDEG"]).effective_size()
        nan
        """
        return math.nan

    @abstractmethod
    def quantities(self, level: float = 0.95) -> list[Quantity]:
        """The rows of `tidy`, without the cost of a DataFrame.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        list of Quantity
            Named tuples of `estimand`, `estimate`, `se`, `lower`, `upper` and `status`.
        """

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """The result as a table, in the same form for every estimator.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame
            A row for each quantity, with the columns `estimand`, `estimate`, `se`, `lower`,
            `upper` and `status`. For a posterior, `estimate` and `se` are its mean and sd,
            but `CopulaFit` gives its median.

        Examples
        --------
        >>> import copula_lib as cl
        >>> survey = cl.dataset("gss1994")
        >>> cl.polychoric(survey["DEG"], survey["PDEG"]).tidy().round(2)
          estimand  estimate    se  lower  upper status
        0      rho      0.45  0.03   0.39   0.51     ok
        """
        import pandas as pd

        tail_probabilities(level)
        table = pd.DataFrame(self.quantities(level), columns=list(Quantity._fields))
        if isinstance(df := getattr(self, "df", None), float):
            table.attrs["df"] = df  # so that `pool` treats the table as it does the result
        return table

    def answers(self, estimands: Sequence[str]) -> dict[str, Quantity]:
        """Match the result's quantities to the estimands of a simulation study.

        They are matched by name. A lone quantity also answers a lone estimand of another name,
        unless the two names state different scales; a copula parameter is converted to tau.

        Parameters
        ----------
        estimands : sequence of str
            The names in the design's `truth`.

        Returns
        -------
        dict
            A `Quantity` with a 95% interval for each estimand that the result has.
        """
        own = self.quantities()
        if len(own) > 1 or len(estimands) > 1:
            return {each.estimand: each for each in own if each.estimand in estimands}
        given, wanted = (name.partition("[")[0] for name in (own[0].estimand, estimands[0]))
        if _SCALES.get(wanted) == "tau" and given in ("rho", "theta"):
            return {estimands[0]: self.as_tau()}
        if wanted in _SCALES and _SCALES.get(given, _SCALES[wanted]) != _SCALES[wanted]:
            raise ValueError(f"the result estimates {given}, and the estimand is {wanted}")
        return {estimands[0]: own[0]}

    def as_tau(self) -> Quantity:
        """The result's one copula parameter as Kendall's tau, for a study whose estimand is tau.

        Returns
        -------
        Quantity
            With a 95% interval. A correlation is converted as for a normal copula.
        """
        return rescaled(self.quantities()[0], "rho", "tau")

    @abstractmethod
    def _headline(self) -> str:
        """What was fitted, and to how many rows."""

    def _table(self) -> pd.DataFrame:
        """The numbers that are printed."""
        return self.tidy().set_index("estimand").rename_axis(None).round(4)

    def _coding_notes(self) -> list[str]:
        return [f"Coded {name} as {coding}." for name, coding in self.codings.items()]

    def notes(self) -> list[str]:
        """What a reader of the numbers must know, such as codings and dropped rows.

        Returns
        -------
        list of str
            The sentences that are printed under the result's table.

        Examples
        --------
        >>> import copula_lib as cl
        >>> cl.polychoric([1, 2, 1, 2, 1, None], ["no", "yes", "yes", "no", "no", "no"]).notes()
        ['Coded y as no < yes.', 'Dropped 1 row with a gap.']
        """
        lines = self._coding_notes()
        if self.dropped:
            lines.append(f"Dropped {self.dropped:,} row{'s' * (self.dropped > 1)} with a gap.")
        return lines

    def __repr__(self) -> str:
        return "\n".join([self._headline(), str(self._table()), *self.notes()])

    def _repr_html_(self) -> str:
        return notebook_html(self._headline(), self._table(), self.notes())
