"""Estimators of a whole correlation matrix."""

import warnings
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Gt

from copula_lib.extended_rank import fit
from copula_lib.extended_rank.posterior import RankPosterior
from copula_lib.frequentist.mixed import MixedCorrelation, mixed_correlation
from copula_lib.numerics.checks import ConvergenceWarning

_ESS = 25  # a mean's Monte Carlo error is then a fifth of the posterior sd
_FACTORS = 5  # the matrix design's number of blocks
_RHAT = 1.1  # the library's 1.01 cannot be told from noise at so small an effective size


def rank_likelihood(
    sample: Any,
    rng: np.random.Generator,
    factors: Annotated[int, Gt(0)] | None = None,
    sparse: bool = False,
    prior_df: Annotated[float, Gt(1)] | None = None,
    ess: Annotated[float, Gt(0)] = _ESS,
) -> RankPosterior:
    """One chain, until the slowest of all the correlations has an effective size of `ess`."""
    # The result's status reports a chain that has not converged, so the warning adds nothing.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return fit.rank_likelihood(
            sample,
            factors=factors,
            sparse=sparse,
            prior_df=prior_df,
            seed=rng,
            chains=1,
            rhat=_RHAT,
            ess=ess,
            progress=False,
        )


def hoff(
    sample: Any, rng: np.random.Generator, ess: Annotated[float, Gt(0)] = _ESS
) -> RankPosterior:
    return rank_likelihood(sample, rng, prior_df=np.shape(sample)[1] + 2, ess=ess)


def factor_model(
    sample: Any,
    rng: np.random.Generator,
    factors: Annotated[int, Gt(0)] | None = None,
    ess: Annotated[float, Gt(0)] = _ESS,
) -> RankPosterior:
    """By default as many factors as the design's richest truth has, or half the columns."""
    return rank_likelihood(sample, rng, factors or min(_FACTORS, np.shape(sample)[1] // 2), ess=ess)


def pairwise(
    sample: Any, rng: np.random.Generator, margins: Literal["ranks", "normal"] = "ranks"
) -> MixedCorrelation:
    return mixed_correlation(sample, margins=margins)
