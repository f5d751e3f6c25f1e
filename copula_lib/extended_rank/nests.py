"""Finds nested columns, such as "finished school" and "has a degree".

Each column of a nest leaves its lowest level only in rows where the one before it is at its
highest. The data then say only that their correlation is near 1, and the chains need a move of
their own for it: `models/nested.py`.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.numerics.arrays import Floats, Integers

# The rows that independent columns would put in the empty corner. With fewer, the corner may be
# empty by chance, and the other moves cope.
_LEAST_EXPECTED = 10


class Nest(NamedTuple):
    columns: Integers  # outermost first
    signs: Floats  # -1 for a column whose levels run the other way


End = tuple[int, int]  # a column, and 1 for its highest level or -1 for its lowest


def _short_of_ends(ordering: Ordering) -> dict[End, Integers]:
    """The observed rows that are not at each end, if both they and the others are enough."""
    found = {}
    for j, rows in enumerate(ordering.rows):
        starts = ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
        for sign, short in ((1, rows[: starts[-2]]), (-1, rows[starts[1] : starts[-1]])):
            if _LEAST_EXPECTED <= len(short) <= starts[-1] - _LEAST_EXPECTED:
                found[j, sign] = short
    return found


def _beyond_chance(ordering: Ordering, short: dict[End, Integers], a: End, b: End) -> bool:
    """Whether independent columns would have many rows that are short of both ends."""
    first, second = (ordering.rows[j, : ordering.observed(j)] for j, _ in (a, b))
    corner = np.isin(short[a], second).sum() * np.isin(short[b], first).sum()
    return bool(corner > _LEAST_EXPECTED * np.isin(first, second).sum())


def find_nests(ordering: Ordering) -> list[Nest]:
    """No column is in two. Each nest grows by the column that is nearest to its last."""
    short = _short_of_ends(ordering)
    if len({j for j, _ in short}) < 2:
        return []
    ends = sorted(short, key=lambda end: len(short[end]) / ordering.observed(end[0]))
    n = ordering.rows.shape[1]
    marks = np.array([np.packbits(np.bincount(short[end], minlength=n)) for end in ends])
    free, nests = set(range(len(ordering.rows))), []

    def inner(outer: End) -> End | None:
        apart = ~(marks & marks[ends.index(outer)]).any(axis=1) if outer in short else []
        for j, sign in (ends[k] for k in np.flatnonzero(apart)[::-1]):
            if j in free - {outer[0]} and _beyond_chance(ordering, short, outer, (j, sign)):
                return j, -sign
        return None

    for outermost in (end for end in ends if end[0] in free):
        members = [outermost]
        while following := inner(members[-1]):
            free -= {outermost[0], following[0]}
            members.append(following)
        if len(members) > 1:
            columns, signs = np.transpose(members)
            nests.append(Nest(columns.copy(), signs.astype(float)))
    return nests
