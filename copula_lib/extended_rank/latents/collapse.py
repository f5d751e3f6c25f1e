"""Updates a coarse column's regression and thresholds with its latents integrated out.

Under strong dependence, or with a rare level, the latents of a coarse column pin the parameters
they were drawn from. Keep only the smallest latent of each level, as that level's threshold: what
remains is an ordered probit regression on the other variables, with those cases pinned to the cuts.
"""

import numpy as np

from copula_lib.extended_rank.latents.state import Cells, Manner, Regression
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import add_multiple, cholesky, multiply, solve_lower, solve_upper
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.probit import ordered_probit
from copula_lib.numerics.stream import Stream, exponential, normal
from copula_lib.numerics.sums import dot
from copula_lib.numerics.truncated import draw_truncated


@step
def _add_prior(
    parameters: Floats, others: int, regression: Regression, gradient: Floats, information: Floats
) -> float:
    """The log prior of the slopes, with its gradient and curvature added to those given."""
    cuts = len(parameters) - others
    total = 0.0
    for k in range(others):
        linear, quadratic = regression.pull[k], 0.0
        for m in range(others):
            entry = regression.curve[k, m]
            quadratic += entry * parameters[cuts + m]
            information[cuts + k, cuts + m] += entry
        gradient[cuts + k] += linear - quadratic
        total += parameters[cuts + k] * (linear - 0.5 * quadratic)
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
    cells: Cells,
    starts: Integers,
    rows: Integers,
    variables: Floats,
    regression: Regression,
    manner: Manner,
    stream: Stream,
) -> tuple[bool, float]:
    """One Metropolis step from a Newton proposal; if it is taken, the latents are drawn afresh.

    Returns whether it was, and the share of the latents' information on the slopes that the levels
    alone retain.
    """
    n, cuts, others = starts[-1], len(starts) - 2, manner.movable
    z, mean, size = cells.z[:n], cells.mean, cuts + others
    design, pinned = np.zeros((others, n)), np.empty(cuts, np.int64)
    current, proposed = np.zeros(size), np.zeros(size)
    for cut in range(cuts):
        current[cut] = np.inf
        for i in range(starts[cut + 1], starts[cut + 2]):
            if z[i] < current[cut]:
                current[cut], pinned[cut] = z[i], i
    for k in range(others):
        current[cuts + k] = regression.slopes[k]
        source, predictor = variables[regression.sources[k]], design[k]
        for i in range(n):
            predictor[i] = source[rows[i]]
    moved, offset = mean[:n], cells.centre[:0]  # the parts of the mean that can and cannot change
    if others < len(regression.slopes):
        moved, offset = cells.drawn[:n], cells.centre[:n]
        multiply(moved, 0.0)
        for k in range(others):
            add_multiple(moved, current[cuts + k], design[k])
        for i in range(n):
            offset[i] = mean[i] - moved[i]

    here, drift, factor = ordered_probit(design, offset, starts, pinned, current)
    retained = _retained(factor, current[cuts:], moved)
    here += _add_prior(current, others, regression, drift, factor)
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
    there += _add_prior(proposed, others, regression, back, factor)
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
        regression.slopes[k] = proposed[cuts + k]
        add_multiple(mean[:n], drift[cuts + k], design[k])
        for i in range(n, len(mean)):
            mean[i] += drift[cuts + k] * variables[regression.sources[k], rows[i]]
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
