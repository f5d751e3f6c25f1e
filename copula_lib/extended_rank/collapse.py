"""Updates a coarse column's regression and thresholds with its latents integrated out.

Under strong dependence, or with a rare level, the latents of a coarse column pin the parameters
they were drawn from. Keep only the smallest latent of each level, as that level's threshold: what
remains is an ordered probit regression on the other columns, with those cases pinned to the cuts.
"""

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import add_multiple, cholesky, solve_lower, solve_upper
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.probit import ordered_probit
from copula_lib.numerics.stream import Stream, exponential, normal
from copula_lib.numerics.sums import dot
from copula_lib.numerics.truncated import draw_truncated


@step
def _add_prior(
    parameters: Floats, j: int, root: float, scale: Floats, gradient: Floats, information: Floats
) -> float:
    """The inverse-Wishart prior of the slopes b: sqrt(K[j,j]) S[j,-j] b - b' S[-j,-j] b / 2."""
    others = len(scale) - 1
    cuts = len(parameters) - others
    total = 0.0
    for k in range(others):
        linear, quadratic = root * scale[j, k + (k >= j)], 0.0
        for m in range(others):
            entry = scale[k + (k >= j), m + (m >= j)]
            quadratic += entry * parameters[cuts + m]
            information[cuts + k, cuts + m] += entry
        gradient[cuts + k] += linear - quadratic
        total += parameters[cuts + k] * (linear - 0.5 * quadratic)
    return total


@step
def _set_slopes(precision: Floats, j: int, old: Floats, new: Floats) -> None:
    """Change column j's regression; its residual variance and the other columns' law stay."""
    root = np.sqrt(precision[j, j])
    for k in range(len(new)):
        row = k + (k >= j)
        precision[j, row] = precision[row, j] = -new[k] * root
        for m in range(len(new)):
            precision[row, m + (m >= j)] += new[k] * new[m] - old[k] * old[m]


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
    z: Floats,
    mean: Floats,
    starts: Integers,
    rows: Integers,
    j: int,
    latent: Floats,
    precision: Floats,
    scale: Floats,
    climbing: bool,
    stream: Stream,
    work: Floats,
) -> float:
    """One Metropolis step from a Newton proposal; if it is taken, the latents are drawn afresh.

    Returns the share of the latents' information on the slopes that the levels alone retain.
    """
    n, cuts, others = len(z), len(starts) - 2, len(latent) - 1
    size, root = cuts + others, np.sqrt(precision[j, j])
    design, pinned = np.zeros((others, n)), np.empty(cuts, np.int64)
    current, proposed = np.zeros(size), np.zeros(size)
    for cut in range(cuts):
        current[cut] = np.inf
        for i in range(starts[cut + 1], starts[cut + 2]):
            if z[i] < current[cut]:
                current[cut], pinned[cut] = z[i], i
    for k in range(others):
        current[cuts + k] = -precision[j, k + (k >= j)] / root
        source, predictor = latent[k + (k >= j)], design[k]
        for i in range(n):
            predictor[i] = source[rows[i]]

    here, drift, factor = ordered_probit(design, starts, pinned, current)
    retained = _retained(factor, current[cuts:], mean[:n])
    here += _add_prior(current, j, root, scale, drift, factor)
    forward = cholesky(factor)
    solve_lower(factor, drift)
    for k in range(size):
        noise = normal(stream)
        forward -= 0.5 * noise * noise
        drift[k] += noise
    solve_upper(factor, drift)
    for k in range(size):
        proposed[k] = current[k] + drift[k]

    there, back, factor = ordered_probit(design, starts, pinned, proposed)
    there += _add_prior(proposed, j, root, scale, back, factor)
    backward = cholesky(factor)
    solve_lower(factor, back)
    for k in range(size):
        for m in range(k, size):
            back[k] += factor[m, k] * drift[m]
        backward -= 0.5 * back[k] * back[k]
    taken = there - here + backward - forward > -exponential(stream)
    if not (taken or (climbing and there > here)):
        return retained

    _set_slopes(precision, j, current[cuts:], proposed[cuts:])
    for k in range(others):
        add_multiple(mean[:n], drift[cuts + k], design[k])
        for i in range(n, len(mean)):
            mean[i] += drift[cuts + k] * latent[k + (k >= j), rows[i]]
    lower, upper = work[0], work[1]
    for level in range(cuts + 1):
        floor = proposed[level - 1] if level else -UNBOUNDED
        ceiling = proposed[level] if level < cuts else UNBOUNDED
        for i in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
            lower[i], upper[i] = floor, ceiling
    draw_truncated(lower, upper, mean, stream, z)
    for cut in range(cuts):
        z[pinned[cut]] = proposed[cut]
    return retained
