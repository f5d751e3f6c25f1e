"""Performance measures with their Monte Carlo standard errors (Morris, White and Crowther 2019).

Each function takes one method's records in one cell, and gives {measure: (value, mcse)}.
"""

import math
from typing import Any

import numpy as np

from copula_lib.engine.answers import BOUNDARY, FAILED, UNCONVERGED
from copula_lib.numerics.arrays import Floats

Measured = tuple[float, float]  # a value and its Monte Carlo standard error
UNKNOWN: Measured = (math.nan, math.nan)


def mean_of(values: Floats) -> Measured:
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return (float(values[0]), math.nan) if len(values) else UNKNOWN
    return float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values)))


def _share(flags: Any) -> Measured:
    if not len(flags):
        return UNKNOWN
    share = float(flags.mean())
    return share, math.sqrt(share * (1 - share) / len(flags))


def root_of(measure: Measured) -> Measured:
    root = math.sqrt(measure[0])
    return root, measure[1] / (2 * root) if root else measure[1]


def run_measures(records: np.ndarray) -> dict[str, Measured]:
    """Shares of all the replicates, and the cost of a fit; `records` is (replicates, estimands)."""
    status = records["status"]
    return {
        "failure_rate": _share((status >= FAILED).any(axis=1)),
        "boundary_rate": _share((status == BOUNDARY).any(axis=1)),
        "unconverged_rate": _share((status == UNCONVERGED).any(axis=1)),
        "seconds_per_fit": mean_of(records["seconds"][:, 0]),
        "ess": mean_of(records["ess"].min(axis=1)),
    }


def _relative_precision(estimates: Floats, reference: Floats) -> Measured:
    """Percent gain over the reference method, on the replicates that both estimated."""
    both = ~np.isnan(estimates + reference)
    if both.sum() < 3 or not (np.ptp(estimates[both]) and np.ptp(reference[both])):
        return UNKNOWN
    (own, shared), (_, theirs) = np.cov(estimates[both], reference[both])
    unexplained = max(1 - shared**2 / (own * theirs), 0)
    return 100 * (theirs / own - 1), 200 * theirs / own * math.sqrt(unexplained / (both.sum() - 1))


def _sd(values: Floats) -> Measured:
    if len(values) < 2:
        return UNKNOWN
    sd = float(values.std(ddof=1))
    return sd, sd / math.sqrt(2 * (len(values) - 1))


def _model_se_error(model_se: Measured, estimates: Floats) -> Measured:
    """In percent, against the sd of the same replicates: those with a standard error."""
    sd, sd_error = _sd(estimates)
    if not sd:
        return UNKNOWN
    ratio = model_se[0] / sd
    return 100 * (ratio - 1), 100 * math.hypot(model_se[1], ratio * sd_error) / sd


def scalar_measures(records: np.ndarray, truth: float, reference: Any) -> dict[str, Measured]:
    """Over the replicates with an estimate. One without an interval counts as not covering."""
    precision = _relative_precision(records["estimate"], reference)
    records = records[~np.isnan(records["estimate"])]
    estimates, lower, upper = records["estimate"], records["lower"], records["upper"]
    bias, mse, model_se = (
        mean_of(estimates - truth),
        mean_of((estimates - truth) ** 2),
        root_of(mean_of(records["se"] ** 2)),
    )
    has_intervals = not np.isnan(lower).all() or (records["status"] == BOUNDARY).any()

    def of_intervals(flags: np.ndarray) -> Measured:
        return _share(flags) if has_intervals else UNKNOWN

    return {
        "bias": bias,
        "relative_bias": (bias[0] / truth, bias[1] / abs(truth)) if truth else UNKNOWN,
        "empirical_se": _sd(estimates),
        "mse": mse,
        "rmse": root_of(mse),
        "model_se": model_se,
        "model_se_error": _model_se_error(model_se, estimates[~np.isnan(records["se"])]),
        "relative_precision": precision,
        "coverage": of_intervals((lower <= truth) & (truth <= upper)),
        "bias_eliminated_coverage": of_intervals(
            (lower <= truth + bias[0]) & (truth + bias[0] <= upper)
        ),
        "rejection_rate": of_intervals((lower > 0) | (upper < 0)),
        "interval_length": mean_of(upper - lower),
    }
