"""Splits the rows by their unordered covariates, whose levels are no neighbours of each other."""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from copula_lib.conditional.smoother import Component
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.columns import Column

MAX_STRATA = 100  # room for the states of a country; more is likely to be an identifier


class Stratum(NamedTuple):
    """The fit to the rows that share a level of each unordered covariate; with none, to all."""

    labels: Mapping[Hashable, Any]  # of those levels, by covariate
    codes: tuple[float, ...]
    components: Sequence[Component]  # functions of the positions in the ordered covariates
    ess: float
    pseudo_values: Floats  # of the informative rows
    positions: Floats  # of those rows, in the ordered covariates

    def curves(self, positions: Floats) -> Floats:
        """(points, draws), on the scale of the fit."""
        parts = [each.basis(positions) @ each.coefficients for each in self.components]
        if len(parts) == 1:
            return parts[0]
        numbers = np.concatenate([each.draws for each in self.components])
        return np.hstack(parts).take(numbers.argsort(), axis=1)


def labels_of(columns: Sequence[Column], codes: Sequence[float]) -> dict[Hashable, Any]:
    pairs = zip(columns, codes, strict=True)
    return {column.name: (column.labels or ())[int(code)] for column, code in pairs}


def describe(labels: Mapping[Hashable, Any]) -> str:
    """The end of a message about one stratum, such as " where 'region' is 'north'"."""
    levels = " and ".join(f"{name!r} is {label!r}" for name, label in labels.items())
    return f" where {levels}" if levels else ""


def split_by_level(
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
                f"too few rows{describe(labels_of(columns, codes))}: there are {len(rows)}, and "
                f"each level needs {least}; merge it with another, or leave its rows out"
            )
    return sorted(strata.items(), key=lambda stratum: stratum[1][0])
