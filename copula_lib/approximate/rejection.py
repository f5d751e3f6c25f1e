"""Rejection ABC."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from copula_lib.approximate.draws import Draws
from copula_lib.approximate.prior import Prior, as_users_see
from copula_lib.numerics.arrays import Floats, Seed, with_gaps
from copula_lib.numerics.checks import check_count

MAX_SIMULATIONS = 50_000_000
_BATCH = 2_000  # simulations held at once: few enough for memory, and enough to vectorise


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


def _observed_summary(observed: Any, summary: Callable[[Any], Any]) -> tuple[Any, int]:
    """The summary, and how many rows had to be dropped for it."""
    observed = with_gaps(observed) if np.ma.isMaskedArray(observed) else observed
    target = summary(observed)
    if not _has_gap(target):
        return target, 0
    values = with_gaps(observed)
    complete = ~np.isnan(values.reshape(len(values), -1)).any(axis=1)
    kept = observed[complete] if hasattr(observed, "shape") else values[complete]
    return summary(kept), len(values) - int(complete.sum())


def _has_gap(target: Any) -> bool:
    if isinstance(target, list | tuple):
        return any(map(_has_gap, target))
    return bool(np.any(target != target))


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
    observed : any
        The data. If their summary cannot bear a gap, NaN or masked, rows with one are dropped.
    prior : scipy.stats distribution, a list of them, or a function of a generator
    simulator : function
        `simulator(parameter, rng)` returns a data set.
    summary, distance : functions
        `distance(summary(simulated), summary(observed))`; Euclidean by default.
    tolerance, keep : float, optional
        The largest distance to keep, or else the fraction to keep, by default 0.01.
    simulations : int
        How many prior draws to try.
    vectorised : bool
        Whether the three functions take and return stacks, with a simulation in each row.
    seed : int or Generator, optional

    Returns
    -------
    Draws

    Examples
    --------
    >>> from scipy import stats
    >>> heads = rejection_abc(70, stats.uniform(), lambda p, rng: rng.binomial(100, p), seed=1)
    >>> round(float(heads.mean), 1)
    0.7
    """
    check_count("simulations", simulations, most=MAX_SIMULATIONS)
    if tolerance is not None and (keep is not None or not tolerance >= 0):
        raise ValueError("give either a tolerance of at least 0 or a fraction to keep, not both")
    if keep is not None and not 0 < keep <= 1:
        raise ValueError(f"keep must lie in (0, 1]; got {keep}")
    rng = np.random.default_rng(seed)
    parameters = as_users_see(Prior(prior).sample(simulations, rng))
    target, dropped = _observed_summary(
        observed, (lambda data: summary(np.asarray(data)[None])[0]) if vectorised else summary
    )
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
    return replace(keep_nearest(parameters, distances, tolerance, keep), dropped=dropped)
