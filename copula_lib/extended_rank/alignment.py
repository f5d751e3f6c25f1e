"""Rotates draws of the loadings to a common reference, so that they can be averaged."""

import numpy as np

from copula_lib.extended_rank.correlations import LoadingDraws
from copula_lib.numerics.arrays import Floats

_PASSES = 3  # of matching the draws to their own mean; the second already changes little
_MOST_VARIMAX_STEPS, _VARIMAX_TOLERANCE = 500, 1e-9


def _nearest_rotation(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return left @ right


def rotations(loadings: Floats, reference: Floats) -> Floats:
    """For each matrix of loadings, the orthogonal Q for which it @ Q is nearest `reference`."""
    return _nearest_rotation(loadings.mT @ reference)


def varimax(loadings: Floats) -> Floats:
    """The rotation whose squared loadings vary most within each factor (Kaiser 1958).

    Rows are not normalised first, which would magnify the noise of columns that load on nothing.
    """
    turned = loadings
    for _ in range(_MOST_VARIMAX_STEPS):
        gradient = turned**3 - turned * (turned**2).mean(axis=0)
        turned, before = loadings @ rotations(loadings, gradient), turned
        if np.abs(turned - before).max() < _VARIMAX_TOLERANCE:
            break
    return turned


def reference_loadings(draws: LoadingDraws) -> Floats:
    """The mean of the aligned draws, by varimax, largest factor first, each with a positive sum."""
    (reference,) = draws.by_draw(np.array([0]))
    for _ in range(_PASSES):
        sums = [(each @ rotations(each, reference)).sum(axis=0) for each in draws.each_draw()]
        reference = np.sum(sums, axis=0) / draws.stored[0].size
    left, sizes, _ = np.linalg.svd(reference, full_matrices=False)  # a start that no seed changes
    turned = varimax(left * sizes)
    turned = turned[:, np.argsort(-(turned**2).sum(axis=0))]
    return turned * np.where(turned.sum(axis=0) < 0, -1, 1)
