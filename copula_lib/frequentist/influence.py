"""Each cell's influence on a two-step estimate: its score, and its effect by way of the margins."""

import numpy as np

from copula_lib.frequentist.cell_likelihood import Evaluation, along_rho, room_to_evaluate
from copula_lib.frequentist.cell_scores import (
    Score,
    score_of_point,
    score_of_rectangle,
    score_of_strip,
)
from copula_lib.frequentist.latent_cells import Cells
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel, step, template
from copula_lib.numerics.normal import density
from copula_lib.numerics.sums import dot

# Rectangles are scored in blocks, with one row of this length for each term. Since the rows'
# offsets are constants, the compiler sees that they do not overlap, and vectorises the loop.
_BLOCK = 64


@formula
def _store(room: Floats, k: int, terms: Score) -> None:
    room[k], room[_BLOCK + k], room[2 * _BLOCK + k] = terms[0], terms[1], terms[2]
    room[3 * _BLOCK + k], room[4 * _BLOCK + k] = terms[3], terms[4]


@formula
def _load(room: Floats, k: int) -> Score:
    middle = room[_BLOCK + k], room[2 * _BLOCK + k], room[3 * _BLOCK + k]
    return room[k], middle[0], middle[1], middle[2], room[4 * _BLOCK + k]


@formula
def _levels(cells: Cells, cell: np.uint64) -> tuple[np.uint64, np.uint64]:
    return np.uint64(cells.levels[0, cell]), np.uint64(cells.levels[1, cell])


@formula
def _add(cells: Cells, cell: np.uint64, terms: Score, scores: Floats, by_ends: Floats) -> None:
    """Keep a cell's score, and add its derivatives to those of its levels' lower and upper ends."""
    (a, b), weight = _levels(cells, cell), cells.weights[cell]
    scores[cell] = terms[0]
    by_ends[0, a] += weight * terms[1]
    by_ends[1, a] += weight * terms[2]
    by_ends[0, b] += weight * terms[3]
    by_ends[1, b] += weight * terms[4]


@step
def _score_rectangles(
    cells: Cells, rho: float, masses: Floats, room: Floats, scores: Floats, by_ends: Floats
) -> None:
    lower, upper, block = cells.lower, cells.upper, cells.block
    for start in range(0, cells.rectangles, _BLOCK):
        count = min(cells.rectangles - start, _BLOCK)
        padded = min((count + 7) & -8, _BLOCK)  # whole vectors, since a scalar remainder costs more
        for k in range(padded):
            a, b = _levels(cells, np.uint64(start + min(k, count - 1)))
            _store(room, k, (masses[block[a], block[b]], lower[a], upper[a], lower[b], upper[b]))
        for k in range(padded):
            mass, left, right, bottom, top = _load(room, k)
            _store(room, k, score_of_rectangle(left, right, bottom, top, rho, mass))
        for k in range(count):
            _add(cells, np.uint64(start + k), _load(room, k), scores, by_ends)


@step
def _score_strips_and_points(
    cells: Cells, rho: float, found: Floats, scores: Floats, by_ends: Floats
) -> None:
    """`found` is `Evaluation.strips`."""
    strips, first_point = cells.strips, cells.rectangles + cells.strips.shape[1]
    for k in range(strips.shape[1]):
        terms = score_of_strip(
            strips[0, k], strips[1, k], strips[2, k], rho, found[1, k], found[2, k]
        )
        _add(cells, np.uint64(cells.rectangles + k), terms, scores, by_ends)
    for k in range(len(scores) - first_point):
        cell = np.uint64(first_point + k)
        a, b = _levels(cells, cell)
        _add(cells, cell, score_of_point(cells.lower[a], cells.lower[b], rho), scores, by_ends)


@formula
def _by_share(by_end: float, height: float) -> float:
    """A derivative in an end of this density, as one in the share of the rows below it."""
    return by_end / height if height else 0.0


@step
def _through_ranks(lower: Floats, upper: Floats, by_lower: Floats, by_upper: Floats) -> None:
    """A row raises the empirical CDF at every end above it. The effects replace `by_upper`."""
    for k in range(len(lower)):
        by_lower[k] = _by_share(by_lower[k], density(lower[k]))
    above = 0.0
    for k in range(len(lower)):
        level = np.uint64(len(lower) - 1 - k)
        own = by_lower[level]  # a point's two ends are alike
        if lower[level] < upper[level]:
            own = _by_share(by_upper[level], density(upper[level]))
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


@step
def _through_margins(cells: Cells, standardised: bool, by_ends: Floats, effects: Floats) -> None:
    """Each cell's centred effect on the total score, from the derivatives in the levels' ends."""
    lower, upper, split = cells.lower, cells.upper, cells.split
    by_lower, by_upper = by_ends[0], by_ends[1]
    if standardised:
        _through_moments(lower[:split], by_upper[:split])
    else:
        _through_ranks(lower[:split], upper[:split], by_lower[:split], by_upper[:split])
    _through_ranks(lower[split:], upper[split:], by_lower[split:], by_upper[split:])
    for cell in range(len(effects)):
        a, b = _levels(cells, np.uint64(cell))
        effects[cell] = by_upper[a] + by_upper[b]
    n = dot(cells.weights, None)
    mean = dot(effects, cells.weights) / n
    for cell in range(len(effects)):
        effects[cell] = (effects[cell] - mean) / n


@template
def influence_values(
    cells: Cells, rho: float, found: Evaluation, standardised: bool
) -> tuple[Floats, Floats]:
    """For a row of each cell, its score and its centred effect on the total score.

    Their sum over the information is the row's influence on rho. With `standardised`, the first
    variable's points come from its mean and sd, and not from its ranks.
    """
    scores, effects = np.empty(len(cells.weights)), np.empty(len(cells.weights))
    by_ends = np.zeros((2, len(cells.lower)))
    if cells.rectangles:
        _score_rectangles(cells, rho, found.masses, np.empty(5 * _BLOCK), scores, by_ends)
    _score_strips_and_points(cells, rho, found.strips, scores, by_ends)
    _through_margins(cells, standardised, by_ends, effects)
    return scores, effects


@kernel
def cell_influence(cells: Cells, rho: float, standardised: bool) -> Floats:
    """How far one more row of each cell would move the two-step estimate, which is `rho`."""
    found = room_to_evaluate(cells)
    information = -along_rho(cells, rho, found)[2]
    scores, effects = influence_values(cells, rho, found, standardised)
    for cell in range(len(scores)):
        scores[cell] = (scores[cell] + effects[cell]) / information
    return scores
