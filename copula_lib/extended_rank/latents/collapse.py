"""Updates a coarse column's regression and thresholds with its latents integrated out.

Under strong dependence, or with a rare level, the latents of a coarse column pin the parameters
they were drawn from. Keep only the smallest latent of each level, as that level's threshold: what
remains is an ordered probit regression on the other variables, with those cases pinned to the cuts.
"""

import numpy as np

from copula_lib.extended_rank.latents.effects import extra_residual
from copula_lib.extended_rank.latents.state import (
    EFFECT_SD,
    Cells,
    Latents,
    Manner,
    Ordering,
    Regression,
)
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    add_outer,
    cholesky,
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


@kernel
def collapse(
    ordering: Ordering,
    latents: Latents,
    j: int,
    root: float,
    regression: Regression,
    manner: Manner,
    cells: Cells,
) -> tuple[bool, float]:
    """One Metropolis step from a Newton proposal; if it is taken, the latents are drawn afresh.

    Returns whether it was, and the share of the latents' information on the slopes that the levels
    alone retain.
    """
    rows, starts = ordering.rows[j], ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
    variables, covariates, stream = (
        latents.variables,
        ordering.background.covariates,
        latents.stream,
    )
    effects = variables[len(variables) - len(latents.collapsed) + j, len(rows) :]
    n, cuts, slopes = starts[-1], len(starts) - 2, manner.movable
    others = slopes + manner.movable_effects
    z, mean, size = cells.z[:n], cells.mean, cuts + others
    design, pinned = np.zeros((others, n)), np.empty(cuts, np.int64)
    current, proposed = np.zeros(size), np.zeros(size)
    for cut in range(cuts):
        current[cut] = np.inf
        for i in range(starts[cut + 1], starts[cut + 2]):
            if z[i] < current[cut]:
                current[cut], pinned[cut] = z[i], i
    for k in range(others):
        if k < slopes:
            current[cuts + k], source = regression.slopes[k], variables[regression.sources[k]]
        else:
            current[cuts + k], source = (
                root * EFFECT_SD * effects[k - slopes],
                covariates[k - slopes],
            )
        predictor = design[k]
        for i in range(n):
            predictor[i] = source[rows[i]]
    moved, offset = mean[:n], cells.centre[:0]  # the parts of the mean that can and cannot change
    if others < len(regression.slopes) + len(effects):
        moved, offset = cells.drawn[:n], cells.centre[:n]
        multiply(moved, 0.0)
        for k in range(others):
            add_multiple(moved, current[cuts + k], design[k])
        for i in range(n):
            offset[i] = mean[i] - moved[i]

    prior = _prior(latents, j, len(rows), root, regression, manner, current[cuts:])
    here, drift, factor = ordered_probit(design, offset, starts, pinned, current)
    retained = _retained(factor, current[cuts:], moved)
    here += _add_prior(current, prior, drift, factor)
    forward = cholesky(factor)
    solve_lower(factor, drift)
    for k in range(size):
        noise = normal(stream)
        forward -= 0.5 * noise * noise
        drift[k] += noise
    solve_upper(factor, drift)
    for k in range(size):
        proposed[k] = current[k] + drift[k]

    there, back, factor = ordered_probit(design, offset, starts, pinned, proposed)
    there += _add_prior(proposed, prior, back, factor)
    backward = cholesky(factor)
    solve_lower(factor, back)
    for k in range(size):
        for m in range(k, size):
            back[k] += factor[m, k] * drift[m]
        backward -= 0.5 * back[k] * back[k]
    taken = there - here + backward - forward > -exponential(stream)
    if not (taken or (manner.climbing and there > here)):
        return False, retained

    for k in range(others):
        if k < slopes:
            regression.slopes[k], source = proposed[cuts + k], variables[regression.sources[k]]
        else:
            effects[k - slopes] = proposed[cuts + k] / (root * EFFECT_SD)
            source = covariates[k - slopes]
        add_multiple(mean[:n], drift[cuts + k], design[k])
        for i in range(n, len(mean)):
            mean[i] += drift[cuts + k] * source[rows[i]]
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
