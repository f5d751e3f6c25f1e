"""Each cell's influence on a two-step estimate: its score, and its effect by way of the margins."""

import numpy as np

from copula_lib.frequentist.cell_likelihood import along_rho
from copula_lib.frequentist.cell_scores import (
    Score,
    score_of_point,
    score_of_rectangle,
    score_of_strip,
)
from copula_lib.frequentist.latent_cells import Cells
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.normal import density
from copula_lib.numerics.sums import dot

# Cells are scored in blocks, with one row of this length for each term. Since the rows' offsets are
# constants, the compiler sees that they do not overlap, and vectorises the loops.
_BLOCK = 64


@formula
def _store(room: Floats, k: int, terms: Score) -> None:
    room[k], room[_BLOCK + k], room[2 * _BLOCK + k] = terms[0], terms[1], terms[2]
    room[3 * _BLOCK + k], room[4 * _BLOCK + k] = terms[3], terms[4]


@step
def _score_block(room: Floats, count: int, kind: int, rho: float) -> None:
    """Replace cells' masses and four ends by their `Score`. `kind` counts a cell's points."""
    count = min((count + 7) & -8, _BLOCK)  # whole vectors, since a scalar remainder costs more
    if kind == 0:
        for k in range(count):
            left, right = room[_BLOCK + k], room[2 * _BLOCK + k]
            bottom, top = room[3 * _BLOCK + k], room[4 * _BLOCK + k]
            _store(room, k, score_of_rectangle(left, right, bottom, top, rho, room[k]))
    elif kind == 1:
        for k in range(count):
            point, bottom, top = room[_BLOCK + k], room[3 * _BLOCK + k], room[4 * _BLOCK + k]
            _store(room, k, score_of_strip(point, bottom, top, rho))
    else:
        for k in range(count):
            _store(room, k, score_of_point(room[_BLOCK + k], room[3 * _BLOCK + k], rho))


@step
def _through_ranks(lower: Floats, upper: Floats, by_lower: Floats, by_upper: Floats) -> None:
    """A row raises the empirical CDF at every end above it. The effects replace `by_upper`."""
    for ends, by_end in ((lower, by_lower), (upper, by_upper)):
        for level in range(len(ends)):
            height = density(ends[level])
            by_end[level] = by_end[level] / height if height else 0.0
    above = 0.0
    for level in range(len(lower) - 1, -1, -1):
        own = by_upper[level]
        by_upper[level] = above + own
        above += own + by_lower[level]


@step
def _through_moments(points: Floats, by_half: Floats) -> None:
    """A row moves the mean and the sd by which every point was standardised."""
    by_mean = by_variance = 0.0
    for level in range(len(points)):
        by_mean += 2.0 * by_half[level]
        by_variance += by_half[level] * points[level]
    for level in range(len(points)):
        by_half[level] = -points[level] * (by_mean + by_variance * points[level])


@kernel
def influence_values(
    cells: Cells, rho: float, masses: Floats, standardised: bool
) -> tuple[Floats, Floats]:
    """For a row of each cell, its score and its centred effect on the total score.

    Their sum over the information is the row's influence on rho. With `standardised`, the first
    variable's points come from its mean and sd, and not from its ranks.
    """
    lower, upper, split, size = cells.lower, cells.upper, cells.split, len(cells.weights)
    by_lower, by_upper, scores = np.zeros(len(lower)), np.zeros(len(lower)), np.empty(size)
    levels, weights, block, room = cells.levels, cells.weights, cells.block, np.ones(5 * _BLOCK)
    starts = 0, cells.rectangles, cells.rectangles + cells.strips.shape[1], size
    for kind in range(3):
        for start in range(starts[kind], starts[kind + 1], _BLOCK):
            count = min(starts[kind + 1] - start, _BLOCK)
            for k in range(count):
                cell = np.uint64(start + k)
                a, b = np.uint64(levels[0, cell]), np.uint64(levels[1, cell])
                mass = masses[block[a], block[b]] if kind == 0 else 1.0
                _store(room, k, (mass, lower[a], upper[a], lower[b], upper[b]))
            _score_block(room, count, kind, rho)
            for k in range(count):
                cell = np.uint64(start + k)
                a, b, weight = np.uint64(levels[0, cell]), np.uint64(levels[1, cell]), weights[cell]
                scores[cell] = room[k]
                by_lower[a] += weight * room[_BLOCK + k]
                by_upper[a] += weight * room[2 * _BLOCK + k]
                by_lower[b] += weight * room[3 * _BLOCK + k]
                by_upper[b] += weight * room[4 * _BLOCK + k]
    if standardised:
        _through_moments(lower[:split], by_upper[:split])
    else:
        _through_ranks(lower[:split], upper[:split], by_lower[:split], by_upper[:split])
    _through_ranks(lower[split:], upper[split:], by_lower[split:], by_upper[split:])
    effects, n = np.empty(size), dot(weights, None)
    for k in range(size):
        effects[k] = by_upper[np.uint64(levels[0, k])] + by_upper[np.uint64(levels[1, k])]
    mean = dot(effects, weights) / n
    for k in range(size):
        effects[k] = (effects[k] - mean) / n
    return scores, effects


@kernel
def cell_influence(cells: Cells, rho: float, standardised: bool) -> Floats:
    """How far one more row of each cell would move the two-step estimate, which is `rho`."""
    masses = np.empty(cells.table.shape)
    information = -along_rho(cells, rho, masses)[2]
    scores, effects = influence_values(cells, rho, masses, standardised)
    for cell in range(len(scores)):
        scores[cell] = (scores[cell] + effects[cell]) / information
    return scores
