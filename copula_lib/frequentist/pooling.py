"""Rubin's rules: one answer from the same analysis of several imputed tables."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from copula_lib.frequentist.estimate import fisher_ends
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_choice, first_few, tail_probabilities
from copula_lib.result import Quantity, Result, Status

INTERVALS = ("fisher", "plain")
_CORRELATIONS = ("rho", "tau", "kendall", "spearman")
_STATUSES: tuple[Status, ...] = ("ok", "boundary", "unconverged")  # the worst comes last
_LEAST_MISSING_SHARE = 1e-4  # as in mice; it keeps df finite when the imputations all agree
_LEAST_DF = 0.1  # df is 0 if no variance lies within imputations, and t then has no quantiles


@dataclass(frozen=True, repr=False, eq=False)
class Pooled(Result):
    """The analyses of several imputed tables as one, from `pool`.

    Attributes
    ----------
    table : DataFrame
        A row for each estimand, with `estimate`, `se`, `df`, `fmi` (the fraction of missing
        information), the variances `within` and `between` imputations, and `status`.
    m : int
        The number of imputations.
    complete_df : float
        The degrees of freedom that the analysis would have had without gaps.
    dropped : int
        The most rows that any analysis still left out because of a gap.
    codings : mapping
        For each column of labels, the order in which the first analysis took them.

    Examples
    --------
    >>> import copula_lib as cl
    >>> tables = [pd.DataFrame({"estimand": ["b"], "estimate": each, "se": 1}) for each in (1, 3)]
    >>> cl.pool(tables).table.loc["b", ["estimate", "se"]].astype(float).tolist()
    [2.0, 2.0]
    """

    table: pd.DataFrame
    m: int
    complete_df: float
    dropped: int
    codings: Mapping[Hashable, str]
    correlations: frozenset[str]  # the estimands that lie in -1..1
    fisher: bool
    irregular: frozenset[str]  # those on the boundary or without a standard error in an analysis
    analyses: Sequence[Result]  # kept only to give the irregular estimands their intervals

    @property
    def df(self) -> pd.Series:
        """Barnard and Rubin's degrees of freedom, by estimand."""
        return self.table["df"]

    @property
    def fmi(self) -> pd.Series:
        """The fraction of missing information, by estimand."""
        return self.table["fmi"]

    def _ends(self, name: str, estimate: float, reach: float) -> tuple[float, float]:
        if name not in self.correlations or math.isnan(reach):
            return estimate - reach, estimate + reach
        if not self.fisher or abs(estimate) == 1:
            return max(estimate - reach, -1.0), min(estimate + reach, 1.0)
        return fisher_ends(estimate, reach, math.inf)

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        table = self.table
        reaches = stdtrit(self.df.clip(_LEAST_DF), tail_probabilities(level)[1]) * table["se"]
        own = [{row.estimand: row for row in each.quantities(level)} for each in self.analyses]
        rows = []
        for name, estimate, se, reach, status in zip(
            table.index, table["estimate"], table["se"], reaches, table["status"], strict=True
        ):
            lower, upper = self._ends(name, estimate, reach)
            if name in self.irregular and own:
                lower = float(np.min([each[name].lower for each in own]))
                upper = float(np.max([each[name].upper for each in own]))
            rows.append(Quantity(name, estimate, se, lower, upper, status))
        return rows

    def _headline(self) -> str:
        return f"Pooled by Rubin's rules: {self.m:,} imputations"

    def _table(self) -> pd.DataFrame:
        return super()._table().assign(df=self.df.round(1), fmi=self.fmi.round(3))

    def notes(self) -> list[str]:
        lines = super().notes()
        if names := self.table.index[self.table["se"].isna()].tolist():
            lines.append(f"An imputation gave no standard error for {_listed(names)}.")
        if self.analyses:
            lines.append(
                f"Rubin's rules do not hold for {_listed(sorted(self.irregular))}; "
                "each such interval spans those of all the imputations."
            )
        return lines


def _listed(names: Sequence[str]) -> str:
    return first_few(map(repr, names))


def _is_model(result: Any) -> bool:
    """Whether it looks like a fit from statsmodels."""
    return not isinstance(result, pd.DataFrame) and all(
        hasattr(result, name) for name in ("params", "bse")
    )


def _model_table(model: Any) -> pd.DataFrame:
    """Coefficients with a column for each equation, as of a multinomial logit, are strung out."""
    params = pd.DataFrame(model.params)
    names = getattr(getattr(model, "model", None), "exog_names", None)
    if hasattr(model.params, "index") or names is None or len(names) != len(params):
        names = [f"params[{each}]" if isinstance(each, int) else str(each) for each in params.index]
    if params.shape[1] > 1:
        names = [f"{name}[{equation}]" for name in names for equation in params.columns]
    return pd.DataFrame(
        {"estimand": names, "estimate": np.ravel(model.params), "se": np.ravel(model.bse)}
    )


def _checked_table(result: Any, which: str) -> pd.DataFrame:
    """The checked `estimate`, `se` and `status` of one analysis, indexed by estimand."""
    if isinstance(result, pd.DataFrame):
        table = result if "estimand" in result else result.reset_index()
    elif _is_model(result):
        table = _model_table(result)
    elif hasattr(result, "tidy"):
        table = result.tidy()
    elif hasattr(result, "quantities"):
        table = pd.DataFrame(result.quantities(), columns=list(Quantity._fields))
    else:
        raise ValueError(
            f"{which} is of type {type(result).__name__}; pool takes this library's results, "
            "tidy tables, or fitted models with `params` and `bse`"
        )
    if absent := [name for name in ("estimand", "estimate", "se") if name not in table]:
        raise ValueError(
            f"{which} has no column {_listed(absent)}; analyse each imputed table, "
            "and pool the results"
        )
    if table.empty:
        raise ValueError(f"{which} has no rows")
    try:
        numbers = table[["estimate", "se"]].astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the estimates and standard errors of {which} must be numbers") from error
    table = numbers.assign(status=table.get("status", "ok")).set_axis(
        pd.Index([str(name) for name in table["estimand"]], name="estimand")
    )
    regular = table["status"] == "ok"
    faults = {
        "more than one row": table.index.duplicated(),
        f"a status other than {', '.join(_STATUSES)}": ~table["status"].isin(_STATUSES),
        "no finite estimate": regular & ~np.isfinite(table["estimate"]),
        "no standard error": regular & ~np.isfinite(table["se"]),
        "a negative standard error": table["se"] < 0,
    }
    for fault, rows in faults.items():
        if rows.any():
            raise ValueError(f"{which} has {fault} for {_listed(table.index[rows].tolist())}")
    return table.replace([np.inf, -np.inf], np.nan)


def _matched_tables(results: Sequence[Any]) -> list[pd.DataFrame]:
    """Each analysis, with its rows in the order of the first."""
    tables = [_checked_table(each, f"results[{k}]") for k, each in enumerate(results)]
    for k, table in enumerate(tables):
        if unmatched := tables[0].index.symmetric_difference(table.index).tolist():
            raise ValueError(
                f"the estimands differ: only one of results[0] and results[{k}] has "
                f"{_listed(unmatched)}"
            )
    return [table.loc[tables[0].index] for table in tables]


def _reported_df(result: Any) -> Any:
    if isinstance(result, pd.DataFrame):
        return result["df"].min() if "df" in result else result.attrs.get("df")
    return getattr(result, "df_resid" if _is_model(result) else "df", None)


def _complete_df(results: Sequence[Any], stated: float | None) -> float:
    """As stated, or else the fewest that any analysis reports."""
    if stated is None:
        reported = map(_reported_df, results)
        stated = min((float(each) for each in reported if isinstance(each, Real)), default=math.inf)
    if not (isinstance(stated, Real) and stated > 0):
        raise ValueError(f"df, of the complete data, must be a positive number; got {stated!r}")
    return float(stated)


def _rubins_rules(estimates: Floats, errors: Floats, complete_df: float) -> dict[str, Floats]:
    """The numbers of `Pooled.table`, from arrays of shape (imputations, estimands)."""
    m = len(estimates)
    within, between = (errors**2).mean(axis=0), estimates.var(axis=0, ddof=1)
    from_gaps = (1 + 1 / m) * between
    total = within + from_gaps
    missing_share = from_gaps / np.where(total == 0, 1, total)
    floored = missing_share.clip(_LEAST_MISSING_SHARE)
    df = (m - 1) / floored**2
    if complete_df < math.inf:
        observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - floored)
        df = df * observed_df / (df + observed_df)
    return {
        "estimate": estimates.mean(axis=0),
        "se": np.sqrt(total),
        "df": df,
        "fmi": missing_share + (1 - missing_share) * 2 / (df + 3),
        "within": within,
        "between": between,
    }


def pool(results: Iterable[Any], *, df: float | None = None, interval: str = "fisher") -> Pooled:
    """Combine the same analysis of several imputed tables, by Rubin's rules.

    Parameters
    ----------
    results : iterable
        One for each imputed table: results of this library; DataFrames with the columns
        `estimand`, `estimate` and `se`; or fits from statsmodels. Estimands are matched by name.
    df : float, optional
        The degrees of freedom that the analysis would have had without gaps. By default the
        results' own `df_resid` or `df`, and infinite if they have none. A table from `tidy`
        remembers it; one that was saved to a file needs a column `df`.
    interval : {"fisher", "plain"}
        For correlations, which are the estimands rho, tau, kendall and spearman: a t interval on
        Fisher's z scale, or the plain one cut at -1 and 1, which covers less well near them.
        Other estimands always get the plain one. Neither changes `estimate`, `se` or `df`.

    Returns
    -------
    Pooled
        Each estimand has the worst status that it had in any imputation. If that is "boundary",
        or left it without a standard error, its `estimate` is still the mean, its `se` may be NaN,
        and its interval spans those of all the imputations. Tables do not state the level of their
        intervals, so for them the interval always follows from `se`.

    References
    ----------
    Rubin (1987), Multiple Imputation for Nonresponse in Surveys. Barnard and Rubin (1999),
    Small-sample degrees of freedom with multiple imputation, Biometrika 86.

    Examples
    --------
    >>> import copula_lib as cl
    >>> survey = cl.dataset("gss1994")[["INC", "DEG", "PDEG"]]
    >>> tables = cl.rank_likelihood(survey, seed=1).impute(10, seed=2)
    >>> pooled = pool(cl.polychoric(each["DEG"], each["PDEG"]) for each in tables)
    >>> pooled.tidy().round(1)
      estimand  estimate   se  lower  upper status
    0      rho       0.5  0.0    0.4    0.5     ok
    >>> bool(pooled.fmi["rho"] < 0.2)
    True
    """
    check_choice("interval", interval, INTERVALS)
    if isinstance(results, Result | pd.DataFrame | str) or not isinstance(results, Iterable):
        raise ValueError(
            f"pool takes a list of results, one for each imputed table; got one "
            f"{type(results).__name__}"
        )
    results = list(results.values() if isinstance(results, Mapping) else results)
    if len(results) < 2:
        raise ValueError(f"pooling needs the results of at least 2 imputations; got {len(results)}")
    tables, complete_df = _matched_tables(results), _complete_df(results, df)
    estimates, errors = (np.array([each[name] for each in tables]) for name in ("estimate", "se"))
    statuses = np.array([each["status"] for each in tables])
    table = pd.DataFrame(_rubins_rules(estimates, errors, complete_df), index=tables[0].index)
    table["status"] = [max(each, key=_STATUSES.index) for each in statuses.T]

    # A regression's coefficient is no correlation, whatever its variable is called.
    bounded = ~(abs(estimates) > 1).any(axis=0) & (not any(map(_is_model, results)))
    correlations = (name for name in table.index[bounded] if name.split("[")[0] in _CORRELATIONS)
    irregular = table.index[table["se"].isna() | (statuses == "boundary").any(axis=0)]
    ours = [each for each in results if isinstance(each, Result)]
    return Pooled(
        table,
        len(results),
        complete_df,
        max((each.dropped for each in ours), default=0),
        ours[0].codings if ours else {},
        frozenset(correlations),
        interval == "fisher",
        frozenset(irregular),
        ours if len(ours) == len(results) and len(irregular) else [],
    )
