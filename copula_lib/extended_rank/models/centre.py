"""Moves the edges of `learnt`'s centre C given the residual covariance W.

The scan draws C as if from all the rows, in steps that are small where there are many. That
matters where the prior decides a correlation, as in a nest. Given W, the likelihood of C is
|C|^(-df / 2) exp(-df tr(C^-1 W^-1) / 2), which is as wide as df rows would make it.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.models.graph import (
    PRIOR_ROWS,
    SLAB,
    Graph,
    PairCovariance,
    entry_after,
    read_pair,
    write_pair,
)
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, step
from copula_lib.numerics.stream import Stream, exponential, normal
from copula_lib.numerics.sums import dot

_ROUNDS = 4  # they cost little beside reading and writing a pair
_STEP = 2.4  # in posterior sds, the best for a random walk in one dimension


class _Given(NamedTuple):
    """A pair before the move, and the quadratic forms in W^-1 of what `read_pair` leaves."""

    pair: PairCovariance
    entry: float
    df: float
    lead: float
    cross: float
    rest: float


@step
def _read(i: int, j: int, centre: Floats, precision: Floats, df: float, graph: Graph) -> _Given:
    first, pair = len(precision) - len(centre), read_pair(i, j, graph)
    lead = cross = rest = 0.0
    for k in range(len(centre)):
        row = precision[first + k, first:]
        at_rest = dot(row, graph.second)
        lead += graph.first[k] * dot(row, graph.first)
        cross, rest = cross + graph.first[k] * at_rest, rest + graph.second[k] * at_rest
    return _Given(pair, centre[i, j], df, lead, cross, rest)


@formula
def _log_density(new: PairCovariance, given: _Given) -> float:
    """Of the pair's three entries of C."""
    variance, slope, residual = new
    turn = slope - given.pair.slope
    trace = variance * (given.lead + turn * (2.0 * given.cross + turn * given.rest))
    trace += residual * given.rest
    prior = 1.0 / variance + (1.0 + slope * slope) / residual
    prior += entry_after(given.entry, given.pair, new) ** 2 / SLAB
    return 0.5 * ((given.df - PRIOR_ROWS) * np.log(variance * residual) - given.df * trace - prior)


@step
def _walked(given: _Given, stream: Stream) -> PairCovariance:
    """A random walk in the log variance, the slope and the log residual variance, in turn."""
    now = given.pair
    for attempt in range(3 * _ROUNDS):
        (variance, slope, residual), amount = now, _STEP * normal(stream) / np.sqrt(given.df)
        if attempt % 3 == 0:
            variance *= np.exp(np.sqrt(2.0) * amount)
        elif attempt % 3 == 1:
            slope += amount / np.sqrt(variance * given.rest)
        else:
            residual *= np.exp(np.sqrt(2.0) * amount)
        new = PairCovariance(variance, slope, residual)
        jacobian = np.log(now.variance / variance * (now.residual / residual) ** 2)
        gain = _log_density(new, given) - _log_density(now, given) + jacobian
        now = new if gain > -exponential(stream) else now
    return now


@step
def move_edge(
    i: int, j: int, centre: Floats, precision: Floats, df: float, stream: Stream, graph: Graph
) -> None:
    """`precision` is K, which ends in W^-1. `graph.covariance` must be C^-1, and stays so."""
    given = _read(i, j, centre, precision, df, graph)
    write_pair(i, j, given.pair, _walked(given, stream), centre, graph)
