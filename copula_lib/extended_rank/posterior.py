"""The posterior of a rank-likelihood fit, and what users ask of it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.imputation import impute
from copula_lib.extended_rank.predictive import Predictive
from copula_lib.extended_rank.predictive_check import predictive_check
from copula_lib.extended_rank.summaries import blocks, summarise, to_matrices
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_choice, tail_probabilities
from copula_lib.ranks.columns import Column
from copula_lib.ranks.levels import sort_levels
from copula_lib.ranks.table import describe_columns, position_of

if TYPE_CHECKING:
    import networkx as nx

SUMMARIES = ("correlation", "regression", "partial_correlation")


@dataclass(frozen=True, repr=False, eq=False)
class RankPosterior:
    """Made by `rank_likelihood`."""

    data: pd.DataFrame
    coded: Sequence[Column]
    pairs: Floats  # (pair, chain, draw), pairs in the order of numpy.triu_indices
    thin: int  # scans between stored draws
    chains: Sequence[Chain]  # their last states, from which imputation carries on
    converged: bool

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

    def __repr__(self) -> str:
        _, chains, draws = self.pairs.shape
        state = "converged" if self.converged else "NOT converged"
        head = f"Rank likelihood: {len(self.data)} rows, {chains} chains of {draws} draws, {state}"
        codings = [f"{each.name}: {each.coding}" for each in self.coded if each.labels]
        return "\n".join([head, str(self.matrix.round(3)), *codings])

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

    def graph(self, level: float = 0.95) -> nx.Graph:
        """Joins the columns whose partial correlation's interval leaves out zero.

        An edge has `sign` (1 or -1), `partial_correlation`, its `lower` and `upper` ends, and its
        size as `weight`.
        """
        import networkx as nx

        graph, tails = nx.Graph(level=level), tail_probabilities(level)
        graph.add_nodes_from(self.names)
        for (row, col), draws in zip(
            self._pair_labels().to_numpy(object), self._partial[0], strict=True
        ):
            lower, upper = np.quantile(draws, tails).tolist()
            if lower > 0 or upper < 0:
                mean, sign = float(draws.mean()), 1 if lower > 0 else -1
                graph.add_edge(
                    row,
                    col,
                    sign=sign,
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
