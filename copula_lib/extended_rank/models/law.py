"""The law N(0, V) of a row under any model, with the factors integrated out."""

from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    cholesky,
    gram,
    invert,
    multiply,
    solve_lower,
    solve_upper,
)
from copula_lib.numerics.stream import Stream, fill_normal, normal
from copula_lib.numerics.sums import dot


class Law(NamedTuple):
    """V^-1 = R R' for a full matrix. With `loadings` L, V = I + L'L, and I + L L' = R R'."""

    root: Floats  # R
    loadings: Floats  # empty for a full matrix
    joint: Floats  # room for a precision over factors and columns
    covariance: Floats
    spare: Floats  # like R


@kernel
def full_law(size: int, p: int) -> Law:
    square = p, p
    return Law(
        np.zeros(square),
        np.zeros((0, p)),
        np.zeros((size, size)),
        np.zeros(square),
        np.zeros(square),
    )


@kernel
def factor_law(loadings: Floats) -> Law:
    """It follows the loadings as they change, once `set_law` is called."""
    square, none = (len(loadings), len(loadings)), np.zeros((0, 0))
    return Law(np.zeros(square), loadings, none, none, np.zeros(square))


@step
def set_law(precision: Floats, law: Law) -> None:
    """From the law's own loadings, if it has any, or else from `precision`.

    The first variables of that, if it has more than the columns, are standard normal.
    """
    if len(law.loadings):
        gram(law.loadings, law.root)
        for a in range(len(law.root)):
            law.root[a, a] += 1.0
        cholesky(law.root)
        return
    factors = len(precision) - len(law.root)
    for i in range(len(precision)):
        for j in range(i + 1):
            law.joint[i, j] = precision[i, j] + (i == j < factors)
    cholesky(law.joint)
    for i in range(len(law.root)):
        for j in range(len(law.root)):
            law.root[i, j] = law.joint[factors + i, factors + j]


@step
def draw_row(law: Law, stream: Stream, out: Floats) -> None:
    fill_normal(stream, out)
    if not len(law.loadings):
        solve_upper(law.root, out)
    for a in range(len(law.loadings)):
        add_multiple(out, normal(stream), law.loadings[a])


@step
def times_precision(law: Law, vector: Floats, out: Floats) -> None:
    inner = law.spare[0]
    if not len(law.loadings):
        multiply(inner, 0.0)
        for i in range(len(out)):
            add_multiple(inner, vector[i], law.root[i])
        for i in range(len(out)):
            out[i] = dot(law.root[i], inner)
        return
    for a in range(len(inner)):
        inner[a] = dot(law.loadings[a], vector)
    solve_lower(law.root, inner)
    solve_upper(law.root, inner)
    for i in range(len(out)):
        out[i] = vector[i]
    for a in range(len(inner)):
        add_multiple(out, -inner[a], law.loadings[a])


@step
def write_draw(law: Law, sds: Floats, out: Floats) -> int:
    """The correlations (0, 1), (0, 2), ..., or each column's loadings. Returns how many numbers."""
    p, factors, count = len(sds), len(law.loadings), 0
    if not factors:
        invert(law.root, law.spare, law.covariance)
    for i in range(p):
        variance = 1.0 if factors else law.covariance[i, i]
        for a in range(factors):
            out[count], variance = law.loadings[a, i], variance + law.loadings[a, i] ** 2
            count += 1
        for j in range(i + 1, 0 if factors else p):
            out[count] = law.covariance[i, j] / np.sqrt(variance * law.covariance[j, j])
            count += 1
        sds[i] = np.sqrt(variance)
    return count
