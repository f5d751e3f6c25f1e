"""Convergence diagnostics of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).

Draws have the shape (quantity, chain, draw), and each function returns one value per quantity.
"""

import numpy as np
from scipy.special import ndtri

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.sums import dot


@kernel
def _sizes(centred: Floats, within: Floats, pooled: Floats) -> Floats:
    """Geyer's initial monotone sequence. Lags are summed only until the sequence ends."""
    quantities, chains, n = centred.shape
    total = chains * n
    sizes = np.zeros(quantities)
    for q in range(quantities):
        time, previous = -1.0, np.inf
        for even in range(0, n - 2, 2):
            first = pair = 0.0
            for lag in range(even, even + 2):
                covariance = 0.0
                for chain in range(chains):
                    covariance += dot(centred[q, chain, lag:], centred[q, chain])
                correlation = 1.0 - (within[q] - covariance / total) / pooled[q] if lag else 1.0
                first = correlation if lag == even else first
                pair += correlation
            if not pair > 0.0:
                time += first if first > 0.0 else 0.0
                break
            previous = pair if pair < previous else previous
            time += 2.0 * previous
        floor = 1.0 / np.log10(total)
        sizes[q] = total / (time if time > floor else floor) if pooled[q] > 0.0 else np.nan
    return sizes


def _halves(draws: Floats) -> Floats:
    quantities, chains, n = draws.shape
    if n % 2:
        draws = np.delete(draws, n // 2, axis=2)
    return np.ascontiguousarray(draws, dtype=float).reshape(quantities, 2 * chains, n // 2)


@kernel
def _variances(halves: Floats) -> tuple[Floats, Floats, Floats]:
    """Centred draws, the mean variance within chains, and the pooled variance."""
    quantities, chains, n = halves.shape
    centred, means = np.empty(halves.shape), np.empty(chains)
    within, pooled = np.empty(quantities), np.empty(quantities)
    for q in range(quantities):
        squares = between = 0.0
        for chain in range(chains):
            own, deviations = halves[q, chain], centred[q, chain]
            means[chain] = mean = dot(own, None) / n
            for i in range(n):
                deviations[i] = own[i] - mean
            squares += dot(deviations, deviations) / chains
        for mean in means:
            between += (mean - dot(means, None) / chains) ** 2 / (chains - 1)
        within[q], pooled[q] = squares / (n - 1), squares / n + between
    return centred, within, pooled


@kernel
def _mid_scores(values: Floats, ascending: Integers, table: Floats) -> Floats:
    """Tied values share the score of their mean rank; `table` has the score of each half rank."""
    scores = np.empty_like(values)
    for q in range(len(values)):
        own, order, first = values[q], ascending[q], 0
        for last in range(len(own)):
            if last == len(own) - 1 or own[order[last + 1]] != own[order[last]]:
                for k in range(first, last + 1):
                    scores[q, order[k]] = table[first + last]
                first = last + 1
    return scores


@kernel
def _fold(values: Floats, ascending: Integers) -> tuple[Floats, Integers]:
    """Distances from the median, and their order, by merging the two sides from their far ends."""
    distances, order, n = np.empty_like(values), np.empty_like(ascending), values.shape[1]
    for q in range(len(values)):
        own, rows, distance, low, high = values[q], ascending[q], distances[q], 0, n - 1
        median = (own[rows[(n - 1) // 2]] + own[rows[n // 2]]) / 2
        for i in range(n):
            distance[i] = abs(own[i] - median)
        for k in range(n - 1, -1, -1):
            below = distance[rows[low]] > distance[rows[high]]
            order[q, k] = rows[low if below else high]
            low, high = low + below, high - 1 + below
    return distances, order


def mean_size(draws: Floats) -> Floats:
    """Effective sample size for the mean."""
    return _sizes(*_variances(_halves(draws)))


def plain_rhat(draws: Floats) -> Floats:
    """Split R-hat without ranks, which costs far less than `diagnose`."""
    _, within, pooled = _variances(_halves(draws))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(pooled / within)


def diagnose(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """Rank-normalised split R-hat, bulk effective size and tail effective size."""
    halves = _halves(draws)
    flat = halves.reshape(len(halves), -1)
    ascending, count = flat.argsort(axis=1), flat.shape[1]
    table = ndtri((np.arange(2, 2 * count + 1) / 2 - 0.375) / (count + 0.25))  # Blom's scores
    bulk, folded = (
        _variances(_mid_scores(values, order, table).reshape(halves.shape))
        for values, order in ((flat, ascending), _fold(flat, ascending))
    )
    ranks = [int(share * (count - 1)) for share in (0.05, 0.95)]
    low, high = np.take_along_axis(flat, ascending[:, ranks], axis=1).T[:, :, None, None]
    with np.errstate(divide="ignore", invalid="ignore"):  # tied draws can be constant once folded
        rhat = np.sqrt(np.fmax(bulk[2] / bulk[1], folded[2] / folded[1]))
    tails = [_sizes(*_variances((halves <= cut).astype(float))) for cut in (low, high)]
    return rhat, _sizes(*bulk), np.fmin(*tails)
