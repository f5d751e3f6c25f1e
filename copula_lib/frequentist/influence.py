"""Each cell's influence on a two-step estimate: its score, and its effect by way of the margins."""

import numpy as np

from copula_lib.frequentist.contingency import sides, table_likelihood
from copula_lib.frequentist.latent_cells import Cells, along_rho, strip_end
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.bivariate_normal import bivariate_density, strip_between, strip_density
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.normal import UNBOUNDED, density, interval
from copula_lib.numerics.sums import dot

# A cell's score for rho, and its derivatives in the lower and upper ends of each of its two levels.
Score = tuple[float, float, float, float, float]


# Cells are scored in blocks, with one row of this length for each term. Since the rows' offsets are
# constants, the compiler sees that they do not overlap, and vectorises the loops.
_BLOCK = 64


@formula
def _corner(h: float, k: float, rho: float) -> tuple[float, float, float]:
    """The bivariate density, and its derivatives in h and in k."""
    height = bivariate_density(h, k, rho)
    scaled = height * (1.0 / ((1.0 - rho) * (1.0 + rho)))
    return height, scaled * (rho * k - h), scaled * (rho * h - k)


@formula
def _of_rectangle(
    left: float, right: float, bottom: float, top: float, rho: float, mass: float
) -> Score:
    lb, lt = _corner(left, bottom, rho), _corner(left, top, rho)
    rb, rt = _corner(right, bottom, rho), _corner(right, top, rho)
    per_mass = 1.0 / mass
    score = (rt[0] - lt[0] - rb[0] + lb[0]) * per_mass
    return (
        score,
        (lb[1] - lt[1] + score * strip_between(left, bottom, top, rho, lb[0], lt[0])) * per_mass,
        (rt[1] - rb[1] - score * strip_between(right, bottom, top, rho, rb[0], rt[0])) * per_mass,
        (lb[2] - rb[2] + score * strip_between(bottom, left, right, rho, lb[0], rb[0])) * per_mass,
        (rt[2] - lt[2] - score * strip_between(top, left, right, rho, lt[0], rt[0])) * per_mass,
    )


@formula
def _of_strip(point: float, bottom: float, top: float, rho: float) -> Score:
    """The derivative in a point is shared between its two ends."""
    per_sd = 1.0 / np.sqrt((1.0 - rho) * (1.0 + rho))
    low, low_slope = strip_end(point, bottom, rho, per_sd)
    high, high_slope = strip_end(point, top, rho, per_sd)
    _, at_low, at_high = interval(low, high)
    score = at_high * high_slope - at_low * low_slope
    by_low = at_low * per_sd * (low * low_slope + score)
    by_high = at_high * per_sd * (high * high_slope + score)
    by_point = 0.5 * (rho * (by_high - by_low) - (at_high - at_low) * per_sd**3)
    shift = rho * per_sd**3
    return score, by_point, by_point, by_low - at_low * shift, at_high * shift - by_high


@formula
def _of_point(a: float, b: float, rho: float) -> Score:
    variance = (1.0 - rho) * (1.0 + rho)
    score = (rho * variance + (1.0 + rho * rho) * a * b - rho * (a * a + b * b)) / variance**2
    by_a = (0.5 * (1.0 + rho * rho) * b - rho * a) / variance**2
    by_b = (0.5 * (1.0 + rho * rho) * a - rho * b) / variance**2
    return score, by_a, by_a, by_b, by_b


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
            _store(room, k, _of_rectangle(left, right, bottom, top, rho, room[k]))
    elif kind == 1:
        for k in range(count):
            point, bottom, top = room[_BLOCK + k], room[3 * _BLOCK + k], room[4 * _BLOCK + k]
            _store(room, k, _of_strip(point, bottom, top, rho))
    else:
        for k in range(count):
            _store(room, k, _of_point(room[_BLOCK + k], room[3 * _BLOCK + k], rho))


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
    for cell in range(size):
        effects[cell] = by_upper[np.uint64(levels[0, cell])] + by_upper[np.uint64(levels[1, cell])]
    mean = dot(effects, weights) / n
    for cell in range(size):
        effects[cell] = (effects[cell] - mean) / n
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


@kernel
def table_derivatives(
    cells: Cells, parameters: Floats
) -> tuple[float, Floats, Floats, Floats, Floats]:
    """A table's log likelihood, gradient and information, and its cells' masses and scores.

    The scores are (parameters, cells). Differences of the gradient would not do for the
    information, since a level of tiny weight is narrower than any nudge.
    """
    (rows, columns), size, rho = cells.table.shape, len(parameters), parameters[-1]
    masses, information = np.full((rows, columns), np.nan), np.zeros((size, size))
    value, _, curvature = table_likelihood(cells.table, parameters, False, masses)
    fitted, scores = np.empty(cells.rectangles), np.zeros((size, cells.rectangles))
    information[-1, -1] = -curvature
    for cell in range(cells.rectangles):
        i, j, weight = cells.levels[0, cell], cells.levels[1, cell] - rows, cells.weights[cell]
        ends, mass = sides(parameters, rows, columns, i, j), masses[i, j]
        cuts = i - 1, i, rows + j - 2, rows + j - 1  # the parameter that each end is, if bounded
        by_rho = _of_rectangle(ends[0], ends[1], ends[2], ends[3], rho, mass)
        fitted[cell], scores[-1, cell] = mass, by_rho[0]
        for end in range(4):
            if abs(ends[end]) == UNBOUNDED:
                continue
            cut, sign, across = cuts[end], 1.0 if end % 2 else -1.0, 2 if end < 2 else 0
            score = sign * strip_density(ends[end], ends[across], ends[across + 1], rho) / mass
            low = sign * _corner(ends[end], ends[across], rho)[0] / mass
            high = sign * _corner(ends[end], ends[across + 1], rho)[0] / mass
            scores[cut, cell] = score
            information[-1, cut] -= weight * by_rho[end + 1]
            information[cut, cut] += weight * (score * (score + ends[end]) + rho * (high - low))
            for other in range(end):
                if abs(ends[other]) < UNBOUNDED:
                    shared = 0.0 if end // 2 == other // 2 else high if other % 2 else -low
                    information[cut, cuts[other]] += weight * (
                        score * scores[cuts[other], cell] - shared
                    )
    gradient = np.empty(size)
    for k in range(size):
        gradient[k] = dot(scores[k], cells.weights)
        for other in range(k):
            information[other, k] = information[k, other]
    return value, gradient, information, fitted, scores
