"""Fits the rank likelihood to a table, running until the chains agree."""

import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.extended_rank.adjustment import split
from copula_lib.extended_rank.driver import THIN_PAST_DRAWS, Goal, run_chains
from copula_lib.extended_rank.factor_posterior import FactorPosterior
from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.extended_rank.linking import links, refuse_weak_links
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.models.factor import FactorModel
from copula_lib.extended_rank.models.hoff import HoffModel
from copula_lib.extended_rank.models.learnt import LearntModel
from copula_lib.extended_rank.models.sparse import SparseModel
from copula_lib.extended_rank.posterior import MAX_STORED, RankPosterior
from copula_lib.extended_rank.sparse_posterior import SparsePosterior
from copula_lib.numerics.arrays import Seed
from copula_lib.numerics.checks import ConvergenceWarning, check_count
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order
from copula_lib.ranks.levels import Levels, sort_levels
from copula_lib.ranks.table import require_overlap

MAX_COLUMNS = 200  # of a model that holds the whole matrix
MAX_FACTORS = 50
MAX_CHAINS = 64
MAX_LATENTS = 400_000_000  # chains x rows x columns
_NEARLY_ONE = 0.97  # a correlation at which coarse columns pin each other's latents
_DUPLICATE_ROWS = 30  # in fewer rows, two columns can share their order by chance


def posterior_class(model: Model) -> type[RankPosterior]:
    return {"factor": FactorPosterior, "sparse": SparsePosterior}.get(model.name, RankPosterior)


def _refuse_duplicates(columns: Sequence[Column], levels: Sequence[Levels]) -> None:
    """Their correlation runs to 1, where the matrix is singular and no chain mixes."""
    first_with: dict[bytes, Column] = {}
    for column, own in zip(columns, levels, strict=True):
        if own.starts[-1] >= _DUPLICATE_ROWS:
            first = first_with.setdefault(own.order_key(), column)
            if first is not column:
                raise ValueError(
                    f"columns {first.name!r} and {column.name!r} are duplicates: they put the rows "
                    "in the same or the opposite order; leave one out"
                )


def _model(
    columns: Sequence[Column], factors: Any, sparse: Any, prior_df: Any, prior_scale: Any
) -> Model:
    p, hoff = len(columns), prior_df is not None or prior_scale is not None
    if sparse not in (True, False):
        raise ValueError(f"sparse must be True or False; got {sparse!r}")
    if (factors is not None) + sparse + hoff > 1:
        raise ValueError(
            "factors, sparse and Hoff's prior (prior_df, prior_scale) are three models; choose one"
        )
    if factors is not None:
        check_count("factors", factors, most=MAX_FACTORS)
        if factors >= p:
            raise ValueError(f"factors is limited to {p - 1}, one less than the columns")
        return FactorModel(p, int(factors))
    if p > MAX_COLUMNS:
        raise ValueError(
            f"a full matrix is limited to {MAX_COLUMNS} columns; got {p:,}, "
            "so give a number of factors"
        )
    links(columns, factors=1)  # first, so that factors are advised only where they would serve
    require_overlap(columns, "; with a number of factors, other columns can link them")
    if hoff:
        return HoffModel.of(p, prior_df, prior_scale)
    return SparseModel(p) if sparse else LearntModel(p)


def _cause(posterior: RankPosterior) -> str:
    """What else may bring the chains to agree, as the start of a sentence of advice."""
    if isinstance(posterior, FactorPosterior):
        count = posterior.suggested_factors
        return f"the data support {count} factors, so try that, or " * (
            count != posterior.model.factors
        )
    sizes = np.abs(np.triu(posterior.draws.mean(), 1))
    first, second = (posterior.names[j] for j in np.unravel_index(sizes.argmax(), sizes.shape))
    advice = f"{first!r} and {second!r} are nearly one variable, so join them or leave one out, or "
    return advice * bool(sizes.max() > _NEARLY_ONE)


def rank_likelihood(
    table: Any,
    *,
    covariates: Any = None,
    clusters: Any = None,
    factors: int | None = None,
    sparse: bool = False,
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

    The default prior learns how much structure there is: common factors, strong pairs, or none.
    `factors`, `sparse` and `prior_df` each choose another model.

    Parameters
    ----------
    table : DataFrame, 2-D array or mapping of columns
        Ordered columns of any kind, with ties and gaps: up to 200, or 5,000 with `factors`.
    covariates : list of column names, optional
        Columns to adjust for: numbers, or the levels of text and of categories. A gap among levels
        is a level of its own. The correlations are then those given the covariates.
    clusters : column name, optional
        The column that labels each row's cluster, or a list such as ["stratum", "psu"] if labels
        repeat between strata. The correlations are then those within a cluster.
    factors : int, optional
        Fit the factor model, with this many factors. It also takes more columns than rows, and
        pairs of columns that are never observed together.
    sparse : bool
        Fit a posterior over conditional dependence graphs.
    seed : int or Generator, optional
        Makes the fit repeatable.
    chains : int
        The number of independent chains.
    draws : int, optional
        For each chain. By default the chains run until they converge.
    prior_df, prior_scale : float and (p, p) array, optional
        Either gives Hoff's prior, V ~ inverse-Wishart(n0, n0 S0). They are n0 and S0, and the one
        left out is p + 2 or I.
    order : mapping or list, optional
        Maps columns to their levels, lowest first. One list serves each column that it fits.
    rhat, ess : float
        Converged means that every correlation and effect has an R-hat below `rhat`, and bulk and
        tail effective sizes of at least `ess`.
    max_scans : int, optional
        Where each chain gives up; by default after about a minute's work.
    threads : int, optional
        By default, numba's number. It changes no result.
    progress : bool, optional
        Whether to show a bar; by default, if standard error is a terminal.

    Returns
    -------
    RankPosterior
        A `FactorPosterior` with `factors`, and a `SparsePosterior` with `sparse`.

    Warns
    -----
    ConvergenceWarning
        If the draws fall short of `rhat` and `ess`; `converged` is then False.

    References
    ----------
    Hoff (2007), Extending the rank likelihood for semiparametric copula estimation, Annals of
    Applied Statistics 1.
    Murray, Dunson, Carin and Lucas (2013), Bayesian Gaussian copula factor models for mixed data,
    Journal of the American Statistical Association 108.
    Wang (2015), Scaling it up: stochastic search structure learning in graphical models, Bayesian
    Analysis 10.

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
    frame, columns, adjustment = split(table, covariates, clusters, order)
    check_count("chains x rows x columns", chains * frame.size, most=MAX_LATENTS)
    model = _model(columns, factors, sparse, prior_df, prior_scale)
    linked = links(columns, model.factors) if factors else []
    check_count(
        f"chains x draws x {'loadings' if factors else 'pairs of columns'}",
        chains * (draws or THIN_PAST_DRAWS) * (model.width + adjustment.background.width(model.p)),
        most=MAX_STORED * 8 // np.dtype(model.stored_as).itemsize,
    )
    levels = [sort_levels(column.values) for column in columns]
    _refuse_duplicates(columns, levels)

    goal, rng = Goal(ess, rhat, draws, max_scans), np.random.default_rng(seed)
    ordering = Ordering.of(levels, adjustment.background)
    # An empty row says nothing and slows the chains, so it joins them only for imputation.
    kept = np.flatnonzero(reduce(np.logical_or, (own.codes >= 0 for own in levels)))
    sampled = ordering
    if len(kept) < len(frame) and not adjustment:
        sampled = Ordering.of([sort_levels(column.values[kept]) for column in columns])
    drawn, effects, thin, states, shortfall = run_chains(
        sampled, model, goal, chains, rng, threads, progress
    )
    if sampled is not ordering:
        states = [each.widened(ordering, kept, rng) for each in states]
    posterior = posterior_class(model)(
        frame, columns, adjustment, drawn, effects, thin, states, shortfall is None
    )
    if linked and isinstance(posterior, FactorPosterior):
        refuse_weak_links(columns, linked, posterior.loading_matrix.to_numpy())
    if shortfall:
        warnings.warn(
            f"the chains have not converged ({shortfall}; wanted below {rhat} and at least {ess}); "
            + f"{_cause(posterior)}raise {'draws' if draws else 'max_scans'}",
            ConvergenceWarning,
            stacklevel=2,
        )
    return posterior


def impute(table: Any, m: int = 5, *, seed: Seed = None, **options: Any) -> list[pd.DataFrame]:
    """Complete a table several times over, for multiple imputation.

    This is `rank_likelihood(table).impute(m)` with shorter chains. They need only forget their
    start, since no interval is read from their draws.

    Parameters
    ----------
    table : DataFrame, 2-D array or mapping of columns
        Ordered columns of any kind, with gaps that are at random given what is observed.
    m : int
        The number of completed tables.
    seed : int or Generator, optional
        Makes the tables repeatable.
    **options
        Those of `rank_likelihood`, such as `covariates` and `clusters`. Here `rhat` is 1.05 and
        `ess` is 100 by default.

    Returns
    -------
    list of DataFrame
        A gap takes a value observed in its column. `pool` joins the results from these tables.

    References
    ----------
    Hollenbach and others (2021), Multiple imputation using Gaussian copulas, Sociological Methods
    and Research 50.

    Examples
    --------
    >>> import copula_lib as cl
    >>> [int(each.isna().sum().sum()) for each in impute(cl.dataset("gss1994"), 3, seed=1)]
    [0, 0, 0]
    """
    check_count("m", m)
    rng = np.random.default_rng(seed)
    options = {"rhat": 1.05, "ess": 100} | options
    return rank_likelihood(table, seed=rng, **options).impute(m, rng)
