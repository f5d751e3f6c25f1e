"""A sparse graph: the latents' precision has exact zeros, and the prior of `graph`.

Each edge is there with a chance that is itself uniform, so the graph's density is learnt.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.correlations import Correlations, GraphDraws
from copula_lib.extended_rank.latents.column import new_workspace, update_column
from copula_lib.extended_rank.latents.gaps import new_gaps, redraw_pinned_gaps
from copula_lib.extended_rank.latents.state import Latents, Manner, Ordering, new_regression
from copula_lib.extended_rank.latents.twins import shift_twins
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.models.graph import (
    new_graph,
    rescale_column,
    set_covariance,
    update_graph,
)
from copula_lib.extended_rank.models.joint_effects import end_scan
from copula_lib.extended_rank.models.law import full_law
from copula_lib.extended_rank.models.wishart import read_regression
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import gram, multiply
from copula_lib.numerics.stream import Stream, chi_square


class SparseParameters(NamedTuple):
    precision: Floats


@step
def _draw_log_odds(precision: Floats, stream: Stream) -> float:
    """Of an edge; its chance is beta given the graph."""
    p, edges = len(precision), 0
    for j in range(p):
        for k in range(j):
            edges += precision[j, k] != 0.0
    absent = p * (p - 1) // 2 - edges
    return np.log(chi_square(stream, 2.0 + 2 * edges) / chi_square(stream, 2.0 + 2 * absent))


@kernel
def _scan(
    ordering: Ordering, latents: Latents, precision: Floats, manner: Manner, thin: int, out: Floats
) -> None:
    variables, stream = latents.variables, latents.stream
    p, n = variables.shape
    space, regression = new_workspace(ordering), new_regression(p - 1)
    graph, scatter = new_graph(p), np.zeros((p, p))
    law, gaps = full_law(len(precision), p), new_gaps(ordering)
    for done in range(len(out) * thin):
        for j in range(p):
            multiply(variables[j], 1.0 / rescale_column(precision, j, stream))
        gram(variables, scatter)
        for j in range(p):
            multiply(scatter[j], manner.weight)
        set_covariance(precision, graph)
        log_odds = _draw_log_odds(precision, stream)
        update_graph(precision, scatter, manner.weight * n, log_odds, stream, graph)
        for j in range(p):
            root = read_regression(precision, j, regression)
            update_column(ordering, latents, j, root, regression, manner, space)
        redraw_pinned_gaps(latents, precision, gaps)
        shift_twins(ordering, latents, precision)
        end_scan(ordering.background, latents, precision, law, done, thin, out)


@dataclass(frozen=True)
class SparseModel(Model):
    name = "sparse"
    collapses = False  # new slopes for one column would join its neighbours to each other

    @property
    def label(self) -> str:
        return "sparse graph"

    def correlations(self, draws: Floats) -> Correlations:
        return GraphDraws(draws, self.p)

    def start(self, columns: Floats) -> SparseParameters:
        return SparseParameters(np.eye(self.p))

    def scan(
        self,
        ordering: Ordering,
        latents: Latents,
        parameters: SparseParameters,
        manner: Manner,
        thin: int,
        out: Floats,
    ) -> None:
        _scan(ordering, latents, parameters.precision, manner, thin, out)
