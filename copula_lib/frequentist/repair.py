"""Makes a matrix of pairwise correlations positive definite."""

import numpy as np

from copula_lib.numerics.arrays import Floats

_SMALLEST_EIGENVALUE = 1e-6
_WEIGHT_RANGE = 100.0  # either side of the median; a wider range only slows the iteration
_RELAXATION = 1.6  # the usual choice for ADMM (Boyd and others 2011, section 3.4.3)
_TOLERANCE = 1e-5  # of the change in any entry
_MAX_ITERATIONS = 300
# Single precision halves the time of an eigendecomposition, which matters from this many columns.
_MANY_COLUMNS = 200
_ROUGH_UNTIL = 5 * _TOLERANCE  # of the change; the steps that remain wash out the rounding


def is_definite(matrix: Floats) -> bool:
    return bool(np.linalg.eigvalsh(matrix)[0] >= _SMALLEST_EIGENVALUE / 2)


def _projected(matrix: Floats, rough: bool) -> Floats:
    """The nearest matrix with no eigenvalue below the smallest allowed."""
    if rough:
        from scipy.linalg import eigh  # NumPy's always works in double precision

        values, vectors = eigh(matrix.astype(np.float32), driver="evd", check_finite=False)
    else:
        values, vectors = np.linalg.eigh(matrix)
    low = values < _SMALLEST_EIGENVALUE
    lift = vectors[:, low] * np.sqrt(_SMALLEST_EIGENVALUE - values[low])
    return matrix + lift @ lift.T


def nearest_correlation(matrix: Floats, weights: Floats | None = None) -> Floats:
    """The positive definite correlation matrix that minimises sum(weights (change)^2).

    ADMM alternates between the entries' own weighted pull and a projection on the definite cone.
    """
    weights = np.ones_like(matrix) if weights is None else weights / np.median(weights)
    weights = weights.clip(1 / _WEIGHT_RANGE, _WEIGHT_RANGE)
    definite, dual = matrix, np.zeros_like(matrix)
    rough = len(matrix) >= _MANY_COLUMNS
    for iteration in range(_MAX_ITERATIONS):
        pulled = (weights * matrix + definite - dual) / (weights + 1)
        np.fill_diagonal(pulled, 1)
        target = dual + _RELAXATION * pulled + (1 - _RELAXATION) * definite
        before, definite = definite, _projected(target, rough)
        dual = target - definite
        change = max(np.abs(definite - pulled).max(), np.abs(definite - before).max())
        if change < _TOLERANCE and not rough:
            break
        # The last projection must be exact, also where rounding keeps the change from falling.
        rough = rough and change > _ROUGH_UNTIL and iteration < _MAX_ITERATIONS // 3
    sd = np.sqrt(definite.diagonal())
    repaired = (definite + definite.T) / 2 / np.outer(sd, sd)
    np.fill_diagonal(repaired, 1)
    return repaired
