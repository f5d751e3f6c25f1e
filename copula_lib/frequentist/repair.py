"""Makes a matrix of pairwise correlations positive definite."""

import numpy as np

from copula_lib.numerics.arrays import Floats

_SMALLEST_EIGENVALUE = 1e-6
_WEIGHT_RANGE = 100.0  # either side of the median; a wider range only slows the iteration
_RELAXATION = 1.6  # the usual choice for ADMM (Boyd and others 2011, section 3.4.3)
_TOLERANCE = 1e-5  # of the change in any entry
_MAX_ITERATIONS = 300


def is_definite(matrix: Floats) -> bool:
    return bool(np.linalg.eigvalsh(matrix)[0] >= _SMALLEST_EIGENVALUE / 2)


def nearest_correlation(matrix: Floats, weights: Floats | None = None) -> Floats:
    """The positive definite correlation matrix that minimises sum(weights (change)^2).

    ADMM alternates between the entries' own weighted pull and a projection on the definite cone.
    """
    weights = np.ones_like(matrix) if weights is None else weights / np.median(weights)
    weights = weights.clip(1 / _WEIGHT_RANGE, _WEIGHT_RANGE)
    definite, dual = matrix, np.zeros_like(matrix)
    for _ in range(_MAX_ITERATIONS):
        pulled = (weights * matrix + definite - dual) / (weights + 1)
        np.fill_diagonal(pulled, 1)
        target = dual + _RELAXATION * pulled + (1 - _RELAXATION) * definite
        values, vectors = np.linalg.eigh(target)
        before, definite = definite, (vectors * values.clip(_SMALLEST_EIGENVALUE)) @ vectors.T
        dual = target - definite
        if max(np.abs(definite - pulled).max(), np.abs(definite - before).max()) < _TOLERANCE:
            break
    sd = np.sqrt(definite.diagonal())
    repaired = (definite + definite.T) / 2 / np.outer(sd, sd)
    np.fill_diagonal(repaired, 1)
    return repaired
