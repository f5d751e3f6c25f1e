"""One chain's scans: each column's moves in turn, then the covariance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.collapse import collapse
from copula_lib.extended_rank.covariance import draw_precision, rescale, write_correlations
from copula_lib.extended_rank.gibbs import redraw_levels
from copula_lib.extended_rank.warp import KNOT_ROWS, warp
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import add_multiple
from copula_lib.numerics.stream import Stream, fill_normal, uniform
from copula_lib.ranks.levels import Levels

_ECHO = -0.5
# Gibbs steps add little to the collapsed move, or to the warp of a long column without ties, so
# such a column takes one only in this share of the scans.
_GIBBS_SHARE, _PINNED_ROWS = 0.3, 40


class Ordering(NamedTuple):
    """All that the data say: for each column, its rows sorted by level, with gaps last."""

    rows: Integers  # (p, n)
    level_at: Integers  # (p, n): the level of each sorted row
    starts: Integers  # every column's level starts, end to end
    offsets: Integers  # column j's are starts[offsets[j]:offsets[j + 1]]

    @classmethod
    def of(cls, columns: Sequence[Levels]) -> "Ordering":
        return cls(
            np.array([column.rows for column in columns], np.uint32),
            np.array([column.codes[column.rows] for column in columns], np.int32),
            np.concatenate([column.starts for column in columns]),
            np.cumsum([0, *(len(column.starts) for column in columns)]),
        )

    def observed(self, j: int) -> int:
        """How many cells of column j are not gaps."""
        return int(self.starts[self.offsets[j + 1] - 1])


@step
def _gather(
    j: int,
    latent: Floats,
    precision: Floats,
    rows: Integers,
    z: Floats,
    mean: Floats,
    by_row: Floats,
) -> None:
    """Column j and its conditional mean, -sum_k K[j,k] z[k] / K[j,j], sorted and in sds."""
    root, column = np.sqrt(precision[j, j]), latent[j]
    for i in range(len(rows)):
        by_row[i] = 0.0
    for k in range(len(latent)):
        if k != j:
            add_multiple(by_row[: len(rows)], -precision[j, k] / root, latent[k])
    for i in range(len(rows)):
        z[i], mean[i] = column[rows[i]] * root, by_row[rows[i]]


@kernel
def run_scans(
    ordering: Ordering,
    df: float,
    scale: Floats,
    latent: Floats,
    precision: Floats,
    stream: Stream,
    collapsed: Floats,
    moves: bool,
    climbing: bool,
    weight: float,
    thin: int,
    out: Floats,
) -> None:
    """Fill `out` with the correlations after every `thin`-th scan.

    Column j takes the collapsed move while `collapsed[j]` is positive, and that entry is set to
    the information the move found retained. `climbing` takes every uphill proposal: that is not a
    valid Markov step, but it lets the Newton proposals leave a poor start during warm-up.
    """
    p, n = latent.shape
    work, squares = np.zeros((6, n)), np.zeros((3, p, p))
    knots = np.zeros((KNOT_ROWS, 3 * int(np.sqrt(n)) + 9))
    z, mean = work[4], work[5]
    echo = _ECHO if moves and not climbing else 0.0
    for scan in range(len(out) * thin):
        if moves:
            rescale(latent, precision, df, scale, stream)
        draw_precision(latent, precision, df, scale, weight, echo, stream, squares)
        for j in range(p):
            rows, starts = (
                ordering.rows[j],
                ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]],
            )
            seen = starts[-1]
            _gather(j, latent, precision, rows, z, mean, work[0])
            covered = collapsed[j] > 0.0 or len(starts) - 1 == seen >= _PINNED_ROWS
            if not (moves and covered) or uniform(stream) < _GIBBS_SHARE:
                redraw_levels(z[:seen], mean, starts, stream, work)
            if collapsed[j] > 0.0:
                retained = collapse(
                    z[:seen], mean, starts, rows, j, latent, precision, scale, climbing, stream,
                    work,
                )  # fmt: skip
                collapsed[j] = retained if retained > 1e-9 else 1e-9
            if moves:
                warp(z[:seen], mean, starts, ordering.level_at[j], climbing, stream, knots)
            # The moves above integrate the gaps out, so those are drawn last.
            fill_normal(stream, z[seen:])
            add_multiple(z[seen:], 1.0, mean[seen:])
            column, sd = latent[j], 1.0 / np.sqrt(precision[j, j])
            for i in range(n):
                column[rows[i]] = z[i] * sd
        if scan % thin == thin - 1:
            write_correlations(precision, out[scan // thin], squares)
