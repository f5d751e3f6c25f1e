"""Rejection ABC."""

from collections.abc import Callable
from typing import Any

import numpy as np

from copula_lib.approximate.draws import Draws
from copula_lib.approximate.prior import Prior, plain
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_count

MAX_SIMULATIONS = 50_000_000
_BATCH = 2_000


def keep_nearest(
    parameters: Floats, distances: Floats, tolerance: float | None, keep: float | None
) -> Draws:
    """The parameters within `tolerance`, or else the nearest fraction `keep` of them."""
    if tolerance is None:
        count = max(1, round((keep or 0.01) * len(distances)))
        kept = np.sort(np.argpartition(distances, count - 1)[:count])
        kept = kept[np.isfinite(distances[kept])]
    else:
        kept = np.flatnonzero(distances <= tolerance)
    if not len(kept):
        raise ValueError(
            f"no simulation was kept; the nearest lay at distance {np.fmin.reduce(distances):.3g}"
        )
    return Draws(parameters[kept], float(len(kept)), tolerance=float(distances[kept].max()))


def rejection_abc(
    observed: Any,
    prior: Any,
    simulator: Callable[[Any, np.random.Generator], Any],
    summary: Callable[[Any], Any] = np.asarray,
    distance: Callable[[Any, Any], Any] | None = None,
    *,
    tolerance: float | None = None,
    keep: float | None = None,
    simulations: int = 100_000,
    vectorised: bool = False,
    seed: Seed = None,
) -> Draws:
    """Keep the prior draws whose simulated data resemble the observed.

    Parameters
    ----------
    prior : a frozen scipy.stats distribution, a list of them, or a function of a generator.
    simulator : `simulator(parameter, rng)` returns a data set.
    summary, distance : `distance(summary(simulated), summary(observed))`; Euclidean by default.
    tolerance, keep : the largest distance to keep, or the fraction to keep (by default 0.01).
    vectorised : the three functions take and return stacks, with a simulation in each row.
    """
    check_count("simulations", simulations, most=MAX_SIMULATIONS)
    if tolerance is not None and (keep is not None or not tolerance >= 0):
        raise ValueError("give either a tolerance of at least 0 or a fraction to keep, not both")
    if keep is not None and not 0 < keep <= 1:
        raise ValueError(f"keep must lie in (0, 1]; got {keep}")
    rng = np.random.default_rng(seed)
    parameters = plain(Prior(prior).sample(simulations, rng))
    target = summary(np.asarray(observed)[None])[0] if vectorised else summary(observed)
    distances = np.empty(simulations)
    for start in range(0, simulations, _BATCH):
        batch, out = parameters[start : start + _BATCH], distances[start : start + _BATCH]
        if vectorised:
            summaries = summary(simulator(batch, rng))
        else:
            summaries = [summary(simulator(each, rng)) for each in batch]
        if distance is None:
            if np.size(summaries[0]) != np.size(target):
                raise ValueError(
                    f"a simulation's summary has {np.size(summaries[0])} numbers, "
                    f"and that of the observed data has {np.size(target)}"
                )
            gaps = np.reshape(summaries, (len(batch), -1)) - np.ravel(target)
            out[:] = np.linalg.norm(gaps, axis=1)
        else:
            out[:] = (
                distance(summaries, target)
                if vectorised
                else [distance(each, target) for each in summaries]
            )
    return keep_nearest(parameters, distances, tolerance, keep)
