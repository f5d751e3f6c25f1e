"""Splits the rows by their unordered covariates, whose levels are no neighbours of each other."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from copula_lib.conditional.smoother import Component
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.columns import Column

MAX_STRATA = 100  # room for the states of a country; more is likely to be an identifier


class Stratum(NamedTuple):
    """The fit to the rows that share a level of each unordered covariate; with none, to all."""

    codes: tuple[float, ...]  # of those levels
    components: Sequence[Component]  # functions of the positions in the ordered covariates
    ess: float
    pseudo_values: Floats  # of the informative rows
    positions: Floats  # of those rows, in the ordered covariates


def describe(columns: Sequence[Column], codes: Sequence[float]) -> str:
    """The end of a message about one stratum, such as " where 'region' is 'north'"."""
    levels = [
        f"{column.name!r} is {(column.labels or ())[int(code)]!r}"
        for column, code in zip(columns, codes, strict=True)
    ]
    return f" where {' and '.join(levels)}" if levels else ""


def split(
    columns: Sequence[Column], n: int, least: int
) -> list[tuple[tuple[float, ...], Integers]]:
    """The codes and the rows of each combination of levels, none with fewer rows than `least`.

    They come in the order of their first rows, so that renaming a level changes no random draw.
    """
    levels = [np.unique(column.values).tolist() for column in columns]
    if (count := math.prod(map(len, levels))) > MAX_STRATA:
        names = " crossed with ".join(repr(column.name) for column in columns)
        raise ValueError(
            f"{names} has {count:,} levels and no order, and at most {MAX_STRATA} can be fitted; "
            "merge levels, state an order, or leave out a column that only identifies rows"
        )
    strata = {}
    for codes in product(*levels):
        inside = np.ones(n, bool)
        for column, code in zip(columns, codes, strict=True):
            inside &= column.values == code
        strata[codes] = rows = np.flatnonzero(inside)
        if len(rows) < least:
            raise ValueError(
                f"too few rows{describe(columns, codes)}: there are {len(rows)}, and each level "
                f"needs {least}; merge it with another, or leave its rows out"
            )
    return sorted(strata.items(), key=lambda stratum: stratum[1][0])
