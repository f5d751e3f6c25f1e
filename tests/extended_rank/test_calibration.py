"""Simulation-based calibration: a truth drawn from the prior has a uniform rank among the draws."""

import numpy as np
import pytest
from scipy import stats

from copula_lib.extended_rank.correlations import to_matrices
from copula_lib.extended_rank.latents.state import Background
from copula_lib.extended_rank.models.factor import FactorModel
from copula_lib.extended_rank.models.hoff import HoffModel
from copula_lib.extended_rank.models.learnt import LearntModel
from copula_lib.extended_rank.models.sparse import SparseModel
from tests.extended_rank.chains import start
from tests.extended_rank.priors import factor_prior, hoff_prior, learnt_prior, sizes, sparse_prior

DRAWS, SCANS_A_DRAW = 9, 24_000  # the second is over all runs, so slower chains get fewer runs


PRIORS = {
    "hoff": (hoff_prior, lambda state: []),
    "learnt": (
        learnt_prior,
        lambda state: [*state.df, state.tightness.min() ** -0.5, np.count_nonzero(state.centre)],
    ),
    "factor": (
        factor_prior,
        lambda state: [*np.sort(state.tightness)[[0, -1]] ** -0.5, state.weights[0]],
    ),
    "sparse": (sparse_prior, lambda state: [np.count_nonzero(state.precision)]),
}


def observed(z, rng):
    """Level counts are fixed beforehand, which makes the rank likelihood exact."""
    n, p = z.shape
    seen, table = n - n // 5, np.full(z.shape, np.nan)
    at = np.arange(seen)
    kinds = [at, at >= 2 * seen // 3, np.digitize(at, [3, seen // 2]), at.clip(seen // 3), at // 3]
    for j in range(p):
        rows = rng.permutation(n)[:seen]
        table[rows[z[rows, j].argsort()], j] = kinds[j % 5]
    return table


def features(matrix, own):
    """Rounded, so that a correlation of exactly zero ties with its like."""
    return np.round([*matrix[0, 1:4], matrix[-2, -1], np.linalg.slogdet(matrix)[1], *own], 9)


def background_of(n, rng):
    """A covariate of the rows, one of the clusters, and clusters of uneven size."""
    clusters = np.unique(np.sqrt(rng.random(n) * 50).astype(int), return_inverse=True)[1]
    covariates = np.array([rng.normal(0, 0.3, n), 0.4 * (clusters % 2)])
    return Background.of(covariates - covariates.mean(axis=1, keepdims=True), clusters)


def effects_prior(background, root, rng):
    """The rows' means; the first and last columns' coefficients and intraclass correlations."""
    p, clusters = len(root), len(background.sizes)
    spread = np.r_[2, 2, 2, sizes(100 * p, min(p - 1, 4), rng)][:, None]
    drawn = spread * rng.standard_normal((len(spread), p)) @ root.T
    coefficients, own, shared = drawn[:2], drawn[2], drawn[3:]
    effects = rng.standard_normal((clusters, len(shared))) @ shared
    effects += own * rng.standard_normal((clusters, p))
    variance = own**2 + (shared**2).sum(axis=0)
    means = background.covariates.T @ coefficients + effects[background.cluster_of]
    return means, [*coefficients[:, 0], *coefficients[:, -1], *(variance / (1 + variance))[[0, -1]]]


@pytest.mark.parametrize(
    ("model", "n", "adjusted", "spacing"),
    [
        (HoffModel.of(2), 60, False, 15),
        (HoffModel.of(4), 60, False, 15),
        (LearntModel(2), 30, False, 30),
        (LearntModel(4), 40, False, 40),
        (LearntModel(8), 20, False, 120),  # two factors; too few rows to collapse on every slope
        (FactorModel(5, 2), 30, False, 40),
        (SparseModel(4), 30, False, 30),
        (HoffModel.of(2), 30, True, 80),
        (LearntModel(3), 30, True, 80),
        (FactorModel(3, 1), 30, True, 80),
        (SparseModel(3), 30, True, 80),
    ],
    ids=lambda each: f"{each.name}, p={each.p}" if hasattr(each, "p") else str(each),
)
@pytest.mark.slow
def test_ranks_are_uniform_with_ties_and_gaps(model, n, adjusted, spacing):
    rng, (prior, state_of), ranks = np.random.default_rng(2), PRIORS[model.name], []
    p = model.p
    for _ in range(min(1000, SCANS_A_DRAW // spacing)):
        covariance, own = prior(model, rng)
        sd = np.sqrt(covariance.diagonal())
        matrix = covariance / np.outer(sd, sd)
        root, background = np.linalg.cholesky(matrix), background_of(n, rng) if adjusted else None
        means, effects = effects_prior(background, root, rng) if adjusted else (0, [])
        table = observed(means + rng.standard_normal((n, p)) @ root.T, rng)
        chain = start(table, model, rng, collapse=True, background=background)
        chain.draw(1, thin=3 * spacing)
        values = [features(matrix, [*own, *effects])]
        for _ in range(DRAWS):
            own, rest = np.split(chain.draw(1, thin=spacing)[0], [model.width])
            pairs = model.correlations(own[:, None, None]).pairs(slice(None)).ravel()
            effects = rest[[0, 1, 2 * p - 2, 2 * p - 1, 2 * p, -1]] if adjusted else []
            values.append(features(to_matrices(pairs, p), [*state_of(chain.parameters), *effects]))
        values = np.array(values) + 1e-11 * rng.random(np.shape(values))
        ranks.append((values[1:] < values[0]).sum(axis=0))
    counts = [np.bincount(each, minlength=DRAWS + 1) for each in np.transpose(ranks)]
    assert stats.chisquare(counts, axis=1).pvalue.min() > 0.001, counts
