"""Rank measures of dependence as pseudo-values, in O(n log n) and with ties.

A row's pseudo-value is the estimate plus the row's influence on it, the effect through the ranks
included. So their mean is the estimate, and their variance over n is its sampling variance.
With `at`, a choice of `corners`, the rows' pseudo-values are followed by those that one more row
would have at each corner.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import multiply
from copula_lib.numerics.sums import dot
from copula_lib.ranks.levels import Levels

Corners = NDArray[np.bool_]  # (variables, corners): true where a variable is at its top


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


def corners(d: int) -> Corners:
    """Every variable at its top, or at its bottom, or one at the other end from the rest."""
    alone = np.eye(d, dtype=bool)[:, : 1 if d == 2 else d]
    tops = np.hstack([np.ones((d, 1), bool), alone])
    return np.hstack([tops, ~tops])


def lumped(variables: Sequence[Levels]) -> bool:
    """Whether one value holds half of a variable's rows, so that the rest may be rare events."""
    return any(2 * each.counts.max() >= len(each.codes) for each in variables)


def _sites(variables: Sequence[Levels], at: Corners | None) -> list[Integers]:
    """For each variable, the levels of the rows and then of the corners."""
    if at is None:
        return [each.codes for each in variables]
    pairs = zip(variables, at, strict=True)
    return [np.append(each.codes, tops * (each.size - 1)) for each, tops in pairs]


def _level_scores(levels: Levels) -> Floats:
    return (levels.mid_ranks() - 0.5) / len(levels.codes)


def uniform_scores(levels: Levels) -> Floats:
    """Mid-ranks scaled into (0, 1), with mean 1/2."""
    return _level_scores(levels)[levels.codes]


@kernel
def _ratio(terms: Floats, n: int) -> Floats:
    """Pseudo-values of the first row's mean over the geometric mean of the other rows' means.

    They come from the delta method. A mean is over the first n sites, which are the data's rows.
    """
    values, count, scale = terms[0].copy(), len(terms) - 1, 1.0
    top = dot(values[:n], None) / n
    for k in range(1, len(terms)):
        bottom = dot(terms[k][:n], None) / n
        scale *= bottom
        for site in range(len(values)):
            values[site] -= top / count * (terms[k, site] / bottom - 1)
    multiply(values, scale ** (-1 / count))
    return values


def kendall(
    x: Levels, y: Levels, explained: Sequence[float] = (0, 0, 0), at: Corners | None = None
) -> Floats:
    """Kendall's tau-b, with jackknife pseudo-values.

    `explained` is the part of cov(u, v), var(u) and var(v), for the uniform scores, that is due to
    a covariate and is to be taken out.
    """
    n, sites = len(x.codes), _sites((x, y), at)
    net = _concordance(x.rows, x.starts, y.codes, y.starts)
    if at is not None:
        ends = zip(sites[0][n:], sites[1][n:], at[0] == at[1], strict=True)
        partners = [
            np.count_nonzero((x.codes != a) & (y.codes != b)) * (1 if same else -1)
            for a, b, same in ends
        ]
        net = np.append(net, partners)
    pairs = np.array([net, n - x.counts[sites[0]], n - y.counts[sites[1]]])
    # Near independence tau is 8 cov(u, v), which sets the scale of the part to take out.
    offsets = (pairs[:, :n].sum(axis=1) / (n - 2) + np.multiply(explained, 8 * n)) / (n - 1)
    return _ratio(2 / (n - 2) * pairs - offsets[:, None], n)


def _through_ranks(levels: Levels, sites: Integers, slopes: Floats) -> Floats:
    """Each site's centred effect on a mean, by way of the rows' ranks in one variable."""
    n = len(levels.codes)
    by_level = np.bincount(levels.codes, slopes[:n]) / n
    effect = (by_level[::-1].cumsum()[::-1] - by_level / 2)[sites]
    return effect - effect[:n].mean()


def spearman(
    variables: Sequence[Levels], explained: Sequence[float] | None = None, at: Corners | None = None
) -> Floats:
    """Spearman's rho of the mid-ranks; for d > 2, its upper-orthant form (Schmid and Schmidt 2007).

    That is E[u_1 ... u_d] - 2^-d, divided by its value when all the ranks agree.
    """
    d, all_sites = len(variables), _sites(variables, at)
    doubled = [
        2 * _level_scores(each)[sites] for each, sites in zip(variables, all_sites, strict=True)
    ]
    product = np.prod(doubled, axis=0)
    top, bottoms = product - 1, []
    for levels, sites, u in zip(variables, all_sites, doubled, strict=True):
        top += _through_ranks(levels, sites, 2 * product / u)
        bottoms.append(u**d - 1 + _through_ranks(levels, sites, 2 * d * u ** (d - 1)))
    terms = np.array([top, *bottoms])
    if explained is not None:
        terms -= 4 * np.array(explained)[:, None]
    return _ratio(terms, len(variables[0].codes))


def lower_tail(x: Levels, y: Levels, share: float, at: Corners | None = None) -> Floats:
    """C(t, t) / t at t = `share`: the chance of one variable's tail, given the other's."""
    n = len(x.codes)
    u, v = (
        _level_scores(each)[sites] for each, sites in zip((x, y), _sites((x, y), at), strict=True)
    )
    low_u, low_v = u <= share, v <= share
    # Ties may move a tail's size by a quarter of itself, and rounding by one row.
    if max(abs(low[:n].mean() - share) for low in (low_u, low_v)) > share / 4 + 1 / n:
        shares = f"{low_u[:n].mean():.3g} and {low_v[:n].mean():.3g}"
        raise ValueError(
            f"ties leave no tail of {share:.3g}: the nearest hold {shares} of the rows"
        )
    influence = (low_u & low_v).astype(float)
    if not (joint := influence[:n].mean()):
        raise ValueError(f"no row lies in the {share:.3g} tail of both variables; widen `tail`")
    for own, low, other in ((u, low_u, low_v), (v, low_v, low_u)):
        distance = np.abs(own[:n] - share)
        at_threshold = distance <= max(share / 2, distance.min())
        influence -= other[:n][at_threshold].mean() * low  # the copula's slope there
    return (joint + influence - influence[:n].mean()) / np.sqrt(low_u[:n].mean() * low_v[:n].mean())
