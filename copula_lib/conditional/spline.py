"""Bayesian cubic B-splines with a roughness prior, and shapes imposed on them."""

from functools import cache, partial, reduce

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import nnls

from copula_lib.conditional.gp import polynomial_mean
from copula_lib.conditional.observations import CovariateLevels, Working
from copula_lib.conditional.smoother import Component, smooth
from copula_lib.numerics.arrays import Floats

# The order of the differences of the coefficients that a shape constrains, and their sign.
SHAPES = {
    "increasing": (1, 1),
    "decreasing": (1, -1),
    "monotone": (1, 0),
    "convex": (2, 1),
    "concave": (2, -1),
}
MAX_COVARIATES = 2  # the products of three covariates' splines would number a thousand
_SPLINES = {1: 23, 2: 10}  # along each covariate; so many that the prior sets the smoothness
_GRID_WEIGHT = 0.01  # of an even grid beside the data, which settles a projection where none lie


def b_splines(size: int, positions: Floats) -> Floats:
    """`size` cubic B-splines on equal knots in each covariate, and their products.

    Past the data they carry on straight, which keeps a shape.
    """
    splines = BSpline((np.arange(size + 4) - 3) / (size - 3), np.eye(size), 3)
    factors = []
    for column in positions.T:
        inside = column.clip(0, 1)
        factors.append(splines(inside) + (column - inside)[:, None] * splines(inside, 1))
    return reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), -1), factors)


@cache
def _loadings(size: int, d: int) -> Floats:
    """The coefficients as combinations of standard normals, the smoothest first."""
    differences = np.diff(np.eye(size), 2, axis=0)
    penalty = differences.T @ differences
    if d == 2:
        slopes = np.diff(np.eye(size), axis=0)
        twist = np.kron(slopes.T @ slopes, slopes.T @ slopes)
        penalty = np.kron(penalty, np.eye(size)) + np.kron(np.eye(size), penalty) + 2 * twist
    roughness, modes = np.linalg.eigh(penalty)
    loadings = modes[:, d + 1 :] / np.sqrt(roughness[d + 1 :])
    return loadings / np.sqrt((loadings**2).sum(axis=1).mean())


def _wiggles(size: int, positions: Floats) -> Floats:
    return b_splines(size, positions) @ _loadings(size, positions.shape[1])


def penalised_spline(
    levels: CovariateLevels, size: int, draws: int, rng: np.random.Generator, fisher: bool = True
) -> tuple[Component, Working]:
    """Second differences of the coefficients are normal; a plane is left to the mean."""
    basis = partial(_wiggles, size)
    (component,), working = smooth(
        levels, partial(polynomial_mean, 1), [basis], np.zeros(1), draws, rng, fisher
    )
    return component, working


def _shaped(component: Component, levels: CovariateLevels, size: int, shape: str) -> Component:
    """Project each draw on the splines of that shape (Lin and Dunson 2014), nearest where data are.

    Truncating the prior would bend a flat stretch upwards; a projection leaves it flat.
    """
    grid = np.linspace(0, 1, 4 * size)[:, None]
    points = np.vstack([levels.positions, grid])
    roots = np.sqrt(
        np.append(levels.sizes / levels.sizes.sum(), np.full(len(grid), _GRID_WEIGHT / len(grid)))
    )
    curves = component.basis(points) @ component.coefficients
    order, sign = SHAPES[shape]
    if not sign:
        sign = 1 if np.cov(points[:, 0], curves.mean(axis=1), aweights=roots**2)[0, 1] >= 0 else -1
    sums = sign * np.linalg.matrix_power(np.tri(size), order)  # from differences to coefficients
    orthogonal, triangle = np.linalg.qr(roots[:, None] * b_splines(size, points) @ sums)
    targets = orthogonal.T @ (roots[:, None] * curves)
    bounded = np.array(
        [nnls(triangle[order:, order:], each, maxiter=1000)[0] for each in targets[order:].T]
    ).T
    free = np.linalg.solve(
        triangle[:order, :order], targets[:order] - triangle[:order, order:] @ bounded
    )
    return Component(partial(b_splines, size), sums @ np.vstack([free, bounded]), component.draws)


def bends(shape: str | None) -> bool:
    """Whether a shape constrains curvature, which neither Fisher's z nor a bent covariate keeps."""
    return shape is not None and SHAPES[shape][0] == 2


def spline(
    levels: CovariateLevels, shape: str | None, draws: int, rng: np.random.Generator
) -> list[Component]:
    size = _SPLINES[levels.positions.shape[1]]
    component, _ = penalised_spline(levels, size, draws, rng, fisher=not bends(shape))
    return [_shaped(component, levels, size, shape) if shape else component]
