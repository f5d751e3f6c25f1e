"""Which partial correlations count as edges of the conditional dependence graph."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from copula_lib.numerics.arrays import Floats, blocks


def discoveries(partial: Floats, rate: float) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's rule, on draws of shape (pair, chain, draw).

    The rule needs tail probabilities far below 1 / draws, so they come from a normal
    approximation on Fisher's z scale.
    """
    from scipy.stats import false_discovery_control

    if not 0 < rate < 1:
        raise ValueError(f"false_discovery_rate must lie between 0 and 1; got {rate!r}")
    tails = np.empty(len(partial))
    for block in blocks(*partial.shape):
        z = np.arctanh(partial[block])
        tails[block] = 2 * ndtr(-np.abs(z.mean(axis=(1, 2))) / z.std(axis=(1, 2)))
    return false_discovery_control(tails) <= rate
