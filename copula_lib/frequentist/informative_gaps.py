"""Warns where a column foretells another's gaps, since a pair's complete rows are then unfair."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.pairs import Variable

_FALSE_ALARMS = 0.04  # the share of tables with random gaps that may be warned about, at most
_BEYOND_CHANCE = 5.5  # the least z to warn of; a million normal ones pass it at that rate
_LEAST_GAPS = 10  # with fewer, the scores of a rare level are too far from normal for that z


def warn_of_informative_gaps(variables: Sequence[Variable], design: SurveyDesign | None) -> None:
    """Compares each column's normal scores between the rows with and without another's gaps."""
    gappy = [each for each in variables if each.column.gaps]
    if not gappy:
        return
    gaps = np.array([each.levels.codes < 0 for each in gappy], np.float32)
    by_chance = -ndtri(_FALSE_ALARMS / (2 * len(gappy) * len(variables)))
    for variable in variables:
        scores = np.nan_to_num(variable.normal_scores(design))
        weights = (variable.levels.codes >= 0) * (design.weights if design else 1.0)
        centred = (scores - scores @ weights / weights.sum()) * (weights > 0)
        standard = centred / np.sqrt(centred**2 @ weights / weights.sum())
        totals, counts = np.array([standard * weights, weights], np.float32) @ gaps.T
        shares = counts / weights.sum()
        sd = np.sqrt((counts * (1 - shares)).clip(_LEAST_GAPS))
        # A skewed column's total has a long tail on one side (Cornish and Fisher's expansion).
        skew = (standard**2 * standard @ weights / weights.sum()) * (1 - 2 * shares) / sd
        bars = (by_chance + np.sign(totals) * skew * (by_chance**2 - 1) / 6).clip(_BEYOND_CHANCE)
        excess = np.abs(totals) / sd - bars
        worst = excess.argmax()
        if excess[worst] <= 0:
            continue
        if design:  # whole clusters may have the gaps, and heavy rows count for more than one
            variance = design.variance(standard * (gaps[worst] - shares[worst]))
            if totals[worst] ** 2 <= _BEYOND_CHANCE**2 * variance:
                continue
        warnings.warn(
            f"the gaps in {gappy[worst].column.name!r} depend on {variable.column.name!r}, which "
            "biases pairwise estimates" + "; rank_likelihood allows for that" * (design is None),
            stacklevel=3,
        )
        return
