"""The posterior of a rank-likelihood fit, and what users ask of it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.edges import discoveries
from copula_lib.extended_rank.imputation import impute
from copula_lib.extended_rank.predictive import Predictive
from copula_lib.extended_rank.predictive_check import predictive_check
from copula_lib.extended_rank.summaries import summarise, to_matrices
from copula_lib.numerics.arrays import Floats, Seed, blocks
from copula_lib.numerics.checks import check_choice, tail_probabilities
from copula_lib.numerics.diagnostics import mean_size
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import codings
from copula_lib.ranks.levels import sort_levels
from copula_lib.ranks.table import describe_columns, position_of
from copula_lib.result import Quantity, Result, Status, pair_estimand

if TYPE_CHECKING:
    import networkx as nx

SUMMARIES = ("correlation", "regression", "partial_correlation")
_FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class RankPosterior(Result):
    """The posterior of a Gaussian copula's correlations, from `rank_likelihood`.

    Every row is used, whatever its gaps. `tidy` gives the correlations.

    Attributes
    ----------
    data : DataFrame
        The table that was fitted.
    converged : bool
        Whether every correlation reached the R-hat and the effective sizes that were asked for.
    codings : mapping
        For each column of labels, the order in which they were taken.
    """

    data: pd.DataFrame
    coded: Sequence[Column]
    pairs: Floats  # (pair, chain, draw), pairs in the order of numpy.triu_indices
    thin: int  # scans between stored draws
    chains: Sequence[Chain]  # their last states, from which imputation carries on
    converged: bool
    dropped: int = 0

    @property
    def names(self) -> list[Hashable]:
        return self.data.columns.tolist()

    @cached_property
    def correlation(self) -> Floats:
        """The draws, as an array (chain, draw, p, p)."""
        return to_matrices(self.pairs, len(self.names))

    @property
    def matrix(self) -> pd.DataFrame:
        """The posterior mean of the correlation matrix."""
        mean = to_matrices(self.pairs.mean(axis=(1, 2)), len(self.names))
        return pd.DataFrame(mean, index=self.data.columns, columns=self.data.columns)

    @property
    def columns(self) -> pd.DataFrame:
        """How each column was read: its levels, its gaps and the order of its labels."""
        return describe_columns(self.coded, [sort_levels(column.values) for column in self.coded])

    @property
    def codings(self) -> Mapping[Hashable, str]:  # type: ignore[override]
        return codings(self.coded)

    def effective_size(self) -> float:
        """The smallest over the correlations, for the mean."""
        return float(min(mean_size(self.pairs[block]).min() for block in blocks(*self.pairs.shape)))

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        status: Status = "ok" if self.converged else "unconverged"
        tails = tail_probabilities(level)
        rows = []
        for names, draws in zip(combinations(self.names, 2), self.pairs, strict=True):
            lower, upper = np.quantile(draws, tails).tolist()
            mean, sd = float(draws.mean()), float(draws.std(ddof=1))
            rows.append(Quantity(pair_estimand(*names), mean, sd, lower, upper, status))
        return rows

    def _headline(self) -> str:
        _, chains, draws = self.pairs.shape
        state = "converged" if self.converged else "NOT converged"
        return (
            f"Rank likelihood: {len(self.data):,} rows, {chains} chains of {draws:,} draws, {state}"
        )

    def _table(self) -> pd.DataFrame:
        return self.matrix.round(3)

    def _pair_labels(self) -> pd.DataFrame:
        rows, cols = np.triu_indices(len(self.names), 1)
        return pd.DataFrame({"row": self.data.columns[rows], "col": self.data.columns[cols]})

    @cached_property
    def _partial(self) -> tuple[Floats, Floats]:
        """Partial correlations (pair, chain, draw), and 1 / residual sd (column, chain, draw)."""
        p, shape = len(self.names), self.pairs.shape[1:]
        rows, cols = np.triu_indices(p, 1)
        partial, roots = np.empty(self.pairs.shape), np.empty((p, *shape))
        for block in blocks(shape[1], shape[0], p, p):
            inverse = np.linalg.inv(to_matrices(self.pairs[:, :, block], p)).transpose(2, 3, 0, 1)
            roots[:, :, block] = root = np.sqrt(inverse[range(p), range(p)])
            partial[:, :, block] = -inverse[rows, cols] / (root[rows] * root[cols])
        return partial, roots

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each correlation's mean, sd, interval, R-hat, effective sizes and Monte Carlo error."""
        return summarise(self._pair_labels(), self.pairs.__getitem__, self.pairs.shape[1:], level)

    def partial_correlation(self, level: float = 0.95) -> pd.DataFrame:
        """The same for the correlation of each pair's latents given all the others."""
        partial = self._partial[0]
        return summarise(self._pair_labels(), partial.__getitem__, partial.shape[1:], level)

    def regression(self, response: Hashable | None = None, level: float = 0.95) -> pd.DataFrame:
        """The same for the coefficients of each latent (or only `response`) on all the others."""
        p, (partial, roots) = len(self.names), self._partial
        chosen = range(p) if response is None else [position_of(response, self.data)]
        left, right = np.array([(j, k) for j in chosen for k in range(p) if k != j]).T
        pair = to_matrices(np.arange(len(partial), dtype=float), p)[left, right].astype(int)
        return summarise(
            pd.DataFrame(
                {"response": self.data.columns[left], "predictor": self.data.columns[right]}
            ),
            lambda rows: partial[pair[rows]] * roots[right[rows]] / roots[left[rows]],
            partial.shape[1:],
            level,
        )

    def table(self, name: str, level: float = 0.95) -> pd.DataFrame:
        """One of the `SUMMARIES`, by name."""
        check_choice("name", name, SUMMARIES)
        return getattr(self, "summary" if name == "correlation" else name)(level=level)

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
            `lower` and `upper` ends of its interval, at `level` or else at 0.95.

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
        partial, tails = self._partial[0], tail_probabilities(0.95 if level is None else level)
        ends = np.array([np.quantile(draws, tails) for draws in partial])
        if level is None:
            rate = _FALSE_DISCOVERY_RATE if false_discovery_rate is None else false_discovery_rate
            graph, joined = nx.Graph(false_discovery_rate=rate), discoveries(partial, rate)
        else:
            graph, joined = nx.Graph(level=level), (ends[:, 0] > 0) | (ends[:, 1] < 0)
        graph.add_nodes_from(self.names)
        names = list(combinations(self.names, 2))
        for k in np.flatnonzero(joined):
            mean, (lower, upper) = float(partial[k].mean()), ends[k].tolist()
            graph.add_edge(
                *names[k],
                sign=1 if mean > 0 else -1,
                partial_correlation=mean,
                weight=abs(mean),
                lower=lower,
                upper=upper,
            )
        return graph

    @cached_property
    def _predictive(self) -> Predictive:
        return Predictive.of(self.data, self.coded, self.pairs, self.chains)

    def predict(
        self, n: int = 1000, given: Mapping[Any, Any] | None = None, seed: Seed = None
    ) -> pd.DataFrame:
        """`n` new rows on the data's own scale.

        `given` maps columns to a value, or to a range (lowest, highest) with None for an open end.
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
        """The "shares" of a column's levels, or its "mean", in each group of the `given` columns.

        Each observed figure stands beside its mean and interval in replicated tables.
        """
        names = [column, *(given if isinstance(given, list | tuple) else [given])]
        return predictive_check(
            self._predictive, names, statistic, level, np.random.default_rng(seed)
        )

    def impute(self, m: int = 5, seed: Seed = None) -> list[pd.DataFrame]:
        """`m` completed tables. A gap takes a value observed in its column; all else is kept."""
        return impute(self.data, self.pairs, self.thin, self.chains, m, np.random.default_rng(seed))

    def to_arviz(self) -> Any:
        """A DataTree with `correlation` over (chain, draw, pair); needs the `arviz` extra."""
        from arviz_base import from_dict

        pairs = [f"{row}, {col}" for row, col in self._pair_labels().to_numpy(object)]
        posterior = {"correlation": np.moveaxis(self.pairs, 0, -1)}
        return from_dict(
            {"posterior": posterior}, coords={"pair": pairs}, dims={"correlation": ["pair"]}
        )
