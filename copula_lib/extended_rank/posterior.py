"""The posterior of a rank-likelihood fit, and what users ask of it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from copula_lib.extended_rank.adjusted_predictive import AdjustedPredictive
from copula_lib.extended_rank.adjustment import Adjustment
from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.correlations import Correlations, pair_number, to_matrices
from copula_lib.extended_rank.edges import check_rate, discoveries
from copula_lib.extended_rank.imputation import impute
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.predictive import Predictive
from copula_lib.extended_rank.predictive_check import predictive_check
from copula_lib.extended_rank.summaries import summarise
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_choice, check_count, tail_probabilities
from copula_lib.numerics.diagnostics import mean_size
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import codings
from copula_lib.ranks.levels import sort_levels
from copula_lib.ranks.table import column_names, describe_columns, position_of
from copula_lib.result import Quantity, Result, Status, pair_estimand

if TYPE_CHECKING:
    import networkx as nx

MAX_STORED = 100_000_000  # numbers held at once: chains x draws x pairs
MAX_SUMMARISED = 250_000  # rows of a summary; their diagnostics take a few minutes
_FALSE_DISCOVERY_RATE = 0.05


def check_summary(rows: int) -> None:
    if rows > MAX_SUMMARISED:
        raise ValueError(
            f"a summary is limited to {MAX_SUMMARISED:,} rows, and this has {rows:,}; "
            "read the loadings, the matrix or one column's regression"
        )


@dataclass(frozen=True, repr=False, eq=False)
class RankPosterior(Result):
    """The posterior of a Gaussian copula's correlations, from `rank_likelihood`.

    Every row is used, whatever its gaps. `tidy` gives the correlations.

    Attributes
    ----------
    data : DataFrame
        The columns that were correlated; not the covariates or the clusters.
    converged : bool
        Whether every correlation reached the R-hat and the effective sizes that were asked for.
    codings : mapping
        For each column of labels, the order in which they were taken.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), seed=1)
    >>> posterior.converged, posterior.matrix.shape
    (True, (7, 7))
    """

    data: pd.DataFrame
    coded: Sequence[Column]
    adjustment: Adjustment
    draws: Correlations
    effect_draws: Floats  # (number, chain, draw): coefficients, then intraclass correlations
    thin: int  # scans between stored draws
    chains: Sequence[Chain]  # their last states, from which imputation carries on
    converged: bool
    dropped: int = 0

    summaries: ClassVar[tuple[str, ...]] = ("correlation", "regression", "partial_correlation")

    @property
    def model(self) -> Model:
        """The model for the latents; its `label` says which."""
        return self.chains[0].model

    @property
    def pairs(self) -> Floats:
        """The draws, as an array (pair, chain, draw), in the order of `numpy.triu_indices`."""
        check_count(
            "chains x draws x pairs of columns", math.prod(self.draws.shape), most=MAX_STORED
        )
        return self.draws.pairs(slice(None))

    @property
    def names(self) -> list[Hashable]:
        """Of the columns that were correlated."""
        return self.data.columns.tolist()

    @cached_property
    def correlation(self) -> Floats:
        """The draws, as an array (chain, draw, p, p)."""
        return to_matrices(self.pairs, len(self.names))

    @property
    def matrix(self) -> pd.DataFrame:
        """The posterior mean of the correlation matrix."""
        return pd.DataFrame(self.draws.mean(), index=self.data.columns, columns=self.data.columns)

    @property
    def columns(self) -> pd.DataFrame:
        """How each column was read: its levels, its gaps and the order of its labels."""
        return describe_columns(self.coded, [sort_levels(column.values) for column in self.coded])

    @property
    def codings(self) -> Mapping[Hashable, str]:  # type: ignore[override]
        return codings(self.coded)

    def effective_size(self) -> float:
        return self.draws.effective_size()

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        status: Status = "ok" if self.converged else "unconverged"
        tails = tail_probabilities(level)
        numbers = [
            np.vstack(
                [draws.mean((1, 2)), draws.std((1, 2), ddof=1), np.quantile(draws, tails, (1, 2))]
            )
            for draws in self.draws.in_blocks()
        ]
        named = zip(combinations(self.names, 2), np.hstack(numbers).T.tolist(), strict=True)
        return [Quantity._make([pair_estimand(*names), *own, status]) for names, own in named]

    def _headline(self) -> str:
        _, chains, draws = self.draws.shape
        state = "converged" if self.converged else "NOT converged"
        return (
            f"Rank likelihood, {self.model.label}: {len(self.data):,} rows, "
            f"{chains} chains of {draws:,} draws, {state}"
        )

    def advice(self) -> list[str]:
        """Sentences on whether the model suits the data."""
        return []

    def notes(self) -> list[str]:
        return [*self.adjustment.notes(), *self.advice(), *super().notes()]

    def _table(self) -> pd.DataFrame:
        return self.matrix.round(3)

    def _pair_labels(self) -> pd.DataFrame:
        check_summary(self.draws.shape[0])
        rows, cols = self.draws.ends
        return pd.DataFrame({"row": self.data.columns[rows], "col": self.data.columns[cols]})

    @cached_property
    def _partial(self) -> tuple[Correlations, Floats]:
        return self.draws.partial()

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each correlation's posterior, with the diagnostics of its draws.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame
            `row` and `col`; `mean`, `sd`, `lower` and `upper`; `rhat`; the effective sizes `ess`
            and `ess_tail`; and `mcse`, the mean's Monte Carlo error.

        Examples
        --------
        >>> import copula_lib as cl
        >>> bool(cl.rank_likelihood(cl.dataset("gss1994"), seed=1).summary()["rhat"].max() < 1.01)
        True
        """
        return summarise(self._pair_labels(), self.draws.pairs, self.draws.shape[1:], level)

    def partial_correlation(self, level: float = 0.95, *, given: Any = None) -> pd.DataFrame:
        """The correlation of each pair's latents, given other columns.

        Parameters
        ----------
        level : float
            The probability of the intervals.
        given : column name or list, optional
            Adjust for these columns alone, in the pairs of the rest. By default each pair is
            adjusted for all other columns. Covariates are always adjusted for.

        Returns
        -------
        DataFrame
            As from `summary`.

        Examples
        --------
        >>> import copula_lib as cl
        >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), seed=1)
        >>> len(posterior.partial_correlation()), len(posterior.partial_correlation(given="AGE"))
        (21, 15)
        """
        labels, shape = self._pair_labels(), self.draws.shape[1:]
        if given is None:
            return summarise(labels, self._partial[0].pairs, shape, level)
        names = column_names("given", given, self.adjustment.table)
        held = [j for j, name in enumerate(self.names) if name in names]
        kept = np.flatnonzero(~np.isin(self.draws.ends, held).any(axis=0))
        if not len(kept):
            raise ValueError("given must leave at least two columns")
        adjusted = self.draws.given(held)
        labels = labels.iloc[kept].reset_index(drop=True)
        return summarise(labels, lambda rows: adjusted(kept[rows]), (len(held) + 1, *shape), level)

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each covariate's effect on each column's latent, in sds of what is left unexplained.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame
            `column`, `covariate` and `level`, and then the columns of `summary`. A number's effect
            is for one unit, a date's for one day, and a level's against the first level.

        Examples
        --------
        >>> import copula_lib as cl
        >>> table = cl.dataset("blood_pressure")[["bmi", "systolic", "age"]]
        >>> effects = cl.rank_likelihood(table, covariates=["age"], seed=1).effects()
        >>> effects.set_index("column")["lower"].gt(0).to_dict()
        {'bmi': True, 'systolic': True}
        """
        if not self.adjustment.covariates:
            raise ValueError("there are no effects, since the fit had no covariates")
        (labels, contrasts), p = self.adjustment.contrasts(), len(self.names)
        q, shape = len(contrasts), self.draws.shape[1:]
        check_summary(p * q)
        columns, terms = np.divmod(np.arange(p * q), q)
        labels = labels.iloc[terms].reset_index(drop=True)
        labels.insert(0, "column", self.data.columns[columns])
        coefficients = self.effect_draws[: p * q].reshape(p, q, *shape)

        def draws_of(rows: slice) -> Floats:
            return np.einsum("rq,rqcd->rcd", contrasts[terms[rows]], coefficients[columns[rows]])

        return summarise(labels, draws_of, (q, *shape), level)

    def intraclass_correlation(self, level: float = 0.95) -> pd.DataFrame:
        """The share of each latent's variance, given the covariates, that lies between clusters.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame
            `column`, and then the columns of `summary`.

        Examples
        --------
        >>> import copula_lib as cl
        >>> rng = np.random.default_rng(1)
        >>> school = np.arange(1000) // 10
        >>> x, y = rng.normal(size=(2, 100))[:, school] + rng.normal(size=(2, 1000))
        >>> table = {"x": x, "y": y > 0, "school": school}
        >>> posterior = cl.rank_likelihood(table, clusters="school", seed=1)
        >>> posterior.intraclass_correlation()["mean"].between(0.3, 0.7).tolist()
        [True, True]
        """
        if not self.adjustment.clusters:
            raise ValueError("there are no intraclass correlations, since the fit had no clusters")
        draws, labels = self.effect_draws[-len(self.names) :], {"column": self.data.columns}
        return summarise(
            pd.DataFrame(labels), lambda rows: draws[rows].astype(float), draws.shape[1:], level
        )

    def regression(self, response: Hashable | None = None, level: float = 0.95) -> pd.DataFrame:
        """The coefficients of each column's latent on all the others.

        Parameters
        ----------
        response : column name, optional
            Only this column's.
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame
            `response` and `predictor`, and then the columns of `summary`.

        Examples
        --------
        >>> import copula_lib as cl
        >>> table = cl.rank_likelihood(cl.dataset("gss1994"), seed=1).regression("INC")
        >>> table.set_index("predictor")["mean"].idxmax()
        'DEG'
        """
        p = len(self.names)
        chosen = range(p) if response is None else [position_of(response, self.data)]
        check_summary(len(chosen) * (p - 1))
        left, right = np.array([(j, k) for j in chosen for k in range(p) if k != j]).T
        pair, (partial, roots) = pair_number(left, right, p), self._partial
        return summarise(
            pd.DataFrame(
                {"response": self.data.columns[left], "predictor": self.data.columns[right]}
            ),
            lambda rows: partial.pairs(pair[rows]) * roots[right[rows]] / roots[left[rows]],
            partial.shape[1:],
            level,
        )

    def table(self, name: str, level: float = 0.95) -> pd.DataFrame:
        """A summary by its name, as the command line asks for it.

        Parameters
        ----------
        name : str
            One of `summaries`, "effects" or "intraclass_correlation".
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import copula_lib as cl
        >>> len(cl.rank_likelihood(cl.dataset("gss1994"), seed=1).table("correlation"))
        21
        """
        check_choice("name", name, (*self.summaries, "effects", "intraclass_correlation"))
        return getattr(self, "summary" if name == "correlation" else name)(level=level)

    def _discoveries(self, rate: float) -> Any:
        """Whether each pair is an edge, at this false-discovery rate."""
        return discoveries(self._partial[0], rate)

    def _edge_facts(self, pair: int) -> dict[str, float]:
        """What else the model knows of an edge."""
        return {}

    def graph(
        self, level: float | None = None, *, false_discovery_rate: float | None = None
    ) -> nx.Graph:
        """The conditional dependence graph: pairs whose partial correlation is not zero.

        Parameters
        ----------
        level : float, optional
            Use Hoff's rule: join each pair whose interval at this level leaves out zero. With
            many columns, that joins some pairs by chance.
        false_discovery_rate : float, optional
            Otherwise, the expected share of false edges among those found; 0.05 by default.

        Returns
        -------
        networkx.Graph
            An edge has `sign` (1 or -1), `partial_correlation`, its size as `weight`, and the
            `lower` and `upper` ends of its interval, at `level` or else at 0.95. After
            `sparse=True` it has its posterior `probability` too.

        Examples
        --------
        >>> import copula_lib as cl
        >>> graph = cl.rank_likelihood(cl.dataset("gss1994"), seed=1).graph()
        >>> graph.edges["INC", "DEG"]["sign"]
        1
        """
        import networkx as nx

        if level is not None and false_discovery_rate is not None:
            raise ValueError("give either level or false_discovery_rate, not both")
        check_summary(self.draws.shape[0])
        partial, tails = self._partial[0], tail_probabilities(0.95 if level is None else level)
        ends = np.hstack([np.quantile(draws, tails, (1, 2)) for draws in partial.in_blocks()]).T
        if level is None:
            rate = _FALSE_DISCOVERY_RATE if false_discovery_rate is None else false_discovery_rate
            check_rate(rate)
            graph, joined = nx.Graph(false_discovery_rate=rate), self._discoveries(rate)
        else:
            graph, joined = nx.Graph(level=level), (ends[:, 0] > 0) | (ends[:, 1] < 0)
        graph.add_nodes_from(self.names)
        names = list(combinations(self.names, 2))
        for k in np.flatnonzero(joined).tolist():
            mean, (lower, upper) = float(partial.pairs(slice(k, k + 1)).mean()), ends[k].tolist()
            graph.add_edge(
                *names[k],
                sign=1 if mean > 0 else -1,
                partial_correlation=mean,
                weight=abs(mean),
                lower=lower,
                upper=upper,
                **self._edge_facts(k),
            )
        return graph

    @cached_property
    def _predictive(self) -> Predictive:
        adjustment, state = self.adjustment, (self.draws, self.thin, self.chains)
        if not adjustment:
            return Predictive(self.data, self.coded, *state)
        coded = [*self.coded, *adjustment.covariates, *adjustment.clusters]
        data = adjustment.table[[column.name for column in coded]]
        return AdjustedPredictive(data, coded, *state, adjustment)

    def predict(
        self, n: int = 1000, given: Mapping[Any, Any] | None = None, seed: Seed = None
    ) -> pd.DataFrame:
        """New rows from the posterior predictive, on the data's own scale.

        Parameters
        ----------
        n : int
            The number of rows.
        given : mapping, optional
            From columns to a value, or to a range (lowest, highest) with None for an open end.
            An unordered covariate or the clusters take a label, or a list of them.
        seed : int or Generator, optional

        Returns
        -------
        DataFrame
            With the table's columns. Covariates and clusters that are not given come from the
            table's rows that are most like what is.

        Examples
        --------
        >>> import copula_lib as cl
        >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), seed=1)
        >>> bool(posterior.predict(100, {"AGE": (None, 30)}, seed=1)["AGE"].max() <= 30)
        True
        """
        return self._predictive.draw(
            n, {} if given is None else dict(given), np.random.default_rng(seed)
        )

    def predictive_check(
        self,
        column: Hashable,
        given: Any = (),
        statistic: str = "shares",
        level: float = 0.95,
        seed: Seed = None,
    ) -> pd.DataFrame:
        """Set a column's observed distribution beside that of tables drawn from the model.

        Parameters
        ----------
        column : column name
        given : column name or list, optional
            Up to four columns, covariates among them, whose values form groups of rows.
        statistic : {"shares", "mean"}
            The share of each of the column's levels, or its mean.
        level : float
            The probability of the intervals.
        seed : int or Generator, optional

        Returns
        -------
        DataFrame
            For each group and level: `n`, the `empirical` figure, and the `predicted` one with its
            `lower` and `upper` ends.

        Examples
        --------
        >>> import copula_lib as cl
        >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), seed=1)
        >>> posterior.predictive_check("INC", "DEG", "mean", seed=1).shape
        (5, 5)
        """
        names = [column, *(given if isinstance(given, list | tuple) else [given])]
        return predictive_check(
            self._predictive, names, statistic, level, np.random.default_rng(seed)
        )

    def impute(self, m: int = 5, seed: Seed = None) -> list[pd.DataFrame]:
        """Complete the table several times over, for multiple imputation.

        Parameters
        ----------
        m : int
            The number of completed tables.
        seed : int or Generator, optional

        Returns
        -------
        list of DataFrame
            A gap takes a value observed in its column. All else is kept, as are the covariates
            with their gaps. `pool` joins the results from these tables.

        Examples
        --------
        >>> import copula_lib as cl
        >>> tables = cl.rank_likelihood(cl.dataset("gss1994"), seed=1).impute(3, seed=1)
        >>> [int(each.isna().sum().sum()) for each in tables]
        [0, 0, 0]
        """
        table, rng = self.adjustment.table, np.random.default_rng(seed)
        size = mean_size(self.effect_draws).min(initial=self.effective_size())
        scans = self.thin * self.draws.stored[0].size
        return impute(table, self.names, scans / size, self.chains, m, rng)

    def to_arviz(self) -> Any:
        """Hand the draws to ArviZ. It needs the `arviz` extra.

        Returns
        -------
        xarray.DataTree
            Its posterior has `correlation`, over (chain, draw, pair).

        Examples
        --------
        >>> import copula_lib as cl
        >>> tree = cl.rank_likelihood(cl.dataset("gss1994"), seed=1, draws=1000).to_arviz()
        >>> tree.posterior["correlation"].shape
        (4, 1000, 21)
        """
        from arviz_base import from_dict

        pairs = [f"{row}, {col}" for row, col in self._pair_labels().to_numpy(object)]
        posterior = {"correlation": np.moveaxis(self.pairs, 0, -1)}
        return from_dict(
            {"posterior": posterior}, coords={"pair": pairs}, dims={"correlation": ["pair"]}
        )
