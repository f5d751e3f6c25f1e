"""Steps for standard normal factors, which the learnt prior and the factor model share.

Factor k's loadings are normal, with variance 1 / t_k in units of the residual. The size
1 / sqrt(t_k) is learnt, so a factor that is not needed shrinks away.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import add_multiple, cholesky, multiply
from copula_lib.numerics.slice import slice_step
from copula_lib.numerics.stream import Stream, chi_square, fill_normal, normal, uniform
from copula_lib.numerics.sums import dot

# A size is uniform on the log scale. At the largest, a factor gives correlations near 0.98. The
# least is this over the number of columns, at which the factor adds next to nothing to all of them.
LARGEST_SIZE, LEAST_SIZE_TIMES_P = 7.0, 0.6


class Scores(NamedTuple):
    """Room for the steps. K is the matrix of the residuals' quadratic form, over all variables."""

    coupling: Floats  # the factors' rows of K
    root: Floats  # of the factors' precision given the other variables
    whitened: Floats  # (factor, row)
    scatter: Floats  # of the scores
    strength: Floats  # the loadings' quadratic form in their prior
    turn: Floats  # new loadings = turn @ loadings, with a row for each factor


@formula
def log_tightness_range(p: float) -> tuple[float, float]:
    return -2.0 * np.log(LARGEST_SIZE), -2.0 * np.log(LEAST_SIZE_TIMES_P / p)


def principal_loadings(columns: Floats, factors: int) -> Floats:
    """(factor, column). From a random start, chains would settle on different sets of factors."""
    p, n = columns.shape
    wanted = min(factors, p, n)
    small = columns @ columns.T if p <= n else columns.T @ columns
    values, vectors = eigh(small, subset_by_index=(len(small) - wanted, len(small) - 1))
    axes = vectors * np.sqrt(values.clip(0)) if p <= n else columns @ vectors
    loadings = np.zeros((factors, p))
    loadings[:wanted] = axes.T[::-1] / np.sqrt(n)
    return loadings


@kernel
def new_scores(factors: int, variables: int, n: int) -> Scores:
    square = factors, factors
    return Scores(
        np.zeros((factors, variables)), np.zeros(square), np.zeros((factors, n)),
        np.zeros(square), np.zeros(square), np.zeros(square),
    )  # fmt: skip


@step
def couple_to_loadings(loadings: Floats, coupling: Floats) -> None:
    """For residuals of variance 1."""
    factors, p = loadings.shape
    for a in range(factors):
        for b in range(factors):
            coupling[a, b] = dot(loadings[a], loadings[b])
        for j in range(p):
            coupling[a, factors + j] = -loadings[a, j]


@step
def draw_scores(variables: Floats, echo: float, stream: Stream, work: Scores) -> None:
    """f ~ N(-P^-1 K_fz z, P^-1) for each row, with P = I + K_ff = L L'.

    L'f has unit variance, and keeps the share `echo` of its deviation. `coupling` is used up.
    """
    coupling, root, whitened = work.coupling, work.root, work.whitened
    factors = len(root)
    for a in range(factors):
        for b in range(factors):
            root[a, b] = coupling[a, b] + (a == b)
    cholesky(root)
    for a in range(factors):
        for b in range(a):
            add_multiple(coupling[a], -root[a, b], coupling[b])
        multiply(coupling[a], 1.0 / root[a, a])
        fill_normal(stream, whitened[a])
        if echo != 0.0:
            multiply(whitened[a], np.sqrt(1.0 - echo * echo))
            for b in range(a, factors):
                add_multiple(whitened[a], echo * root[b, a], variables[b])
    for j in range(factors, len(variables)):
        for a in range(factors):
            add_multiple(whitened[a], (echo - 1.0) * coupling[a, j], variables[j])
    for a in range(factors - 1, -1, -1):
        score, source = variables[a], whitened[a]
        for b in range(a + 1, factors):
            add_multiple(source, -root[b, a], variables[b])
        for i in range(len(score)):
            score[i] = source[i] * (1.0 / root[a, a])


@step
def _add_row_and_column(matrix: Floats, target: int, amount: float, source: int) -> None:
    add_multiple(matrix[target], amount, matrix[source])
    for k in range(len(matrix)):
        matrix[k, target] += amount * matrix[k, source]


@step
def _shear(variables: Floats, a: int, b: int, amount: float, work: Scores) -> None:
    """Scores a += amount x scores b, and loadings b -= amount x loadings a."""
    add_multiple(variables[a], amount, variables[b])
    add_multiple(work.turn[b], -amount, work.turn[a])
    _add_row_and_column(work.scatter, a, amount, b)
    _add_row_and_column(work.strength, b, -amount, a)


@formula
def _log_angle_density(angle: float, given: tuple[float, float]) -> float:
    return given[0] * np.cos(2.0 * angle) + given[1] * np.sin(2.0 * angle)


@step
def _rotate(
    variables: Floats, a: int, b: int, tightness: Floats, stream: Stream, work: Scores
) -> None:
    """Only the loadings' prior notices a rotation, and hardly so if the two sizes are alike."""
    strength, gap = work.strength, tightness[b] - tightness[a]
    given = gap * (strength[a, a] - strength[b, b]) / 4.0, gap * strength[a, b] / 2.0
    low = -0.5 * np.pi * uniform(stream)
    angle = slice_step(_log_angle_density, given, 0.0, (low, low + 0.5 * np.pi), stream)
    _shear(variables, a, b, np.tan(angle / 2.0), work)  # three shears make a rotation
    _shear(variables, b, a, -np.sin(angle), work)
    _shear(variables, a, b, np.tan(angle / 2.0), work)


@step
def turn_factors(
    variables: Floats, tightness: Floats, ends: tuple[float, float], stream: Stream, work: Scores
) -> None:
    """Rotate, shear and stretch the scores, and undo that in the loadings, so that the fit stays.

    Many columns pin the scores to the loadings, and only these moves let the scores' own
    covariance, and so the correlations, vary as they should. The caller sets `scatter` and
    `strength`, and applies `turn` to the loadings. `ends` bound each log tightness.
    """
    scatter, strength, turn = work.scatter, work.strength, work.turn
    factors, n = work.whitened.shape
    for a in range(factors):
        for b in range(factors):
            turn[a, b] = a == b
    for a in range(factors):
        for b in range(factors):
            if a < b:
                _rotate(variables, a, b, tightness, stream, work)
            if a != b:
                curve = scatter[b, b] + tightness[b] * strength[a, a]
                pull = tightness[b] * strength[a, b] - scatter[a, b]
                _shear(variables, a, b, pull / curve + normal(stream) / np.sqrt(curve), work)
    for a in range(factors):  # the size follows the loadings, so only its range can object
        square = chi_square(stream, n) / scatter[a, a]
        if ends[0] < np.log(tightness[a] * square) < ends[1]:
            tightness[a] *= square
            multiply(variables[a], np.sqrt(square))
            multiply(turn[a], 1.0 / np.sqrt(square))


@step
def turn_rows(turn: Floats, rows: Floats, spare: Floats) -> None:
    """The first rows <- turn @ those rows; `spare` has their shape."""
    for a in range(len(turn)):
        multiply(spare[a], 0.0)
        for b in range(len(turn)):
            add_multiple(spare[a], turn[a, b], rows[b])
    for a in range(len(turn)):
        for j in range(spare.shape[1]):
            rows[a, j] = spare[a, j]
