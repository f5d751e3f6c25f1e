"""Which pairs count as edges of the conditional dependence graph, at a false-discovery rate."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from copula_lib.extended_rank.correlations import Correlations
from copula_lib.numerics.arrays import Floats


def check_rate(rate: float) -> None:
    if not 0 < rate < 1:
        raise ValueError(f"false_discovery_rate must lie between 0 and 1; got {rate!r}")


def discoveries(partial: Correlations, rate: float) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's rule, on the partial correlations.

    The rule needs tail probabilities far below 1 / draws, so they come from a normal
    approximation on Fisher's z scale.
    """
    from scipy.stats import false_discovery_control

    tails = [
        2 * ndtr(-np.abs(z.mean(axis=(1, 2))) / z.std(axis=(1, 2)))
        for z in map(np.arctanh, partial.in_blocks())
    ]
    return false_discovery_control(np.concatenate(tails)) <= rate


def most_probable(probabilities: Floats, rate: float) -> NDArray[np.bool_]:
    """The largest set whose expected share of false edges is within the rate (Newton et al. 2004).

    An edge that is more likely false than true is never taken, though certain ones would cover it.
    """
    order = np.argsort(-probabilities, kind="stable")
    false_share = np.cumsum(1 - probabilities[order]) / np.arange(1, len(order) + 1)
    taken = np.empty(len(order), bool)
    taken[order] = false_share <= rate
    return taken & (probabilities >= 0.5)
