"""The posterior of the factor model: loadings, scores, and how many factors the data support."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.linalg import eigvalsh

from copula_lib.extended_rank.alignment import reference_loadings, rotations
from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.correlations import LoadingDraws
from copula_lib.extended_rank.posterior import RankPosterior
from copula_lib.extended_rank.runner import running
from copula_lib.extended_rank.summaries import summarise
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_choice

# Scores average their conditional means over this many states, each some scans after the last.
# Their Monte Carlo error is then under a tenth of their posterior sd.
_SCORE_STATES, _SCORE_SPACING = 200, 2
_BEYOND = 10  # the scree shows this many components past the fitted ones
_TRACY_WIDOM_99 = 2.02  # the 99% point of the law of noise's largest eigenvalue


def _eigenvalues(chains: Sequence[Chain], count: int, loadings: Floats, kept: int) -> Floats:
    """The largest of the latents' second moments, averaged over the chains.

    Each latent is scaled so that what the first `kept` principal factors leave has variance 1.
    """
    axes, sizes, _ = np.linalg.svd(loadings, full_matrices=False)
    left, found = 1 - axes[:, :kept] ** 2 @ sizes[:kept] ** 2, []
    for chain in chains:
        scaled = chain.residuals / (chain.residuals.std(axis=1) * np.sqrt(left))[:, None]
        p, n = scaled.shape
        wide = scaled if p <= n else scaled.T
        found.append(
            eigvalsh(wide @ wide.T / n, subset_by_index=(len(wide) - count, len(wide) - 1))
        )
    return np.mean(found, axis=0)[::-1]


def _noise_ceiling(n: int, p: int, count: int) -> Floats:
    """What the next eigenvalue of pure noise passes once in a hundred (Johnstone 2001)."""
    rows, cols = np.sqrt(np.subtract.outer([n, p], np.arange(count)) - 0.5)
    spread = (rows + cols) * (1 / rows + 1 / cols) ** (1 / 3)
    return ((rows + cols) ** 2 + _TRACY_WIDOM_99 * spread) / n


class FactorPosterior(RankPosterior):
    """A `RankPosterior` from `rank_likelihood(table, factors=k)`, with the factors themselves.

    The model fixes the factors only up to a rotation. Each draw is therefore rotated to match the
    varimax rotation of the mean loadings, whose factors are in order of size.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), factors=2, seed=1)
    >>> posterior.loading_matrix.shape, posterior.scores().shape
    ((7, 2), (1002, 2))
    """

    draws: LoadingDraws
    summaries: ClassVar = ("loadings", "uniquenesses", "scores", "scree", *RankPosterior.summaries)

    @property
    def factor_names(self) -> list[str]:
        """F1, F2 and so on, in order of size."""
        return [f"F{k + 1}" for k in range(self.model.factors)]

    @cached_property
    def _reference(self) -> Floats:
        return reference_loadings(self.draws)

    @property
    def loading_matrix(self) -> pd.DataFrame:
        """The loadings' posterior means, with a row for each column of the table."""
        return pd.DataFrame(self._reference, self.data.columns, self.factor_names)

    def _table(self) -> pd.DataFrame:
        return self.loading_matrix.round(3)

    def loadings(self, level: float = 0.95) -> pd.DataFrame:
        """Each column's latent correlation with each factor.

        Parameters
        ----------
        level : float
            The probability of the intervals.

        Returns
        -------
        DataFrame
            `column` and `factor`, and then the columns of `summary`.

        Examples
        --------
        >>> import copula_lib as cl
        >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), factors=1, seed=1)
        >>> bool(posterior.loadings().set_index("column").loc["AGE", "lower"] > 0.4)
        True
        """
        k, shape = self.model.factors, self.draws.shape[1:]
        turns = np.concatenate(
            [rotations(each, self._reference) for each in self.draws.each_draw()]
        )
        turns = turns.reshape(*shape, k, k)
        columns, factors = np.divmod(np.arange(self.draws.p * k), k)

        def aligned(rows: slice) -> Floats:
            loadings = self.draws.loadings(columns[rows])
            return np.einsum("qkcd,cdkq->qcd", loadings, turns[..., factors[rows]])

        labels = {
            "column": self.data.columns[columns],
            "factor": np.take(self.factor_names, factors),
        }
        return summarise(pd.DataFrame(labels), aligned, (k, *shape), level)

    def uniquenesses(self, level: float = 0.95) -> pd.DataFrame:
        """The share of each column's latent variance that the factors leave unexplained.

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
        >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), factors=1, seed=1)
        >>> bool(posterior.uniquenesses()["mean"].between(0, 1).all())
        True
        """
        labels = pd.DataFrame({"column": self.data.columns})
        return summarise(labels, self.draws.uniquenesses, self.draws.shape[1:], level)

    @cached_property
    def _scores(self) -> dict[str, Floats]:
        """From copies of the chains, run on; stored scores would take n x k numbers a draw."""
        rng = np.random.default_rng(self.chains[0].latents.stream)
        chains, k = [chain.copy(rng) for chain in self.chains], self.model.factors
        rounds = -(-_SCORE_STATES // len(chains))
        means, squares = np.zeros((2, len(self.data), k))
        with running(chains) as runner:
            for _ in range(rounds):
                drawn = LoadingDraws(runner.draw(1, _SCORE_SPACING, "Scoring"), self.draws.p)
                turns = rotations(drawn.by_draw(np.arange(len(chains))), self._reference)
                for chain, turn in zip(chains, turns, strict=True):
                    loadings = turn.T @ chain.parameters.loadings
                    variance = np.linalg.inv(np.eye(k) + loadings @ loadings.T)
                    mean = (variance @ loadings @ chain.residuals).T
                    means += mean / (rounds * len(chains))
                    squares += (mean**2 + variance.diagonal()) / (rounds * len(chains))
        return {"mean": means, "sd": np.sqrt(squares - means**2)}

    def scores(self, statistic: str = "mean") -> pd.DataFrame:
        """Each row's place on each factor. Every row has scores, whatever its gaps.

        Parameters
        ----------
        statistic : {"mean", "sd"}
            Of the score's posterior. A factor has variance 1, and the means vary less.

        Returns
        -------
        DataFrame
            With the table's index, and a column for each factor.

        Examples
        --------
        >>> import copula_lib as cl
        >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), factors=1, seed=1)
        >>> round(float((posterior.scores() ** 2 + posterior.scores("sd") ** 2)["F1"].mean()), 1)
        1.0
        """
        check_choice("statistic", statistic, ("mean", "sd"))
        return pd.DataFrame(self._scores[statistic], self.data.index, self.factor_names)

    @cached_property
    def _scree(self) -> pd.DataFrame:
        n, p = self.data.shape
        count = min(self.model.factors + _BEYOND, n, p)
        fitted, noise = self.model.factors, _noise_ceiling(n, p, count)
        values = _eigenvalues(self.chains, count, self._reference, fitted)
        # A spare factor can take over one column's own variance, which then passes for structure.
        # So the last factors are judged against a model without them.
        for last in reversed(np.flatnonzero(values[:fitted] > noise[:fitted])):
            values[last] = _eigenvalues(self.chains, count, self._reference, last)[last]
            if values[last] > noise[last]:
                break
        supported = np.logical_and.accumulate(values > noise)
        return pd.DataFrame(
            {
                "factor": range(1, count + 1),
                "eigenvalue": values,
                "noise": noise,
                "supported": supported,
            }
        )

    def scree(self) -> pd.DataFrame:
        """Help in choosing the number of factors: the latents' eigenvalues, beside those of noise.

        Each latent is scaled so that what the factors leave has variance 1, and is white noise if
        there are enough of them. The count can fall short with too few, and overshoot by one with
        too many, so fit again with it.

        Returns
        -------
        DataFrame
            `factor`, its `eigenvalue`, the 99% point of that for `noise`, and `supported`.

        Examples
        --------
        >>> import copula_lib as cl
        >>> table = cl.sample("normal", 300, rho=0.5, margins=["ordinal"] * 8, seed=1)
        >>> cl.rank_likelihood(table, factors=2, seed=1).scree()["supported"].tolist()[:3]
        [True, False, False]
        """
        return self._scree.copy()

    @property
    def suggested_factors(self) -> int:
        """The number that `scree` supports."""
        return int(self._scree["supported"].sum())

    def table(self, name: str, level: float = 0.95) -> pd.DataFrame:
        if name == "scores":
            both = np.hstack([self._scores["mean"], self._scores["sd"]])
            names = [*self.factor_names, *(f"{each}_sd" for each in self.factor_names)]
            rows = self.data.index
            rows = pd.RangeIndex(1, len(both) + 1) if isinstance(rows, pd.RangeIndex) else rows
            return pd.DataFrame(both, rows.to_flat_index().rename("row"), names).reset_index()
        if name == "scree":
            return self.scree()
        return super().table(name, level)

    def advice(self) -> list[str]:
        count, fitted = self.suggested_factors, self.model.factors
        advice = f"The data support {count} factor{'s' * (count != 1)}" + (
            f", and {fitted} leave{'s' * (fitted == 1)} some of the correlations wrong."
            if count > fitted
            else "; any more shrink away."
        )
        return [advice] * (count != fitted)
