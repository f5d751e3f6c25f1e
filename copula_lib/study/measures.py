"""Performance measures with their Monte Carlo standard errors (Morris, White and Crowther 2019).

Each function takes one method's records in one cell, and gives {measure: (value, mcse)}.
"""

import math

import numpy as np

from copula_lib.numerics.arrays import Floats

Measure = tuple[float, float]
UNKNOWN: Measure = (math.nan, math.nan)


def _mean(values: Floats) -> Measure:
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return (float(values[0]), math.nan) if len(values) else UNKNOWN
    return float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values)))


def _share(flags: np.ndarray) -> Measure:
    if not len(flags):
        return UNKNOWN
    share = float(flags.mean())
    return share, math.sqrt(share * (1 - share) / len(flags))


def _root(measure: Measure) -> Measure:
    root = math.sqrt(measure[0])
    return root, measure[1] / (2 * root) if root else measure[1]


def run_measures(records: np.ndarray) -> dict[str, Measure]:
    """Shares of all the replicates, and the cost of a fit."""
    status = records["status"]
    return {
        "failure_rate": _share((status == b"failed") | (status == b"not_estimable")),
        "boundary_rate": _share(status == b"boundary"),
        "unconverged_rate": _share(status == b"unconverged"),
        "seconds_per_fit": _mean(records["seconds"]),
        "ess": _mean(records["ess"]),
    }


def _relative_precision(estimates: Floats, reference: Floats) -> Measure:
    """Percent gain over the reference method, on the replicates that both estimated."""
    both = ~np.isnan(estimates + reference)
    if both.sum() < 3 or not (np.ptp(estimates[both]) and np.ptp(reference[both])):
        return UNKNOWN
    (own, shared), (_, theirs) = np.cov(estimates[both], reference[both])
    unexplained = max(1 - shared**2 / (own * theirs), 0)
    return 100 * (theirs / own - 1), 200 * theirs / own * math.sqrt(unexplained / (both.sum() - 1))


def _sd(values: Floats) -> Measure:
    if len(values) < 2:
        return UNKNOWN
    sd = float(values.std(ddof=1))
    return sd, sd / math.sqrt(2 * (len(values) - 1))


def _model_se_error(model_se: Measure, estimates: Floats) -> Measure:
    """In percent, against the sd of the same replicates: those with a standard error."""
    sd, sd_error = _sd(estimates)
    if not sd:
        return UNKNOWN
    ratio = model_se[0] / sd
    return 100 * (ratio - 1), 100 * math.hypot(model_se[1], ratio * sd_error) / sd


def scalar_measures(records: np.ndarray, reference: Floats) -> dict[str, Measure]:
    """Over the replicates with an estimate. One without an interval counts as not covering."""
    precision = _relative_precision(records["estimate"], reference)
    records = records[~np.isnan(records["estimate"])]
    estimates, lower, upper, count = (
        records["estimate"],
        records["lower"],
        records["upper"],
        len(records),
    )
    truth = float(records["truth"][0]) if count else math.nan
    bias, mse, model_se = (
        _mean(estimates - truth),
        _mean((estimates - truth) ** 2),
        _root(_mean(records["se"] ** 2)),
    )
    has_intervals = not np.isnan(lower).all() or (records["status"] == b"boundary").any()

    def of_intervals(flags: np.ndarray) -> Measure:
        return _share(flags) if has_intervals else UNKNOWN

    return {
        "bias": bias,
        "relative_bias": (bias[0] / truth, bias[1] / abs(truth)) if truth else UNKNOWN,
        "empirical_se": _sd(estimates),
        "mse": mse,
        "rmse": _root(mse),
        "model_se": model_se,
        "model_se_error": _model_se_error(model_se, estimates[~np.isnan(records["se"])]),
        "relative_precision": precision,
        "coverage": of_intervals((lower <= truth) & (truth <= upper)),
        "bias_eliminated_coverage": of_intervals(
            (lower <= truth + bias[0]) & (truth + bias[0] <= upper)
        ),
        "rejection_rate": of_intervals((lower > 0) | (upper < 0)),
        "interval_length": _mean(upper - lower),
    }


def curve_measures(records: np.ndarray) -> dict[str, Measure]:
    return {name: _mean(records[name]) for name in ("ise", "coverage", "band_width")}
