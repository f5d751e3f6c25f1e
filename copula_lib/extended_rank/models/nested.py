"""Moves the correlation of nested columns with their latents carried along, for `wishart`'s prior.

The nest's residuals u = U e, given the other columns, have correlation C C'. A new C maps the
parameters by u -> C_new C^-1 u, which keeps each column's regression on the others. The latents go
as in `latents/carry.py`, so only the prior enters the ratio. A column's unidentified scale would
pin its correlations, so it changes too, to keep the column's diagonal entry of K.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.carry import keeps_levels, new_carried, take_moved
from copula_lib.extended_rank.latents.state import Latents, Ordering, column_of
from copula_lib.extended_rank.models.law import full_law, set_law
from copula_lib.extended_rank.nests import Nest
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    add_rows,
    cholesky,
    copy_into,
    gram,
    invert,
    multiply,
    multiply_both_ways,
    solve_lower,
    solve_upper,
    times_transposed,
)
from copula_lib.numerics.stream import Stream, exponential, normal, uniform
from copula_lib.numerics.sums import dot

# Half as many tries mix half as well, and twice as many gain less than they cost. A try's cost
# grows as the square of the nest's length, so the tries stop growing at six columns.
_TRIES_A_COLUMN, _MOST_TRIES = 12, 60
_STEP = 0.5  # about the posterior sd of a residual's log sd
_STEP_TIMES_ROOT_DF = 1.7  # a prior with a large df allows less: 2.4 of its sds
_LEAST_SD = 1e-6  # of a residual; the posterior has next to no mass below, and V would be singular
_ALL_AT_ONCE = 0.3  # the share of tries that stretch the whole nest, which is its slowest direction


class _Start(NamedTuple):
    """The parameters before the move."""

    precision: Floats  # K
    weights: Floats  # U
    sds: Floats  # of the residuals, with the nest's signs
    root: Floats  # C
    extra: Floats  # (row, column of the nest): u in the effects' rows, which are not carried


@kernel
def _read_start(latents: Latents, n: int, precision: Floats, nest: Nest) -> _Start:
    p, size = len(latents.collapsed), len(nest.columns)
    law, own, rows = full_law(len(precision), p), np.zeros((size, p)), np.zeros((size, p))
    root, weights, sds = np.zeros((size, size)), np.zeros((size, p)), np.zeros(size)
    set_law(precision, law)
    for k, j in enumerate(nest.columns):
        add_multiple(own[k], 1.0, law.root[j])
    times_transposed(own, law.root, rows, False)  # the nest's rows of V^-1
    gram(own, root)
    cholesky(root)
    invert(root, np.zeros((size, size)), root)  # the residuals' covariance
    for k in range(size):
        sds[k] = nest.signs[k] * np.sqrt(root[k, k])
        add_rows(weights[k], root[k], rows, None)
        multiply(weights[k], 1.0 / sds[k])
    for k in range(size):
        multiply_both_ways(root, k, 1.0 / sds[k])
    cholesky(root)
    extra = np.zeros((latents.variables.shape[1] - n, size))
    times_transposed(latents.variables[-p:, n:].T.copy(), weights, extra, False)
    return _Start(precision.copy(), weights, sds, root, extra)


@kernel
def _map_precision(start: _Start, nest: Nest, root: Floats) -> tuple[Floats, Floats]:
    """K under the new root, and the growth of each column's scale.

    The old e is the new one plus (C C_new^-1 - I) u in the nest's columns.
    """
    size, p = start.weights.shape
    precision, shifts, factors = start.precision.copy(), np.zeros((size, p)), np.zeros(size)
    first = len(precision) - p
    for k in range(size):
        change = start.root[k].copy()
        solve_upper(root, change)
        change[k] -= 1.0
        add_rows(shifts[k], change, start.weights, None)
    for _ in range(2):  # from the right, and then from the left
        for i in range(len(precision)):
            for k, j in enumerate(nest.columns):
                factors[k] = precision[i, first + j] * start.sds[k]
            add_rows(precision[i, first:], factors, shifts, None)
        precision = precision.T.copy()
    for k, j in enumerate(nest.columns + first):
        factors[k] = np.sqrt(precision[j, j] / start.precision[j, j])
        multiply_both_ways(precision, j, 1.0 / factors[k])
    return precision, factors


@kernel
def _log_prior(start: _Start, nest: Nest, root: Floats, df: float, scale: Floats) -> float:
    """Of a root, with respect to the measure under which `_propose` is symmetric."""
    (size, p), (precision, growths) = start.weights.shape, _map_precision(start, nest, root)
    first, total = len(precision) - p, 0.0
    for j in range(p):
        total -= 0.5 * dot(scale[j], precision[first + j, first:])
    for k in range(size):
        total -= (df + p + 1 + len(start.extra)) * np.log(root[k, k]) + df * np.log(growths[k])
        total += 2 * (size - k) * np.log(root[k, k]) + (2 * k + 1 - size) * np.log(abs(root[k, 0]))
    for i in range(len(start.extra)):
        noise = start.extra[i].copy()
        solve_lower(root, noise)
        total -= 0.5 * dot(noise, noise)
    return total


@step
def _propose(root: Floats, df: float, stream: Stream) -> None:
    """Stretch or shear C's columns after the first, and give its rows unit length again."""
    size, amount = len(root), min(_STEP, _STEP_TIMES_ROOT_DF / np.sqrt(df)) * normal(stream)
    a, b = 1 + int(uniform(stream) * (size - 1)), 1 + int(uniform(stream) * (size - 1))
    whole = uniform(stream) < _ALL_AT_ONCE
    for k in range(size):
        row = root[k]
        if whole:
            multiply(row[1:], np.exp(amount))
        elif a == b:
            row[a] *= np.exp(amount)
        else:
            row[min(a, b)] += amount * row[max(a, b)]
        multiply(row, 1.0 / np.sqrt(dot(row, row)))


@kernel
def move_nest(
    ordering: Ordering, latents: Latents, precision: Floats, df: float, scale: Floats, nest: Nest
) -> None:
    """`scale` is over the columns alone. This leaves a model's factor scores out of date."""
    start, stream = _read_start(latents, ordering.rows.shape[1], precision, nest), latents.stream
    carried = new_carried(ordering, latents, nest, start.weights, start.sds, start.root)
    root, here, moved = start.root, _log_prior(start, nest, start.root, df, scale), False
    for _ in range(min(_TRIES_A_COLUMN * (len(root) - 1), _MOST_TRIES)):
        proposed = root.copy()
        _propose(proposed, df, stream)
        if np.diag(proposed).min() < _LEAST_SD:
            continue
        there = _log_prior(start, nest, proposed, df, scale)
        if there - here > -exponential(stream) and keeps_levels(carried, proposed):
            root, here, moved = proposed, there, True
    if moved:
        keeps_levels(carried, root)
        take_moved(latents, nest, start.sds, carried)
        mapped, growths = _map_precision(start, nest, root)
        copy_into(precision, mapped)
        for k, j in enumerate(nest.columns):
            multiply(column_of(latents, j), growths[k])
