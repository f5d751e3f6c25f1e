"""Updates a coarse column's regression and thresholds with its latents integrated out.

Under strong dependence, or with a rare level, the latents of a coarse column pin the parameters
they were drawn from. Keep only the smallest latent of each level, as that level's threshold: what
remains is an ordered probit regression on the other variables, with those cases pinned to the cuts.
"""

import numpy as np

from copula_lib.extended_rank.latents.effects import extra_residual
from copula_lib.extended_rank.latents.gibbs import level_extreme
from copula_lib.extended_rank.latents.state import (
    ECHO,
    EFFECT_SD,
    Latents,
    Manner,
    Ordering,
    Regression,
    SortedColumn,
    column_of,
)
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel, step, template
from copula_lib.numerics.linalg import (
    add_multiple,
    add_outer,
    add_rows,
    cholesky,
    gram,
    multiply,
    solve_lower,
    solve_upper,
)
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.probit import ordered_probit
from copula_lib.numerics.stream import exponential, normal
from copula_lib.numerics.sums import dot
from copula_lib.numerics.truncated import draw_truncated


@kernel
def _prior(
    latents: Latents,
    j: int,
    n: int,
    root: float,
    regression: Regression,
    manner: Manner,
    now: Floats,
) -> tuple[Floats, Floats]:
    """The pull and curve of the movable slopes and effects, whose values are `now`.

    Beside the model's own prior, each extra row is a residual that is linear in them.
    """
    others, size = manner.movable, len(now)
    pull, curve, change = np.zeros(size), np.zeros((size, size)), np.zeros(size)
    for k in range(others):
        pull[k] = regression.pull[k]
        for m in range(others):
            curve[k, m] = regression.curve[k, m]
    for at in range(n, latents.variables.shape[1]):
        for k in range(size):
            if k < others:
                change[k] = latents.variables[regression.sources[k], at]
            else:
                change[k] = -1.0 / EFFECT_SD if k - others == at - n else 0.0
        at_zero = extra_residual(latents, j, root, regression, at) + dot(change, now)
        add_multiple(pull, at_zero, change)
        add_outer(curve, 1.0, change)
    return pull, curve


@step
def _add_prior(
    parameters: Floats, prior: tuple[Floats, Floats], gradient: Floats, information: Floats
) -> float:
    """The log prior of the slopes, with its gradient and curvature added to those given."""
    pull, curve = prior
    cuts, total = len(parameters) - len(pull), 0.0
    for k in range(len(pull)):
        quadratic = 0.0
        for m in range(len(pull)):
            quadratic += curve[k, m] * parameters[cuts + m]
            information[cuts + k, cuts + m] += curve[k, m]
        gradient[cuts + k] += pull[k] - quadratic
        total += parameters[cuts + k] * (pull[k] - 0.5 * quadratic)
    return total


@step
def _retained(information: Floats, slopes: Floats, mean: Floats) -> float:
    """Observed over complete information, for a change in the overall size of the slopes."""
    cuts = len(information) - len(slopes)
    observed = 0.0
    for k in range(len(slopes)):
        row = information[cuts + k, cuts:]
        observed += slopes[k] * (2.0 * dot(slopes[:k], row) + slopes[k] * row[k])
    return observed / dot(mean, mean)


@template
def _predictor(
    ordering: Ordering, latents: Latents, regression: Regression, manner: Manner, k: int
) -> Floats:
    """The movable slopes' variables come first, and then the covariates."""
    if k < manner.movable:
        return latents.variables[regression.sources[k]]
    return ordering.background.covariates[k - manner.movable]


@step
def _read_regression(
    ordering: Ordering,
    latents: Latents,
    j: int,
    root: float,
    regression: Regression,
    manner: Manner,
    slopes: Floats,
    design: Floats,
) -> None:
    """The movable slopes and effects, and their predictors in the order of the observed cells."""
    rows = ordering.rows[j]
    effects = column_of(latents, j)[len(rows) :]
    for k in range(len(slopes)):
        source, predictor = _predictor(ordering, latents, regression, manner, k), design[k]
        for i in range(len(predictor)):
            predictor[i] = source[rows[i]]
        is_slope = k < manner.movable
        slopes[k] = (
            regression.slopes[k] if is_slope else root * EFFECT_SD * effects[k - manner.movable]
        )


@step
def _move_regression(
    ordering: Ordering,
    latents: Latents,
    j: int,
    root: float,
    regression: Regression,
    manner: Manner,
    change: Floats,
    cells: SortedColumn,
) -> None:
    """Add `change` to the movable slopes and effects, and bring every cell's mean up to date."""
    rows, by_row, mean = ordering.rows[j], cells.drawn, cells.mean
    effects = column_of(latents, j)[len(rows) :]
    multiply(by_row, 0.0)
    add_rows(by_row, change[: manner.movable], latents.variables, regression.sources)
    add_multiple(regression.slopes[: manner.movable], 1.0, change)
    for k in range(manner.movable_effects):
        effects[k] += change[manner.movable + k] / (root * EFFECT_SD)
        add_multiple(by_row, change[manner.movable + k], ordering.background.covariates[k])
    for i in range(len(rows)):
        mean[i] += by_row[rows[i]]


@kernel
def refit(
    ordering: Ordering,
    latents: Latents,
    j: int,
    root: float,
    regression: Regression,
    manner: Manner,
    cells: SortedColumn,
) -> None:
    """Draw the regression from the observed cells' latents, with only the gaps integrated out.

    This is for a column that is mostly gaps, and has too many levels for `collapse`. Ranks do
    not notice a shift of all the observed latents, so those follow their mean.
    """
    seen, size = (
        ordering.starts[ordering.offsets[j + 1] - 1],
        manner.movable + manner.movable_effects,
    )
    design, slopes, change = np.zeros((size, seen)), np.zeros(size), np.zeros(size)
    _read_regression(ordering, latents, j, root, regression, manner, slopes, design)
    information, centres = np.zeros((size, size)), np.zeros(size)
    for k in range(size):
        predictor = design[k]
        centres[k] = centre = dot(predictor, None) / seen
        for i in range(seen):
            predictor[i] -= centre
    gram(design, information)
    for k in range(size):
        change[k] = dot(design[k], cells.z) - dot(design[k], cells.mean)
    prior = _prior(latents, j, len(cells.z), root, regression, manner, slopes)
    _add_prior(slopes, prior, change, information)
    cholesky(information)
    solve_lower(information, change)
    for k in range(size):
        change[k] = (1.0 - ECHO) * change[k] + np.sqrt(1.0 - ECHO * ECHO) * normal(latents.stream)
    solve_upper(information, change)
    _move_regression(ordering, latents, j, root, regression, manner, change, cells)
    z, shift = cells.z, dot(centres, change)
    for i in range(seen):
        z[i] += shift


@kernel
def collapse(
    ordering: Ordering,
    latents: Latents,
    j: int,
    root: float,
    regression: Regression,
    manner: Manner,
    cells: SortedColumn,
) -> tuple[bool, float]:
    """One Metropolis step from a Newton proposal; if it is taken, the latents are drawn afresh.

    Returns whether it was, and the share of the observed cells' information on the slopes that
    their levels alone retain.
    """
    rows, starts = ordering.rows[j], ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
    n, cuts, others = starts[-1], len(starts) - 2, manner.movable + manner.movable_effects
    z, mean, size, stream = cells.z[:n], cells.mean, cuts + others, latents.stream
    design, pinned = np.empty((others, n)), np.empty(cuts, np.int64)
    current, proposed = np.zeros(size), np.zeros(size)
    for cut in range(cuts):
        current[cut], pinned[cut] = level_extreme(z, starts, cut + 1, -1.0), starts[cut + 1]
        while z[pinned[cut]] > current[cut]:
            pinned[cut] += 1
    _read_regression(ordering, latents, j, root, regression, manner, current[cuts:], design)
    moved, offset = mean[:n], cells.centre[:0]  # the parts of the mean that can and cannot change
    if others < len(regression.slopes) + latents.variables.shape[1] - len(rows):
        moved, offset = cells.drawn[:n], cells.centre[:n]
        multiply(moved, 0.0)
        add_rows(moved, current[cuts:], design, None)
        for i in range(n):
            offset[i] = mean[i] - moved[i]

    prior = _prior(latents, j, len(rows), root, regression, manner, current[cuts:])
    echo = 0.0 if manner.climbing else ECHO
    fresh = np.sqrt(1.0 - echo * echo)
    here, drift, factor = ordered_probit(design, offset, starts, pinned, current)
    retained = _retained(factor, current[cuts:], moved)
    here += _add_prior(current, prior, drift, factor)
    forward = cholesky(factor)
    solve_lower(factor, drift)
    for k in range(size):
        noise = normal(stream)
        forward -= 0.5 * noise * noise
        drift[k] = (1.0 - echo) * drift[k] + fresh * noise
    solve_upper(factor, drift)
    for k in range(size):
        proposed[k] = current[k] + drift[k]

    there, back, factor = ordered_probit(design, offset, starts, pinned, proposed)
    there += _add_prior(proposed, prior, back, factor)
    backward = cholesky(factor)
    solve_lower(factor, back)
    for k in range(size):
        back[k] *= 1.0 - echo
        for m in range(k, size):
            back[k] += factor[m, k] * drift[m]
        backward -= 0.5 * (back[k] / fresh) ** 2
    taken = there - here + backward - forward > -exponential(stream)
    if not (taken or (manner.climbing and there > here)):
        return False, retained

    _move_regression(ordering, latents, j, root, regression, manner, drift[cuts:], cells)
    lower, upper = cells.lower, cells.upper
    for level in range(cuts + 1):
        floor = proposed[level - 1] if level else -UNBOUNDED
        ceiling = proposed[level] if level < cuts else UNBOUNDED
        for i in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
            lower[i], upper[i] = floor, ceiling
    draw_truncated(lower, upper, mean, stream, z)
    for cut in range(cuts):
        z[pinned[cut]] = proposed[cut]
    return True, retained
