"""Whether factors can give the correlations of columns that are never observed together.

The columns that two parts of a questionnaire share must pin every factor. Otherwise one part's
factors can be turned or mirrored against the other's, and nothing in the data would notice.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.columns import Column
from copula_lib.ranks.table import meetings, never_together

_BEYOND_NOISE = 16.0  # a squared z, for the shared columns' loadings along one direction
_NEGLIGIBLE = 0.1  # in a correlation


class Link(NamedTuple):
    """The `new` columns meet the `shared` ones, but not the `unmet`, of those linked before."""

    new: Integers
    shared: Integers
    unmet: Integers


def links(columns: Sequence[Column], factors: int) -> list[Link]:
    """Grow a linked set from the fullest row, and refuse a column that cannot join it."""
    if (meet := meetings(columns)).all():
        return []
    seen, found = np.array([~np.isnan(column.values) for column in columns]), []
    linked = seen[:, seen.sum(axis=0).argmax()].copy()
    while not linked.all():
        counts = np.where(linked, -1, meet[:, linked].sum(axis=1))
        best = counts.argmax()
        shared, unmet = (np.flatnonzero(linked & each) for each in (meet[best], ~meet[best]))
        if len(unmet) and len(shared) < factors:
            raise ValueError(
                f"{never_together(columns, int(best), unmet[0])}, and "
                + (
                    f"{factors} factors need as many columns to link them; there are {len(shared)}"
                    if len(shared)
                    else "no other columns link them"
                )
            )
        new = np.flatnonzero((counts == len(shared)) & meet[:, shared].all(axis=1))
        found += [Link(new, shared, unmet)] * bool(len(unmet))
        linked[new] = True
    return found


def refuse_weak_links(columns: Sequence[Column], found: Sequence[Link], loadings: Floats) -> None:
    """Once the loadings are known: a direction that the shared columns lack, and others need."""
    for new, shared, unmet in found:
        rows = max(len(columns[j].values) - columns[j].gaps for j in new)
        _, sizes, directions = np.linalg.svd(loadings[shared], full_matrices=False)
        loose = directions[rows * sizes**2 < 2 * len(shared) + _BEYOND_NOISE]
        first, second = (np.linalg.norm(loadings[each] @ loose.T, axis=1) for each in (new, unmet))
        if first.max() * second.max() > _NEGLIGIBLE:
            raise ValueError(
                f"{never_together(columns, new[first.argmax()], unmet[second.argmax()])}, and "
                "the columns that link them do not load on every factor, so their correlation is "
                "unknown; fit the parts separately"
            )
