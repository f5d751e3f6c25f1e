"""The ordered probit likelihood, shared by the polyserial estimator and the sampler."""

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import add_multiple
from copula_lib.numerics.normal import UNBOUNDED, above, interval
from copula_lib.numerics.sums import dot


@step
def _add_up(
    design: Floats,
    offset: Floats,
    starts: Integers,
    pinned: Integers,
    parameters: Floats,
    case_weights: Floats | None,
    arrays: tuple[Floats, Floats, Floats],
) -> float:
    """The work of `weighted_probit`, in arrays of zeros."""
    (predictors, n), cuts = design.shape, len(starts) - 2
    gradient, information, room = arrays
    lower, upper, terms = room[0], room[1], room[2]
    at_lower, at_upper, linear = room[3], room[4], room[5]
    add_multiple(linear[: len(offset)], 1.0, offset)
    for k in range(predictors):
        add_multiple(linear, parameters[cuts + k], design[k])
    for level in range(cuts + 1):
        floor = parameters[level - 1] if level else -UNBOUNDED
        ceiling = parameters[level] if level < cuts else UNBOUNDED
        if not floor < ceiling:
            return -np.inf
        for i in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
            lower[i], upper[i] = floor - linear[i], ceiling - linear[i]
    if cuts == 1:
        for i in range(n):
            low, high = lower[i], upper[i]
            terms[i], ratio = above(low if low + high > 0.0 else -high)
            at_lower[i], at_upper[i] = (ratio, 0.0) if low + high > 0.0 else (0.0, ratio)
    else:
        for i in range(n):
            terms[i], at_lower[i], at_upper[i] = interval(lower[i], upper[i])
    for i in pinned:
        terms[i], at_lower[i], at_upper[i] = -0.5 * lower[i] * lower[i], lower[i], 0.0

    # From here `lower` and `upper` hold the information between the linear predictor and each cut.
    log_likelihood = dot(terms, case_weights)
    for i in range(n):
        score = at_lower[i] - at_upper[i]
        terms[i] = score
        lower[i] = at_lower[i] * (score - lower[i])
        upper[i] = at_upper[i] * (upper[i] - score)
    for i in pinned:
        lower[i] = 1.0
    plain_at_upper = at_upper  # a product of the two ratios takes the weight only once
    if case_weights is not None:
        plain_at_upper = room[6]
        add_multiple(plain_at_upper, 1.0, at_upper)
        for row in range(5):  # all but the linear predictor
            for i in range(n):
                room[row, i] *= case_weights[i]
    for level in range(cuts + 1):
        first, last = starts[level], starts[level + 1]
        coupling = dot(at_lower[first:last], plain_at_upper[first:])
        if 0 < level < cuts:
            information[level, level - 1] = -coupling
        for side in range(1 if level == 0 else 0, 1 if level == cuts else 2):
            cut = level - 1 + side
            ratios, weights = (at_upper, upper) if side else (at_lower, lower)
            ratios, weights = ratios[first:last], weights[first:last]
            gradient[cut] += (2 * side - 1) * dot(ratios, None)
            information[cut, cut] += coupling + dot(weights, None)
            for k in range(predictors):
                information[cuts + k, cut] -= dot(weights, design[k, first:])
    for k in range(predictors):
        predictor = design[k]
        gradient[cuts + k] = dot(terms, predictor)
        for i in range(n):
            linear[i] = (lower[i] + upper[i]) * predictor[i]
        for other in range(k + 1):
            information[cuts + k, cuts + other] = dot(linear, design[other])
    return log_likelihood


@kernel
def weighted_probit(
    design: Floats,
    offset: Floats,
    starts: Integers,
    pinned: Integers,
    parameters: Floats,
    case_weights: Floats | None,
) -> tuple[float, Floats, Floats]:
    """Log likelihood, gradient and observed information (lower triangle).

    `design` has a row for each predictor and a column for each case; cases are sorted by level,
    and level l begins at `starts[l]`. `parameters` holds the cuts, then the slopes. The latent of a
    case in `pinned` lies exactly on its level's lower cut; the list is empty, or has one per cut.
    `offset` is added to the linear predictor, or is empty. Without `case_weights`, the code for
    them is not compiled.
    """
    size, rows = len(parameters), 6 if case_weights is None else 7
    arrays = np.zeros(size), np.zeros((size, size)), np.zeros((rows, design.shape[1]))
    value = _add_up(design, offset, starts, pinned, parameters, case_weights, arrays)
    return value, arrays[0], arrays[1]


@kernel
def ordered_probit(
    design: Floats, offset: Floats, starts: Integers, pinned: Integers, parameters: Floats
) -> tuple[float, Floats, Floats]:
    """`weighted_probit` where every case counts once."""
    return weighted_probit(design, offset, starts, pinned, parameters, None)
