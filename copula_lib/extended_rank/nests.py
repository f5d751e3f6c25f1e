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


def _short_of_ends(ordering: Ordering) -> dict[tuple[int, int], Integers]:
    """For (column, 1) the observed rows below its highest level; for -1, above its lowest."""
    found = {}
    for j, rows in enumerate(ordering.rows):
        starts = ordering.starts[ordering.offsets[j] : ordering.offsets[j + 1]]
        for sign, short in ((1, rows[: starts[-2]]), (-1, rows[starts[1] : starts[-1]])):
            if _LEAST_EXPECTED <= len(short) <= starts[-1] - _LEAST_EXPECTED:
                found[j, sign] = short
    return found


def find_nests(ordering: Ordering) -> list[Nest]:
    """No column is in two. Each nest grows by the column that is nearest to its last."""
    short = _short_of_ends(ordering)
    if len({j for j, _ in short}) < 2:
        return []
    ends = sorted(short, key=lambda end: len(short[end]) / ordering.observed(end[0]))
    marks = np.zeros((len(ends), ordering.rows.shape[1]), bool)
    for own, end in zip(marks, ends, strict=True):
        own[short[end]] = True
    packed, used, nests = np.packbits(marks, axis=1), set[int](), []

    def inner(outer: tuple[int, int]) -> tuple[int, int] | None:
        if outer not in short:
            return None
        apart = ~(packed & packed[ends.index(outer)]).any(axis=1)
        for j, sign in (ends[k] for k in np.flatnonzero(apart)[::-1]):
            if j != outer[0] and j not in used:
                first, second = (ordering.rows[k, : ordering.observed(k)] for k in (outer[0], j))
                corner = np.isin(short[outer], second).sum() * np.isin(short[j, sign], first).sum()
                if corner > _LEAST_EXPECTED * np.isin(first, second).sum():
                    return j, -sign
        return None

    for end in ends:
        members = [end]
        while end[0] not in used or len(members) > 1:
            if not (following := inner(members[-1])):
                break
            members.append(following)
            used.update((end[0], following[0]))
        if len(members) > 1:
            columns, signs = np.transpose(members)
            nests.append(Nest(columns.copy(), signs.astype(float)))
    return nests
