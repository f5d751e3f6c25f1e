"""Rank measures of dependence as pseudo-values, in O(n log n) and with ties.

A row's pseudo-value is the estimate plus the row's influence on it, the effect through the ranks
included. So their mean is the estimate, and their variance over n is its sampling variance.
"""

from collections.abc import Sequence

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.ranks.levels import Levels


@step
def _balance(tree: Integers, level: int, seen: int) -> int:
    """Of the `seen` rows in a Fenwick tree, those below a level minus those above it."""
    total = -seen
    for node in (level, level + 1):
        while node > 0:
            total += tree[node]
            node &= node - 1
    return total


@kernel
def _concordance(
    rows: Integers, starts: Integers, codes: Integers, other_starts: Integers
) -> Floats:
    """For each row, its concordant minus its discordant partners.

    Sweeping up the first variable, sum(sign) over the rows below is read off a tree; the sum over
    the rows above is the sum over all, less those below and those tied.
    """
    n, size = len(rows), len(other_starts)
    tree, net = np.zeros(size, np.int64), np.zeros(n)
    for level in range(len(starts) - 1):
        first, last = starts[level], starts[level + 1]
        for row in rows[first:last]:
            net[row] = _balance(tree, codes[row], first)
        for row in rows[first:last]:
            node = codes[row] + 1
            while node < size:
                tree[node] += 1
                node += node & -node
        for row in rows[first:last]:
            net[row] += _balance(tree, codes[row], last) if last - first > 1 else net[row]
    for row in range(n):
        net[row] -= other_starts[codes[row]] + other_starts[codes[row] + 1] - n
    return net


def uniform_scores(levels: Levels) -> Floats:
    """Mid-ranks scaled into (0, 1), with mean 1/2."""
    return ((levels.mid_ranks() - 0.5) / len(levels.codes))[levels.codes]


def _ratio(top: Floats, bottoms: Sequence[Floats]) -> Floats:
    """Pseudo-values of a mean divided by the geometric mean of others, by the delta method."""
    means = [bottom.mean() for bottom in bottoms]
    relative = sum(bottom / mean for bottom, mean in zip(bottoms, means, strict=True)) / len(means)
    return (top - top.mean() * (relative - 1)) / np.prod(means) ** (1 / len(means))


def kendall(x: Levels, y: Levels, explained: Sequence[float] = (0, 0, 0)) -> Floats:
    """Kendall's tau-b, with jackknife pseudo-values.

    `explained` is the part of cov(u, v), var(u) and var(v), for the uniform scores, that is due to
    a covariate and is to be taken out.
    """
    n = len(x.codes)
    net = _concordance(x.rows, x.starts, y.codes, y.starts)
    untied = [(n - np.diff(each.starts))[each.codes] for each in (x, y)]
    top, *bottoms = (
        (2 * pairs - pairs.sum() / (n - 1)) / (n - 2) - 8 * part * n / (n - 1)
        for pairs, part in zip((net, *untied), explained, strict=True)
    )
    return _ratio(top, bottoms)


def _through_ranks(levels: Levels, slopes: Floats) -> Floats:
    """Each row's centred effect on a mean, by way of the other rows' ranks in one variable."""
    by_level = np.bincount(levels.codes, slopes) / len(slopes)
    effect = (by_level[::-1].cumsum()[::-1] - by_level / 2)[levels.codes]
    return effect - effect.mean()


def spearman(variables: Sequence[Levels], explained: Sequence[float] | None = None) -> Floats:
    """Spearman's rho of the mid-ranks; for d > 2, its upper-orthant form (Schmid and Schmidt 2007).

    That is E[u_1 ... u_d] - 2^-d, divided by its value when all the ranks agree.
    """
    d = len(variables)
    doubled = [2 * uniform_scores(each) for each in variables]
    product = np.prod(doubled, axis=0)
    top, bottoms = product - 1, []
    for levels, u in zip(variables, doubled, strict=True):
        top += _through_ranks(levels, 2 * product / u)
        bottoms.append(u**d - 1 + _through_ranks(levels, 2 * d * u ** (d - 1)))
    if explained is not None:
        top, *bottoms = (
            each - 4 * part for each, part in zip((top, *bottoms), explained, strict=True)
        )
    return _ratio(top, bottoms)


def lower_tail(x: Levels, y: Levels, share: float) -> Floats:
    """C(t, t) / t at t = `share`: the chance of one variable's tail, given the other's."""
    u, v = uniform_scores(x), uniform_scores(y)
    low_u, low_v = u <= share, v <= share
    if not (low_u & low_v).any():
        raise ValueError(f"no row lies in the {share:.3g} tail of both variables; widen `tail`")
    influence = (low_u & low_v).astype(float)
    joint = influence.mean()
    for own, low, other in ((u, low_u, low_v), (v, low_v, low_u)):
        distance = np.abs(own - share)
        at_threshold = distance <= max(share / 2, distance.min())
        influence -= other[at_threshold].mean() * low  # the copula's slope there
    return (joint + influence - influence.mean()) / np.sqrt(low_u.mean() * low_v.mean())
