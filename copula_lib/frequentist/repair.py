"""Makes a matrix of pairwise correlations positive definite."""

import numpy as np

from copula_lib.numerics.arrays import Floats

_SMALLEST_EIGENVALUE = 1e-6
_WEIGHT_RANGE = 100.0  # either side of the median; a wider range only slows the iteration
_RELAXATION = 1.6  # the usual choice for ADMM (Boyd and others 2011, section 3.4.3)
_MEMORY = 5  # steps that are mixed; at 1,000 columns, they about halve the number of projections
_TOLERANCE = 1e-5  # of the change in any entry
_MAX_ITERATIONS = 300
# Single precision halves the time of an eigendecomposition, which matters from this many columns.
_MANY_COLUMNS = 200
_SINGLE_TOLERANCE = 5e-5  # a few times the rounding of such a projection
_SINGLE_ITERATIONS = 40  # if these do not suffice, double precision takes over


def is_definite(matrix: Floats) -> bool:
    try:
        np.linalg.cholesky(matrix - _SMALLEST_EIGENVALUE / 2 * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True


def _positive_root(matrix: Floats) -> Floats:
    """G such that G G' is the nearest matrix with no negative eigenvalue."""
    from scipy.linalg import eigh  # NumPy's always works in double precision

    values, vectors = eigh(matrix, driver="evd", check_finite=False)
    return vectors[:, values > 0] * np.sqrt(values[values > 0])


class _Anderson:
    """Speeds up a fixed-point iteration by mixing its last steps so that their residuals cancel."""

    def __init__(self) -> None:
        self.steps: list[Floats] = []
        self.residuals: list[Floats] = []
        self.products = np.empty((0, 0))  # of the residuals with each other

    def mixed(self, step: Floats, residual: Floats) -> Floats:
        row = np.array([np.vdot(each, residual) for each in (*self.residuals, residual)], float)
        grew = len(row) > 1 and row[-1] > self.products[-1, -1]  # the last mix misled: start afresh
        kept = slice(-1 if grew else -_MEMORY, None)
        self.steps, self.residuals = [*self.steps, step][kept], [*self.residuals, residual][kept]
        products = np.pad(self.products, (0, 1))
        products[-1] = products[:, -1] = row
        self.products = products[kept, kept]
        ridge = 1e-8 * np.diag(self.products.diagonal())  # in case two residuals are parallel
        shares = np.linalg.solve(self.products + ridge, np.ones(len(ridge)))
        mix = np.zeros_like(step)
        for share, each in zip((shares / shares.sum()).tolist(), self.steps, strict=True):
            mix += share * each
        return mix


def _iterate(
    matrix: Floats, weights: Floats, target: Floats, tolerance: float, iterations: int
) -> tuple[Floats, Floats, bool]:
    """ADMM, which alternates between a projection on the cone and the entries' weighted pull.

    Its state `target` is the solution plus the dual. Gives the solution's root, the state, and
    whether the two halves of a step came to agree.
    """
    pull, anderson = weights / (weights + 1), _Anderson()
    np.fill_diagonal(pull, 1)
    for _ in range(iterations):
        root = _positive_root(target)
        projected = root @ root.T
        reflected = 2 * projected - target
        residual = reflected + pull * (matrix - reflected) - projected
        if np.abs(residual).max() < tolerance:
            return root, target, True
        target = anderson.mixed(target + _RELAXATION * residual, residual)
    return root, target, False


def nearest_correlation(matrix: Floats, weights: Floats | None = None) -> Floats:
    """The positive definite correlation matrix that minimises sum(weights (change)^2)."""
    weights = np.ones_like(matrix) if weights is None else weights / np.median(weights)
    weights = weights.clip(1 / _WEIGHT_RANGE, _WEIGHT_RANGE)
    target, converged = matrix, False
    if len(matrix) >= _MANY_COLUMNS:
        single, single_weights = matrix.astype(np.float32), weights.astype(np.float32)
        root, target, converged = _iterate(
            single, single_weights, single, _SINGLE_TOLERANCE, _SINGLE_ITERATIONS
        )
    if not converged:
        root = _iterate(matrix, weights, target.astype(float), _TOLERANCE, _MAX_ITERATIONS)[0]
    # Built from its root in double precision, the result is definite whatever rounding went before.
    root = root.astype(float)
    root *= np.sqrt((1 - _SMALLEST_EIGENVALUE) / (root**2).sum(axis=1, keepdims=True))
    repaired = root @ root.T
    np.fill_diagonal(repaired, 1)
    return repaired
