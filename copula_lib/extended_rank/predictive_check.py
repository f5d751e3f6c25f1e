"""Sets a column's observed distribution, within groups, beside that of replicated tables."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from copula_lib.extended_rank.predictive import Predictive
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice, check_count, tail_probabilities
from copula_lib.ranks.table import position_of

_REPLICATES = 400  # ten fall beyond each end of a 95% interval
_MOST_VALUES, _MOST_GROUPS = 25, 6  # a column with more levels is cut at its quantiles
MAX_GIVEN = 4  # their groups already number 1,296
_MOST_CROSSED = 5_000  # groups; only clusters or unordered covariates can make so many


def _bins(predictive: Predictive, j: int, most: int) -> tuple[Integers, list[Hashable]]:
    """The bin of each level of column j, and the bins' labels."""
    levels = predictive.levels[j]
    values = predictive.data.iloc[predictive.examples(j), j].tolist()
    if not (column := predictive.coded[j]).ordered:
        return np.arange(levels.size), list(column.labels or ())
    if levels.size <= most:
        return np.arange(levels.size), values
    quantile = (levels.mid_ranks() - 0.5) * most // levels.starts[-1]
    _, firsts, bins = np.unique(quantile, return_index=True, return_inverse=True)
    shown = [f"{value:.6g}" if isinstance(value, float) else str(value) for value in values]
    ends = zip(firsts, [*firsts[1:] - 1, levels.size - 1], strict=True)
    return bins, [shown[a] if a == b else f"{shown[a]} to {shown[b]}" for a, b in ends]


def predictive_check(
    predictive: Predictive,
    names: Sequence[Hashable],
    statistic: str,
    level: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """`names` is the checked column, then the grouping ones. Rows with a gap are left out."""
    check_choice("statistic", statistic, ("shares", "mean"))
    check_count("the number of given columns", len(names) - 1, least=0, most=MAX_GIVEN)
    positions = [position_of(name, predictive.data) for name in (*names[1:], names[0])]
    if len(set(positions)) < len(positions):
        raise ValueError(f"a column is named twice in {list(names)}")
    if positions[-1] >= predictive.draws.p:
        raise ValueError(f"{names[0]!r} is adjusted for, so it can only be among the given columns")
    limits = [_MOST_GROUPS] * (len(names) - 1) + [_MOST_VALUES]
    bins, labels = zip(*map(_bins, [predictive] * len(names), positions, limits), strict=True)
    shape = tuple(map(len, labels))
    check_count("the number of groups", math.prod(shape[:-1]), most=_MOST_CROSSED)
    values = predictive.coded[positions[-1]].values[predictive.examples(positions[-1])]

    def figures(codes: Sequence[Integers]) -> tuple[Floats, Floats]:
        """The statistic, with a row for each group, and each group's size."""
        cells = np.ravel_multi_index(
            [each[code] for each, code in zip(bins, codes, strict=True)], shape
        )
        counts = np.bincount(cells, minlength=np.prod(shape)).reshape(-1, shape[-1])
        sizes = counts.sum(axis=1, keepdims=True)
        if statistic == "mean":
            counts = np.bincount(cells // shape[-1], values[codes[-1]], len(sizes))[:, None]
        return counts / np.where(sizes, sizes, np.nan), np.broadcast_to(sizes, counts.shape)

    observed = np.array([predictive.levels[j].codes for j in positions])
    rows = np.flatnonzero((observed >= 0).all(axis=0))
    if not len(rows):
        raise ValueError(f"columns {list(names)} are never observed in the same row")
    empirical, sizes = figures(list(observed[:, rows]))
    replicates = predictive.replicates(positions, rows, _REPLICATES, rng)
    table = pd.DataFrame([figures(codes)[0].ravel() for codes in replicates])
    lower, upper = table.quantile(list(tail_probabilities(level))).to_numpy()

    groups = [*labels[:-1], labels[-1] if statistic == "shares" else ["mean"]]
    ordered = [pd.CategoricalIndex(each, each, ordered=True) for each in groups]
    result = pd.DataFrame(
        {
            "n": sizes.ravel(),
            "empirical": empirical.ravel(),
            "predicted": table.mean().to_numpy(),
            "lower": lower,
            "upper": upper,
        },
        index=pd.MultiIndex.from_product(ordered, names=[*names[1:], names[0]]),
    )
    return result[result["n"] > 0]
