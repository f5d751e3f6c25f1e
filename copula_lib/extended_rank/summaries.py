"""Tables of posterior summaries, worked out a block at a time to bound memory."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from copula_lib.numerics.arrays import Floats, blocks
from copula_lib.numerics.checks import tail_probabilities
from copula_lib.numerics.diagnostics import diagnose, mean_size


def summarise(
    labels: pd.DataFrame, draws_of: Callable[[slice], Floats], shape: tuple[int, ...], level: float
) -> pd.DataFrame:
    """`labels` with the summaries beside them; `draws_of(rows)` is (quantity, chain, draw).

    `shape` is what it holds in memory for one quantity.
    """
    tails, parts = tail_probabilities(level), []
    for block in blocks(len(labels), *shape):
        draws = draws_of(block)
        sd = draws.std(axis=(1, 2), ddof=1)
        lower, upper = np.quantile(draws, tails, axis=(1, 2))
        rhat, bulk, tail = diagnose(draws)
        mcse = sd / np.sqrt(mean_size(draws))
        parts.append(
            np.column_stack([draws.mean(axis=(1, 2)), sd, lower, upper, rhat, bulk, tail, mcse])
        )
    names = ["mean", "sd", "lower", "upper", "rhat", "ess", "ess_tail", "mcse"]
    return labels.join(pd.DataFrame(np.concatenate(parts), columns=names))
