"""The Gaussian process: a squared-exponential kernel with a length for each covariate."""

from functools import cache, partial
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from copula_lib.conditional.covariates import OVERHANG
from copula_lib.conditional.observations import CovariateLevels
from copula_lib.conditional.smoother import Basis, Component, smooth
from copula_lib.numerics.arrays import Floats

MEANS = {"zero": -1, "linear": 1, "quadratic": 2}  # the degree of each
# The kernel's lengths, by the number of covariates: from a few levels' width to nearly a line.
_LENGTHS = {1: np.geomspace(0.035, 0.9, 9), 2: np.geomspace(0.12, 1.6, 5)}
_USUAL_LENGTH, _LENGTH_SPREAD = 0.38, 0.55  # a log-normal prior, for one covariate
_SAMPLED_LENGTHS = 48  # for three or more covariates, where a grid would be too large
_SAMPLED_RANGE = 0.2, 3  # longer than on a grid, since rows lie further apart in more dimensions
_CANDIDATES = {1: 56, 2: 14}  # along each covariate, so that they are closer than any length
_SPARE_CANDIDATES = 100  # beside the levels, so that the basis also holds away from the data


def polynomial_mean(degree: int, positions: Floats) -> Floats:
    """All monomials up to `degree` of the centred positions."""
    centred, axes = positions - 0.5, range(positions.shape[1])
    terms = [each for k in range(degree + 1) for each in combinations_with_replacement(axes, k)]
    monomials = [centred[:, list(each)].prod(axis=1) for each in terms]
    return np.reshape(monomials, (-1, len(centred))).T


def _covariance(a: Floats, b: Floats) -> Floats:
    return np.exp(a @ b.T - 0.5 * (a**2).sum(axis=1)[:, None] - 0.5 * (b**2).sum(axis=1))


def _features(lengths: Floats, anchors: Floats, whitening: Floats, positions: Floats) -> Floats:
    return _covariance(positions / lengths, anchors) @ whitening


def _basis(lengths: Floats, candidates: Floats) -> Basis:
    """Functions whose inner product is the kernel, to 1e-5 at the candidates (pivoted Cholesky)."""
    scaled = candidates / lengths
    factor, pivots, rank, _ = dpstrf(_covariance(scaled, scaled), tol=1e-5)
    whitening = np.triu(dtrtri(factor[:rank, :rank])[0])
    return partial(_features, lengths, scaled[pivots[:rank] - 1], whitening)


@cache
def _on_a_grid(d: int) -> tuple[Floats, list[Basis]]:
    """The lengths and their bases for one or two covariates, which are the same for all data."""
    lengths = np.array(list(product(_LENGTHS[d], repeat=d)))
    line = np.linspace(-OVERHANG, 1 + OVERHANG, _CANDIDATES[d])
    candidates = np.array(list(product(line, repeat=d)))
    return lengths, [_basis(each, candidates) for each in lengths]


def _sampled(positions: Floats) -> tuple[Floats, list[Basis]]:
    """The same for more covariates, about the levels' positions."""
    d, fixed = positions.shape[1], np.random.default_rng(0)  # a quadrature rule, so never reseeded
    low, high = np.log(_SAMPLED_RANGE)
    lengths = np.exp(fixed.uniform(low, high, (_SAMPLED_LENGTHS, d)))
    spare = fixed.uniform(-OVERHANG, 1 + OVERHANG, (_SPARE_CANDIDATES, d))
    candidates = np.vstack([positions, spare])
    return lengths, [_basis(each, candidates) for each in lengths]


def gaussian_process(
    levels: CovariateLevels, mean: str, draws: int, rng: np.random.Generator
) -> list[Component]:
    d = levels.positions.shape[1]
    lengths, bases = _on_a_grid(d) if d in _LENGTHS else _sampled(levels.positions)
    log_priors = -0.5 * ((np.log(lengths / (_USUAL_LENGTH * d)) / _LENGTH_SPREAD) ** 2).sum(axis=1)
    return smooth(levels, partial(polynomial_mean, MEANS[mean]), bases, log_priors, draws, rng)[0]
