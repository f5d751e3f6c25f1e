"""Recognises the binary columns that spell out one unordered variable.

They exclude each other by construction, so a correlation between two of them means nothing.
"""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import first_few
from copula_lib.ranks.columns import Column

# Rows that independent columns would be expected to share. That none does then has a chance of
# exp(-this), beyond what a search among the columns explains. A lone pair with unrelated names
# needs more, since a strong negative correlation can also keep two events apart.
_EXPECTED_ROWS, _EXPECTED_ROWS_OF_A_PAIR = 8.0, 30.0
_EXHAUSTIVE_ROWS = 20  # in fewer, three columns can have exactly one 1 in each row by chance


class DummyColumnsError(ValueError):
    """Columns that are the levels of one variable. The first has the values `low` and one more."""

    def __init__(self, names: Sequence[object], low: int) -> None:
        self.names, self.low = names, low
        shown = first_few(map(repr, names))
        cause = (
            f"columns {shown} are never true in the same row, like the dummies of one variable, so "
            "their correlations would mean nothing; join them in one column, and then"
        )
        self.for_command_line = (
            f"{cause} state its --order or adjust for it with --covariates. "
            "If they are separate variables, or nested with one reversed, say so with "
            f"--order '{names[0]}={low},{low + 1}'"
        )
        super().__init__(
            f"{cause} state its order or adjust for it with rank_likelihood(table, covariates="
            "[...]). If they are separate variables, or nested with one reversed, say so with "
            f"order={{{names[0]!r}: [{low}, {low + 1}]}}"
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.names, self.low)


def _expected_if_apart(values: Floats) -> Floats:
    """For each pair that is never 1 together, the rows in which independence would have it so."""
    ones = (values == 1).astype(np.float32)
    apart = ones @ ones.T == 0
    if not apart.any():
        return np.zeros(apart.shape)
    seen = (~np.isnan(values)).astype(np.float32)
    counts = ones @ seen.T
    return apart * counts * counts.T / (seen @ seen.T).clip(1)


def _share_a_stem(columns: Sequence[Column]) -> bool:
    """As region_north and region_south do."""
    stems = [re.match(r".+?[\W_]", str(column.name)) for column in columns]
    return all(stems) and len({stem[0] for stem in stems if stem}) == 1


def find_dummies(columns: Sequence[Column]) -> Iterator[list[Column]]:
    """The sets of columns that exclude each other beyond chance. Of 1 and 2, either may be true."""
    for low, truths in ((0, [1]), (1, [1, 2])):
        ranged = (column for column in columns if (column.low, column.high) == (low, low + 1))
        binary = [column for column in ranged if not (column.values % 1 > 0).any()]
        for true in truths if len(binary) > 1 else ():
            yield from _exclusive(
                binary, 1 - abs(np.array([each.values for each in binary]) - true)
            )


def _exclusive(binary: list[Column], values: Floats) -> list[list[Column]]:
    expected, found = _expected_if_apart(values), []
    for first in np.flatnonzero(expected.any(axis=1)):
        members, candidates = [first], expected[first] > 0
        while candidates.any():  # the commonest first, as a rare one may be apart by chance
            members.append((expected[first] * candidates).argmax())
            candidates &= expected[members[-1]] > 0
        group, total = [binary[k] for k in sorted(members)], expected[np.ix_(members, members)]
        lone_pair = len(group) == 2 and not _share_a_stem(group)
        needed = _EXPECTED_ROWS_OF_A_PAIR if lone_pair else _EXPECTED_ROWS
        sums = values[members].sum(axis=0)
        exhaustive = (sums == 1).sum() >= _EXHAUSTIVE_ROWS and not (lone_pair or (sums == 0).any())
        if exhaustive or total.sum() / 2 >= needed + math.log(math.comb(len(binary), len(group))):
            found.append(group)
            expected[members] = expected[:, members] = 0
    return found
