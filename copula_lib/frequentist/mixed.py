"""A correlation matrix for mixed columns, estimated pair by pair."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.frequentist.contingency import cross_tabulate
from copula_lib.frequentist.polychoric import MAX_LEVELS, ordinal_levels, two_step
from copula_lib.frequentist.polyserial import polyserial
from copula_lib.numerics.arrays import Floats
from copula_lib.ranks.columns import Column, Order, complete_rows
from copula_lib.ranks.levels import Levels, sort_levels
from copula_lib.ranks.table import as_table, describe_columns

MOST_ORDINAL_LEVELS = 10
_SMALLEST_EIGENVALUE = 1e-6


@dataclass(frozen=True)
class MixedCorrelation:
    matrix: pd.DataFrame  # positive definite
    pairs: pd.DataFrame  # each pair's own estimate, method, standard error, rows and status
    columns: pd.DataFrame  # each column's type, levels, gaps and coding
    repair: float  # the largest change that was needed to make the matrix positive definite

    @property
    def repaired(self) -> bool:
        return self.repair > 0

    @property
    def types(self) -> pd.Series:
        return self.columns["type"]

    @property
    def repair_note(self) -> str:
        if not self.repaired:
            return "The matrix is positive definite as estimated."
        return (
            "The pairwise estimates were not positive definite; the nearest matrix that is "
            f"differs from them by at most {self.repair:.3g}."
        )

    def __repr__(self) -> str:
        return f"{self.matrix.round(3)}\n\n{self.columns}\n\n{self.repair_note}"


def nearest_correlation(matrix: Floats) -> Floats:
    """Higham's (2002) alternating projections, with the eigenvalues kept off zero."""
    current, correction = matrix.copy(), np.zeros_like(matrix)
    for _ in range(200):
        values, vectors = np.linalg.eigh(current - correction)
        definite = (vectors * np.maximum(values, _SMALLEST_EIGENVALUE)) @ vectors.T
        correction += definite - current
        current = definite.copy()
        np.fill_diagonal(current, 1)
        if np.abs(definite.diagonal() - 1).max() < 1e-8:
            break
    sd = np.sqrt(definite.diagonal())
    current = (definite + definite.T) / 2 / np.outer(sd, sd)
    np.fill_diagonal(current, 1)
    return current


def _levels_if_ordinal(
    column: Column, ordinal: Collection[Hashable], continuous: Collection[Hashable]
) -> tuple[Levels, bool]:
    if column.name in ordinal:
        return ordinal_levels(column), True
    levels = sort_levels(column.values)
    tied = levels.size <= min(MOST_ORDINAL_LEVELS, max(2, levels.starts[-1] // 2))
    labelled = column.labels is not None and levels.size <= MAX_LEVELS
    return levels, column.name not in continuous and (tied or labelled)


def _pair(
    columns: tuple[Column, Column], first: Levels | None, second: Levels | None
) -> tuple[str, float, float, int, str]:
    """The method, estimate, standard error, rows and status; a continuous column has no levels."""
    if first and second:
        table = cross_tabulate(first.codes, first.size, second.codes, second.size)
        if min(table.shape) > 1:
            parameters, se, status = two_step(table)
            return "polychoric", parameters.item(-1), se, int(table.sum()), status
    names = f"{columns[0].name!r} and {columns[1].name!r}"
    try:
        (x, y), _ = complete_rows([(column.name, column.values) for column in columns])
    except ValueError:
        raise ValueError(f"columns {names} do not both vary in the rows that they share") from None
    if first or second:
        fit = polyserial(*((y.values, x.values) if first else (x.values, y.values)), "two-step")
        return "polyserial", fit.value, fit.se, fit.n, fit.status
    scaled = [values / np.abs(values).max() for values in (x.values, y.values)]
    rho, n = float(np.corrcoef(*scaled)[0, 1]), len(x.values)
    return (
        "pearson",
        rho,
        (1 - rho**2) / np.sqrt(n),
        n,
        "ok" if abs(rho) < 1 - 1e-12 else "boundary",
    )


def mixed_correlation(
    table: Any,
    *,
    ordinal: Collection[Hashable] = (),
    continuous: Collection[Hashable] = (),
    order: Order | None = None,
) -> MixedCorrelation:
    """Pearson, polyserial or polychoric correlations (two-step), on pairwise-complete rows.

    A column is ordinal if it has labels, or at most ten distinct values that repeat; name it in
    `ordinal` or `continuous` to overrule that. `order` maps text columns to their levels.
    """
    frame, columns = as_table(table, order)
    ordinal, continuous = (
        [each] if isinstance(each, str) else each for each in (ordinal, continuous)
    )
    for name in (*ordinal, *continuous):
        if name not in frame.columns or (name in ordinal and name in continuous):
            raise ValueError(f"{name!r} must be a column, and either ordinal or continuous")
    typed = [_levels_if_ordinal(column, ordinal, continuous) for column in columns]
    levels = [column_levels if is_ordinal else None for column_levels, is_ordinal in typed]
    pairwise, records = np.eye(len(columns)), []
    for i, j in combinations(range(len(columns)), 2):
        fit = _pair((columns[i], columns[j]), levels[i], levels[j])
        pairwise[i, j] = pairwise[j, i] = fit[1]
        records.append((columns[i].name, columns[j].name, *fit))
    definite = np.linalg.eigvalsh(pairwise)[0] >= _SMALLEST_EIGENVALUE / 2
    matrix = pairwise if definite else nearest_correlation(pairwise)
    described = describe_columns(columns, [column_levels for column_levels, _ in typed])
    described.insert(0, "type", ["ordinal" if each else "continuous" for each in levels])
    return MixedCorrelation(
        matrix=pd.DataFrame(matrix, index=frame.columns, columns=frame.columns),
        pairs=pd.DataFrame(records, columns=["row", "col", "method", "value", "se", "n", "status"]),
        columns=described,
        repair=float(np.abs(matrix - pairwise).max()),
    )
