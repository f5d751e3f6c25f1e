"""The posterior over graphs."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from copula_lib.extended_rank.edges import most_probable
from copula_lib.extended_rank.posterior import RankPosterior
from copula_lib.numerics.arrays import Floats


class SparsePosterior(RankPosterior):
    """A `RankPosterior` from `rank_likelihood(table, sparse=True)`, with each edge's probability.

    Its `graph` takes the most probable edges, for as long as their mean chance of being false stays
    within the `false_discovery_rate`. Each edge carries its `probability`.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), sparse=True, seed=1)
    >>> posterior.graph().edges["INC", "DEG"]["probability"]
    1.0
    """

    summaries: ClassVar = ("edges", *RankPosterior.summaries)

    @cached_property
    def _probabilities(self) -> Floats:
        blocks = self._partial[0].in_blocks()
        return np.concatenate([(draws != 0).mean(axis=(1, 2)) for draws in blocks])

    def edges(self, level: float = 0.95) -> pd.DataFrame:
        """Each pair's posterior probability of an edge, beside its partial correlation.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame
            `row`, `col`, `probability`, and the `mean`, `lower` and `upper` of the partial
            correlation, which is zero in the draws that lack the edge.

        Examples
        --------
        >>> import copula_lib as cl
        >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), sparse=True, seed=1)
        >>> posterior.edges().loc[1, ["row", "col", "probability"]].tolist()
        ['INC', 'CHILD', np.float64(1.0)]
        """
        table = self.partial_correlation(level).assign(probability=self._probabilities)
        return table[["row", "col", "probability", "mean", "lower", "upper"]]

    def _discoveries(self, rate: float) -> Any:
        return most_probable(self._probabilities, rate)

    def _edge_facts(self, pair: int) -> dict[str, float]:
        return {"probability": float(self._probabilities[pair])}
