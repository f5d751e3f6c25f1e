"""Fits the rank likelihood to a table, running until the chains agree."""

import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from copula_lib.extended_rank.chain import Chain, Prior
from copula_lib.extended_rank.posterior import RankPosterior
from copula_lib.extended_rank.runner import Runner, running
from copula_lib.extended_rank.scan import Ordering
from copula_lib.extended_rank.summaries import blocks
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import ConvergenceWarning, check_count
from copula_lib.numerics.diagnostics import diagnose
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order
from copula_lib.ranks.levels import same_order, sort_levels
from copula_lib.ranks.table import as_table

MAX_COLUMNS = 200
MAX_CHAINS = 64
MAX_STORED = 100_000_000  # correlations kept: chains x draws x pairs
MAX_LATENTS = 400_000_000  # chains x rows x columns
_WARM_UP = 60
_FIRST_DRAWS = 300
_THIN_PAST_STORED, _THIN_PAST_DRAWS = 24_000_000, 1_200
_CAP_SECONDS = 60  # of estimated work for one chain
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


def _shortfall(draws: Floats, rhat: float, ess: float) -> str | None:
    """What keeps the draws from counting as converged, if anything does."""
    for block in blocks(*draws.shape):
        rhats, bulk, tail = diagnose(draws[block])
        worst, fewest = rhats.max(), min(bulk.min(), tail.min())
        if not (worst < rhat and fewest >= ess):
            return f"R-hat {worst:.3f}, effective size {fewest:.0f}"
    return None


def _until_converged(
    runner: Runner, rhat: float, ess: float, max_scans: int
) -> tuple[Floats, int, str | None]:
    """Lengthen the chains by half at a time; thin them rather than let memory grow."""
    scans = min(_FIRST_DRAWS, max_scans)
    draws, thin = runner.draw(scans), 1
    pairs, chains, _ = draws.shape
    room = max(_THIN_PAST_DRAWS, _THIN_PAST_STORED // (pairs * chains))
    while (shortfall := _shortfall(draws, rhat, ess)) and scans + thin < max_scans:
        draws = draws[:, :, draws.shape[2] // 20 :]  # a longer run deserves a longer warm-up
        if draws.shape[2] * 1.5 > room:
            draws, thin = draws[:, :, 1::2].copy(), 2 * thin
        more = max(1, min(draws.shape[2] // 2, (max_scans - scans) // thin))
        draws = np.concatenate([draws, runner.draw(more, thin, f"Sampling ({shortfall})")], axis=2)
        scans += more * thin
    return draws, thin, shortfall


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
    stored = chains * (draws or _THIN_PAST_DRAWS) * p * (p - 1) // 2
    check_count("chains x draws x pairs of columns", stored, most=MAX_STORED)
    prior = Prior.of(p, prior_df, prior_scale)
    levels = [sort_levels(column.values) for column in columns]
    _refuse_duplicates(columns)

    ordering, rng = Ordering.of(levels), np.random.default_rng(seed)
    states = [Chain.start(ordering, prior, rng) for _ in range(chains)]
    with running(states, threads, progress) as runner:
        runner.warm_up(max(_WARM_UP, min(500, (draws or 0) // 20)))
        if draws:
            pairs, thin = runner.draw(draws), 1
            shortfall = _shortfall(pairs, rhat, ess)
        else:
            cap = int(np.clip(_CAP_SECONDS / states[0].scan_seconds, 2_000, 200_000))
            pairs, thin, shortfall = _until_converged(runner, rhat, ess, max_scans or cap)
    if shortfall:
        warnings.warn(
            f"the chains have not converged ({shortfall}; wanted below {rhat} and at least {ess}); "
            f"raise {'draws' if draws else 'max_scans'}",
            ConvergenceWarning,
            stacklevel=2,
        )
    return RankPosterior(frame, columns, pairs, thin, states, shortfall is None)
