"""Fits the rank likelihood to a table, running until the chains agree."""

import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from copula_lib.extended_rank.chain import Prior
from copula_lib.extended_rank.driver import THIN_PAST_DRAWS, Goal, run_chains
from copula_lib.extended_rank.posterior import RankPosterior
from copula_lib.numerics.arrays import Seed
from copula_lib.numerics.checks import ConvergenceWarning, check_count
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order
from copula_lib.ranks.levels import same_order, sort_levels
from copula_lib.ranks.table import as_table

MAX_COLUMNS = 200
MAX_CHAINS = 64
MAX_STORED = 100_000_000  # correlations kept: chains x draws x pairs
MAX_LATENTS = 400_000_000  # chains x rows x columns
_DUPLICATE_ROWS = 30  # in fewer rows, two columns can share their order by chance


def _refuse_duplicates(columns: Sequence[Column]) -> None:
    """Their correlation runs to 1, where the matrix is singular and no chain mixes."""
    long = [column for column in columns if len(column.values) - column.gaps >= _DUPLICATE_ROWS]
    for first, second in combinations(long, 2):
        if first.gaps == second.gaps and same_order(first.values, second.values):
            raise ValueError(
                f"columns {first.name!r} and {second.name!r} are duplicates: they put the rows in "
                "the same or the opposite order; leave one out"
            )


def rank_likelihood(
    table: Any,
    *,
    seed: Seed = None,
    chains: int = 4,
    draws: int | None = None,
    prior_df: float | None = None,
    prior_scale: Any = None,
    order: Order | None = None,
    rhat: float = 1.01,
    ess: float = 400,
    max_scans: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> RankPosterior:
    """The posterior of a Gaussian copula's correlations, from the columns' orderings alone.

    Parameters
    ----------
    table : DataFrame, 2-D array or mapping of columns
        Up to 200 ordered columns of any kind, with ties and gaps.
    seed : int or Generator, optional
    chains : int
    draws : int, optional
        For each chain. By default the chains run until they converge.
    prior_df, prior_scale : float and (p, p) array, optional
        Hoff's n0 and S0 in V ~ inverse-Wishart(n0, n0 S0); p + 2 and I by default.
    order : mapping or list, optional
        Maps columns to their levels, lowest first. One list serves each column that it fits.
    rhat, ess : float
        Converged means that every correlation has an R-hat below `rhat`, and bulk and tail
        effective sizes of at least `ess`.
    max_scans : int, optional
        Where each chain gives up; by default after about a minute's work.
    threads : int, optional
        By default, numba's number. It changes no result.
    progress : bool, optional
        Whether to show a bar; by default, if standard error is a terminal.

    Returns
    -------
    RankPosterior

    Warns
    -----
    ConvergenceWarning
        If the draws fall short of `rhat` and `ess`; `converged` is then False.

    References
    ----------
    Hoff (2007), Extending the rank likelihood for semiparametric copula estimation, Annals of
    Applied Statistics 1.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = rank_likelihood(cl.dataset("gss1994"), seed=1)
    >>> round(float(posterior.matrix.loc["INC", "DEG"]), 1)
    0.5
    """
    check_count("chains", chains, most=MAX_CHAINS)
    for name, value, least in (
        ("draws", draws, 8),
        ("max_scans", max_scans, 8),
        ("threads", threads, 1),
    ):
        if value is not None:
            check_count(name, value, least)
    if draws and max_scans:
        raise ValueError("give either draws, a fixed length, or max_scans, a cap; not both")
    frame, columns = as_table(table, order)
    n, p = frame.shape
    check_count("the number of columns", p, most=MAX_COLUMNS)
    check_count("chains x rows x columns", chains * n * p, most=MAX_LATENTS)
    stored = chains * (draws or THIN_PAST_DRAWS) * p * (p - 1) // 2
    check_count("chains x draws x pairs of columns", stored, most=MAX_STORED)
    prior = Prior.of(p, prior_df, prior_scale)
    levels = [sort_levels(column.values) for column in columns]
    _refuse_duplicates(columns)

    goal, rng = Goal(ess, rhat, draws, max_scans), np.random.default_rng(seed)
    pairs, thin, states, shortfall = run_chains(levels, prior, goal, chains, rng, threads, progress)
    if shortfall:
        warnings.warn(
            f"the chains have not converged ({shortfall}; wanted below {rhat} and at least {ess}); "
            f"raise {'draws' if draws else 'max_scans'}",
            ConvergenceWarning,
            stacklevel=2,
        )
    return RankPosterior(frame, columns, pairs, thin, states, shortfall is None)
