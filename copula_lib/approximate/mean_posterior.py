"""The posterior of a mean under its empirical likelihood, with room for values never seen."""

import numpy as np

from copula_lib.approximate.empirical import solve_dual
from copula_lib.approximate.importance import normalise
from copula_lib.approximate.prior import Prior
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel

_NODES = np.sinh(np.linspace(0, 3.5, 13))[1:]  # in standard errors from the estimate
_GRID = np.linspace(0, 1, 400)  # on each side; steps are then under 3% of the distance from it
_PRIOR_POINTS = 1000  # join the grid, so that a prior narrower than its steps is not missed


@kernel
def _log_ratios(values: Floats, means: Floats, tilted: bool) -> Floats:
    """At each of the means, of which the first is the values' own."""
    log_ratios, moments = np.zeros(len(means)), np.empty((1, len(values)))
    for k in range(1, len(means)):
        for row in range(len(values)):
            moments[0, row] = values[row] - means[k]
        log_ratios[k] = solve_dual(moments, tilted)[0]
    return log_ratios


def _one_side(values: Floats, furthest: float, points: Floats, tilted: bool) -> Floats:
    """The log likelihood of a mean at `points` above 0, for centred `values`.

    It is solved at a few nodes, as its root is nearly linear. The usual empirical likelihood gives
    no mass to a cell that was never seen, however plausible. Here a share of the mass may move to
    the `furthest` value that a row could have, which costs each seen row that share.
    """
    n, reach = len(values), values.max()
    nodes = reach * np.tanh(np.append(0, _NODES) * values.std() / np.sqrt(n) / reach)
    nodes = nodes.clip(max=reach * (1 - 1e-9))
    at_nodes = _log_ratios(values, nodes, tilted)
    roots = np.sqrt(-2 * at_nodes.clip(-1e100, 0))
    seen = -0.5 * np.interp(points, nodes, roots, right=np.inf) ** 2
    if furthest <= reach:
        return seen
    offsets = at_nodes - n * np.log(furthest - nodes)
    unseen = offsets.max() + n * np.log((furthest - points).clip(1e-300))
    return np.where(points > nodes[offsets.argmax()], np.maximum(seen, unseen), seen)


def _bartlett_factor(centred: Floats) -> float:
    """The mean of -2 log ratio at the truth (DiCiccio, Hall and Romano 1991), from the sample."""
    squares = centred**2
    variance = squares.mean()
    kurtosis, skew = (squares**2).mean() / variance**2, (squares * centred).mean() / variance**1.5
    return 1 + (kurtosis / 2 - skew**2 / 3) / len(centred)


def draw_mean(
    values: Floats,
    possible: Floats,
    bounds: tuple[float, float],
    tilted: bool,
    prior: Prior | None,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """Draws by inversion on a grid. `possible` holds values that a further row could take."""
    centre, se = values.mean(), values.std() / np.sqrt(len(values))
    points = centre + se * np.sinh(
        np.arcsinh(np.ptp(bounds) / se) * np.append(-_GRID - 1e-9, _GRID)
    )
    if prior:
        points = np.append(points, prior.sample(_PRIOR_POINTS, rng))
    points = np.unique(points.clip(*bounds))
    log_density, centred = np.empty(len(points)), values - centre
    for sign, side in ((-1, points < centre), (1, points >= centre)):
        furthest = (sign * (possible - centre)).max(initial=0)
        log_density[side] = _one_side(sign * centred, furthest, abs(points[side] - centre), tilted)
    log_density /= _bartlett_factor(centred)
    if len(possible):
        # A flat prior would expect a whole row in a cell never seen, however rare its two events.
        # Half the mass on each side of the estimate gives the mid-p interval instead.
        for side in (points < centre, points >= centre):
            if mass := np.trapezoid(np.exp(log_density[side]), points[side]):
                log_density[side] -= np.log(mass)
    if prior:
        log_density += np.nan_to_num(
            prior.log_density(points[:, None]), posinf=-np.inf, neginf=-np.inf
        )
    density = normalise(log_density)
    cumulative = np.append(0, (np.diff(points) * (density[1:] + density[:-1])).cumsum())
    order, shares = rng.permutation(draws), np.empty(draws)
    shares[order] = (order + rng.random(draws)) / draws  # ascending, which `interp` finds quickest
    return np.interp(shares * cumulative[-1], cumulative, points)[order]
