"""Updates one column's latents by every move in turn. Each model's scan calls this."""

from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.collapse import collapse, refit
from copula_lib.extended_rank.latents.effects import set_offset, update_clusters
from copula_lib.extended_rank.latents.gibbs import mirror_levels, redraw_levels
from copula_lib.extended_rank.latents.state import (
    ECHO,
    Latents,
    Manner,
    Ordering,
    Regression,
    SortedColumn,
    column_of,
)
from copula_lib.extended_rank.latents.warp import KNOT_ROWS, warp
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import add_multiple, add_rows
from copula_lib.numerics.stream import fill_normal, uniform

# Gibbs steps add little to the collapsed move, or to the warp of a long column without ties, so
# such a column takes one only in this share of the scans.
_GIBBS_SHARE, _PINNED_ROWS = 0.3, 40
_STILL_COLLAPSED = 1e-9  # a column's entry must stay positive, however little is retained


class Workspace(NamedTuple):
    cells: SortedColumn
    knots: Floats
    by_row: Floats  # in the table's order, like the next
    offset: Floats  # empty, without covariates or clusters
    by_cluster: Floats


@kernel
def new_workspace(ordering: Ordering) -> Workspace:
    (q, n), clusters = ordering.background.covariates.shape, len(ordering.background.sizes)
    cells = SortedColumn(
        np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    )
    # Under sqrt(n) + 3 knots, and a normal for each of their moves at every reach.
    knots = np.zeros((KNOT_ROWS, 3 * int(np.sqrt(n)) + 9))
    offset = np.zeros(n if q or clusters else 0)
    return Workspace(cells, knots, np.zeros(n), offset, np.zeros(clusters))


@formula
def _gather(
    column: Floats,
    root: float,
    variables: Floats,
    regression: Regression,
    rows: Integers,
    space: Workspace,
) -> None:
    z, mean, by_row, offset = space.cells.z, space.cells.mean, space.by_row, space.offset
    for i in range(len(rows)):
        by_row[i] = 0.0
    add_multiple(by_row[: len(offset)], root, offset)
    add_multiple(column[: len(offset)], 1.0, offset)
    add_rows(by_row, regression.slopes, variables, regression.sources)
    for i in range(len(rows)):
        z[i], mean[i] = column[rows[i]] * root, by_row[rows[i]]


@step
def update_column(
    ordering: Ordering,
    latents: Latents,
    j: int,
    root: float,
    regression: Regression,
    manner: Manner,
    space: Workspace,
) -> bool:
    """Redraw column j, whose residual sd is 1 / root. Returns whether the slopes have changed.

    If the column takes the collapsed move, its entry of `collapsed` is set to the information that
    the move found retained.
    """
    variables, collapsed, stream = latents.variables, latents.collapsed, latents.stream
    background, offset = ordering.background, space.offset
    rows, starts = ordering.rows[j], ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
    column, seen = column_of(latents, j), starts[-1]
    cells, changed = space.cells, False
    z, mean = cells.z, cells.mean
    if len(offset):
        set_offset(background, latents, j, space.by_cluster, offset)
    _gather(column, root, variables, regression, rows, space)
    coarse = len(starts) - 2 <= manner.most_cuts
    covered = (coarse and collapsed[j] > 0.0) or len(starts) - 1 == seen >= _PINNED_ROWS
    if manner.climbing or not manner.moves:
        redraw_levels(cells, starts, stream)
    elif not covered or uniform(stream) < _GIBBS_SHARE:
        mirror_levels(cells, starts, stream)
    add_multiple(z[seen:], -1.0, mean[seen:])
    if collapsed[j] > 0.0:
        changed, retained = True, 1.0
        if coarse:
            changed, retained = collapse(ordering, latents, j, root, regression, manner, cells)
        else:
            refit(ordering, latents, j, root, regression, manner, cells)
        collapsed[j] = (
            (retained if retained > _STILL_COLLAPSED else _STILL_COLLAPSED) * seen / len(rows)
        )
    if manner.moves:
        warp(cells, starts, ordering.level_at[j], manner.climbing, stream, space.knots)
    # The moves above hold the gaps' residuals still, which is as if the gaps were integrated out.
    echo, noise = ECHO * (manner.moves and not manner.climbing), cells.drawn
    fill_normal(stream, noise[seen:])
    for i in range(np.uint64(seen), np.uint64(len(rows))):
        z[i] = mean[i] + echo * z[i] + np.sqrt(1.0 - echo * echo) * noise[i]
    sd = 1.0 / root
    for i in range(len(rows)):
        column[rows[i]] = z[i] * sd
    if len(background.sizes):
        for i in range(len(rows)):
            space.by_row[rows[i]] = z[i] - mean[i]
        update_clusters(background, latents, j, root, regression, space.by_row)
    if len(background.sizes) or (changed and manner.movable_effects):
        set_offset(background, latents, j, space.by_cluster, offset)
    add_multiple(column[: len(offset)], -1.0, offset)
    return changed
