"""Each model's prior, written afresh from docs/models.md: a covariance, and what is learnt."""

import numpy as np
from scipy import stats


def sizes(p, factors, rng):
    return np.exp(rng.uniform(np.log(0.6 / p), np.log(7), factors))


def sparse_precision(p, chance, rng):
    """By rejection: a determinant is at most the product of the diagonal."""
    while True:
        edges = np.triu(rng.random((p, p)) < (chance or rng.random()), 1) * rng.normal(0, 2, (p, p))
        precision = edges + edges.T + np.diag(rng.chisquare(4, p))
        values = np.linalg.eigvalsh(precision)
        if values[0] > 0 and rng.random() < values.prod() / precision.diagonal().prod():
            return precision


def hoff_prior(model, rng):
    return stats.invwishart.rvs(model.df, model.scale, random_state=rng), []


def learnt_parts(model, rng, edge_chance=None):
    p, own = model.p, sizes(model.p, model.factors, rng)
    df = p - 1 + np.exp(rng.uniform(0, np.log(1 + p * (p - 1))))
    centre = sparse_precision(p, edge_chance or 1 / (1 + p), rng)
    residual = stats.invwishart.rvs(df, df * np.linalg.inv(centre), random_state=rng)
    loadings = np.linalg.cholesky(residual) @ rng.normal(0, own, (p, len(own)))
    return df, own, centre, residual, loadings


def learnt_prior(model, rng):
    df, own, centre, residual, loadings = learnt_parts(model, rng)
    return loadings @ loadings.T + residual, [df, own.max(), np.count_nonzero(centre)]


def factor_prior(model, rng):
    own, weights = sizes(model.p, model.factors, rng), rng.chisquare(3, (model.p, 1)) / 3
    loadings = rng.normal(0, own / np.sqrt(weights))
    return loadings @ loadings.T + np.eye(model.p), [own.max(), own.min(), weights[0, 0]]


def sparse_prior(model, rng):
    precision = sparse_precision(model.p, None, rng)
    return np.linalg.inv(precision), [np.count_nonzero(precision)]
