"""What figures need of the replicates, in few enough rows to publish."""

import numpy as np

from copula_lib.engine.performance import mean_of
from copula_lib.engine.values import Json

QUANTILES = {"q025": 0.025, "q25": 0.25, "median": 0.5, "q75": 0.75, "q975": 0.975}
_ZIP_INTERVALS = 100  # one for each centile
_TINY = 1e-100  # so that an interval of no width can be ranked


def distribution(records: np.ndarray, truth: float) -> list[Json]:
    estimates = records["estimate"][~np.isnan(records["estimate"])]
    if not len(estimates):
        return []
    quantiles = np.quantile(estimates, list(QUANTILES.values())).tolist()
    return [{"truth": truth, **dict(zip(QUANTILES, quantiles, strict=True))}]


def zipped(records: np.ndarray, truth: float) -> list[Json]:
    """Intervals at evenly spaced ranks of |error| / half-width, so that the misses come last."""
    records = records[~np.isnan(records["lower"])]
    error = records["estimate"] - truth
    reach = np.abs(np.where(error > 0, records["lower"], records["upper"]) - records["estimate"])
    ranked = records[np.argsort(np.abs(error) / (reach + _TINY), kind="stable")]
    count = min(_ZIP_INTERVALS, len(ranked))
    shares = (np.arange(count) + 0.5) / max(count, 1)
    return [
        {"centile": 100 * share, "truth": truth, "lower": row["lower"], "upper": row["upper"]}
        for share, row in zip(shares, ranked[(shares * len(ranked)).astype(int)], strict=True)
    ]


def losses(records: np.ndarray, truth: np.ndarray | float) -> dict[str, np.ndarray]:
    """For each record, the terms of the measures that are plain means; NaN with no estimate."""
    error = records["estimate"] - truth
    covered = (records["lower"] <= truth) & (truth <= records["upper"])
    has_intervals = not np.isnan(records["lower"]).all()
    return {
        "bias": error,
        "mse": error**2,
        "coverage": np.where(np.isnan(error) | (not has_intervals), np.nan, covered),
        "interval_length": records["upper"] - records["lower"],
    }


def by_replicate(values: np.ndarray) -> np.ndarray:
    """The mean over each replicate's estimands, which are not independent of each other."""
    counts = (~np.isnan(values)).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(counts, counts, np.nan)


def differences(records: np.ndarray, reference: np.ndarray, truth: np.ndarray) -> list[Json]:
    """A method minus another, on the same samples. The arrays are (replicates, estimands)."""
    own, theirs = losses(records, truth), losses(reference, truth)
    paired = {name: mean_of(by_replicate(own[name] - theirs[name])) for name in own}
    return [
        {"measure": name, "value": value, "mcse": mcse} for name, (value, mcse) in paired.items()
    ]
