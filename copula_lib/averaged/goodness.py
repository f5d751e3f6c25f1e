"""A parametric bootstrap test of the best family, whose samples have the data's ties."""

import math
from collections.abc import Sequence

import numpy as np

from copula_lib.averaged.member import Candidate, Member
from copula_lib.averaged.mixture import average
from copula_lib.frequentist.estimate import FitTest, simulated_pvalue
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.levels import Levels, sort_levels

# Where the CDFs are compared: closer together in the tails, where families differ most.
_SHARES = (1 - np.cos(np.pi * np.arange(1, 16) / 16)) / 2


def _parameter(member: Member) -> float:
    return float(member.parameters(np.array([member.mean]))[0])


def replicate(rows: TiedRows, member: Member, rng: np.random.Generator) -> tuple[Levels, Levels]:
    """A sample from the member, whose k-th smallest value takes the level of the data's."""
    sample = member.copula.sample(rows.n, _parameter(member), rng)
    codes = np.empty((2, rows.n))
    for out, levels, values in zip(codes, rows.levels, sample.T, strict=True):
        out[values.argsort()] = levels.codes[levels.rows]
    return sort_levels(codes[0]), sort_levels(codes[1])


def _cuts(levels: Levels) -> Integers:
    """For each of `_SHARES`, the first level that starts at or above it; ties stay together."""
    return np.unique(
        np.searchsorted(levels.starts, _SHARES * len(levels.codes)).clip(1, levels.size - 1)
    )


def _distance(rows: TiedRows, member: Member) -> float:
    """The mean squared gap between the empirical and fitted copulas, weighted to the tails."""
    cuts = [_cuts(levels) for levels in rows.levels]
    counts: Floats = np.zeros([len(each) + 1 for each in cuts])
    pairs = list(zip(cuts, rows.levels, strict=True))
    np.add.at(counts, tuple(np.searchsorted(at, levels.codes, "right") for at, levels in pairs), 1)
    u, v = np.ix_(*(levels.starts[at] / rows.n for at, levels in pairs))
    seen = counts.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] / rows.n
    gaps = seen - member.copula.cdf(u, v, _parameter(member))
    return rows.n * float(np.mean(gaps**2 / (u * (1 - u) * v * (1 - v))))


def bootstrap_test(
    rows: TiedRows,
    best: Member,
    candidates: Sequence[Candidate],
    samples: int,
    rng: np.random.Generator,
) -> FitTest:
    """Each sample chooses its own best family, as the data did."""
    statistic = _distance(rows, best)
    if all(levels.size == 2 for levels in rows.levels):  # every family fits a 2 x 2 table
        return FitTest(statistic, 0, math.nan)
    simulated = np.empty(samples)
    for k in range(samples):
        sample = TiedRows.of(*replicate(rows, best, rng))
        simulated[k] = _distance(sample, average(sample, candidates).best())
    return FitTest(statistic, None, simulated_pvalue(statistic, simulated))
