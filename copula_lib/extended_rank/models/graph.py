"""Steps for a precision matrix K with exact zeros (Wang's spike and slab, 2015).

On the positive definite matrices, the prior is |K|^(PRIOR_ROWS / 2) exp(-tr K / 2) times, for each
edge, its odds and a normal density with variance SLAB for its entry.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    add_outer,
    cholesky,
    copy_into,
    invert,
    multiply_both_ways,
)
from copula_lib.numerics.stream import Stream, chi_square, exponential, normal
from copula_lib.numerics.sums import dot

# Wang's prior has none. Where two rare events leave a cell empty, these keep their partial
# correlation from drifting to 1, where no chain mixes.
PRIOR_ROWS = 2.0
SLAB = 4.0  # an edge's partial correlation then has an sd near 0.4


class Graph(NamedTuple):
    """Room for the steps."""

    covariance: Floats  # K^-1
    table: Floats  # a column's normal equations, swept on its edges; the right side is the last row
    neighbours: Integers
    first: Floats  # two vectors, for intermediate results
    second: Floats


class PairCovariance(NamedTuple):
    """The covariance of columns i and j."""

    variance: float  # of i
    slope: float  # of j on i
    residual: float  # the variance of j given i


@kernel
def new_graph(p: int) -> Graph:
    return Graph(np.zeros((p, p)), np.zeros((p + 1, p)), np.arange(p), np.zeros(p), np.zeros(p))


@step
def set_covariance(precision: Floats, graph: Graph) -> float:
    """Afresh, since the steps' updates of it gather rounding. Returns log det K."""
    copy_into(graph.covariance, precision)
    log_root = cholesky(graph.covariance)
    invert(graph.covariance, graph.table[:-1], graph.covariance)
    return 2.0 * log_root


@step
def rescale_column(precision: Floats, j: int, stream: Stream) -> float:
    """Redraw column j's unidentified scale from its prior given the partial correlations.

    Returns the factor on its entries of K, by which the caller divides its latents.
    """
    own, df, form = precision[j], 2.0 + PRIOR_ROWS, precision[j, j]
    for k in range(len(own)):
        if k != j and own[k] != 0.0:
            df, form = df + 1.0, form + own[k] * own[k] / SLAB
    shrink = np.sqrt(chi_square(stream, df) / form)
    multiply_both_ways(precision, j, shrink)
    return shrink


@step
def _sweep(table: Floats, k: int, pivot: Floats) -> None:
    """Take edge k into the regression, or out of it (Goodnight's sweep).

    For an edge that is in, the diagonal is minus its posterior variance, and the last row its mean.
    """
    diagonal = table[k, k]
    for i in range(len(pivot)):
        pivot[i] = table[k, i]
    for i in range(len(table)):
        entry = table[i, k]
        add_multiple(table[i], -entry / diagonal, pivot)
        table[i, k] = entry / abs(diagonal)
    for i in range(len(pivot)):
        table[k, i] = pivot[i] / abs(diagonal)
    table[k, k] = -1.0 / diagonal


@step
def _flip_edges(
    j: int, precision: Floats, scatter: Floats, log_odds: float, stream: Stream, graph: Graph
) -> int:
    """Propose to flip each edge of column j, with their values integrated out. Returns its degree.

    With C the inverse of K less column j, the entries have precision (S_jj + 1) C + I / SLAB.
    """
    p, table = len(precision), graph.table
    for a in range(p):
        for b in range(p):
            table[a, b] = (scatter[j, j] + 1.0) * graph.covariance[a, b]
        table[a, a] += 1.0 / SLAB
        table[p, a] = -scatter[j, a]
    for k in range(p):
        if k != j and precision[j, k] != 0.0:
            _sweep(table, k, graph.first)
    degree = 0
    for k in range(p):
        if k == j:
            continue
        diagonal = table[k, k]
        gain = table[p, k] ** 2 / (2.0 * diagonal) - 0.5 * log(abs(diagonal))
        if gain + (log_odds - 0.5 * np.log(SLAB)) * np.sign(diagonal) > -exponential(stream):
            _sweep(table, k, graph.first)
        if table[k, k] < 0.0:
            graph.neighbours[degree] = k
            degree += 1
    return degree


@step
def _draw_column(
    j: int,
    precision: Floats,
    scatter: Floats,
    rows: float,
    log_odds: float,
    stream: Stream,
    graph: Graph,
) -> None:
    """Its edges, their values, and its Schur complement, which keeps K positive definite."""
    p, covariance, table, carried = len(precision), graph.covariance, graph.table, graph.first
    for k in range(p):
        carried[k] = covariance[j, k]
    add_outer(covariance, -1.0 / carried[j], carried)
    multiply_both_ways(covariance, j, 0.0)
    neighbours = graph.neighbours[: _flip_edges(j, precision, scatter, log_odds, stream, graph)]
    for k in range(p):
        precision[j, k] = precision[k, j] = carried[k] = 0.0
    for index, k in enumerate(neighbours):  # each value given those before it
        variance = -table[k, k]
        deviation = np.sqrt(variance) * normal(stream)
        precision[j, k] = precision[k, j] = table[p, k] + deviation
        add_multiple(carried, -precision[j, k], covariance[k])
        for a in neighbours[index + 1 :]:
            table[p, a] -= table[k, a] * deviation / variance
            for b in neighbours[index + 1 :]:
                table[a, b] += table[k, a] * table[k, b] / variance
    complement = chi_square(stream, rows + 2.0) / (scatter[j, j] + 1.0)
    precision[j, j] = complement - dot(precision[j], carried)
    carried[j] = 1.0
    add_outer(covariance, 1.0 / complement, carried)


@step
def read_pair(i: int, j: int, graph: Graph) -> PairCovariance:
    """It leaves every column's slopes on i, and on j's residual, in `first` and `second`."""
    covariance, lead, rest = graph.covariance, graph.first, graph.second
    variance = covariance[i, i]
    slope = covariance[i, j] / variance
    residual = covariance[j, j] - slope * covariance[i, j]
    for k in range(len(lead)):
        lead[k] = covariance[i, k] / variance
        rest[k] = (covariance[j, k] - slope * covariance[i, k]) / residual
    return PairCovariance(variance, slope, residual)


@formula
def entry_after(entry: float, old: PairCovariance, new: PairCovariance) -> float:
    """The edge's entry of K, once the pair's covariance has changed."""
    return entry + old.slope / old.residual - new.slope / new.residual


@step
def write_pair(
    i: int, j: int, old: PairCovariance, new: PairCovariance, precision: Floats, graph: Graph
) -> None:
    """After `read_pair`. The other columns keep their regression on the pair, and K its zeros."""
    covariance, lead, rest = graph.covariance, graph.first, graph.second
    precision[i, j] = precision[j, i] = entry_after(precision[i, j], old, new)
    precision[j, j] += 1.0 / new.residual - 1.0 / old.residual
    precision[i, i] += 1.0 / new.variance - 1.0 / old.variance
    precision[i, i] += new.slope * new.slope / new.residual - old.slope * old.slope / old.residual
    add_outer(covariance, -old.variance, lead)
    add_outer(covariance, new.residual - old.residual, rest)
    add_multiple(lead, new.slope - old.slope, rest)
    add_outer(covariance, new.variance, lead)


@step
def _draw_edge(
    i: int, j: int, precision: Floats, scatter: Floats, rows: float, stream: Stream, graph: Graph
) -> None:
    """Redraw the 2 x 2 block of an edge, which a column at a time crawls if the edge is strong.

    The block's Schur complement, whose inverse is the pair's covariance, is
    Wishart(n + 3, (S + I)^-1) but for the slab, which enters by Metropolis.
    """
    old, square = read_pair(i, j, graph), scatter[i, i] + 1.0
    fitted = scatter[i, j] / square
    variance = square / chi_square(stream, rows + 2.0)
    residual = (scatter[j, j] + 1.0 - fitted * scatter[i, j]) / chi_square(stream, rows + 3.0)
    new = PairCovariance(variance, fitted + np.sqrt(residual / square) * normal(stream), residual)
    entry = entry_after(precision[i, j], old, new)
    if 0.5 * (entry * entry - precision[i, j] ** 2) / SLAB < exponential(stream):
        write_pair(i, j, old, new, precision, graph)


@kernel
def update_graph(
    precision: Floats, scatter: Floats, rows: float, log_odds: float, stream: Stream, graph: Graph
) -> None:
    """Given the scatter of `rows` normal rows, an edge's prior odds, and `graph.covariance`."""
    p, rows = len(precision), rows + PRIOR_ROWS
    for j in range(p):
        _draw_column(j, precision, scatter, rows, log_odds, stream, graph)
    for i in range(p):
        for j in range(i):
            if precision[i, j] != 0.0:
                _draw_edge(i, j, precision, scatter, rows, stream, graph)
