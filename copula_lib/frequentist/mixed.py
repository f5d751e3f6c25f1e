"""A correlation matrix for mixed columns, estimated pair by pair."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.frequentist.all_pairs import PairFits, fit_pairs
from copula_lib.frequentist.design import DesignSummary
from copula_lib.frequentist.design_inputs import sampled_table, stated
from copula_lib.frequentist.informative_gaps import warn_of_informative_gaps
from copula_lib.frequentist.pairs import METHODS, Variable
from copula_lib.frequentist.polychoric import MAX_LEVELS, ordinal_levels
from copula_lib.frequentist.repair import is_definite, nearest_correlation
from copula_lib.frequentist.two_step import STATUSES
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import check_choice, check_count, first_few
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order, codings
from copula_lib.ranks.levels import levels_of
from copula_lib.ranks.table import describe_columns, require_overlap
from copula_lib.result import Quantity, Result, pair_estimand

MAX_COLUMNS = 1_000  # half a million pairs
MARGINS = ("ranks", "normal")
MOST_ORDINAL_LEVELS = 10  # as on the longest of the usual rating scales
_MOST_PAIRS_NAMED = 10  # in a note; `pairs` has them all


@dataclass(frozen=True, repr=False, eq=False)
class MixedCorrelation(Result):
    """A latent correlation matrix, from `mixed_correlation`.

    Attributes
    ----------
    matrix : DataFrame
        The correlation matrix, which is positive definite.
    pairs : DataFrame
        Each pair's own estimate before any repair, as in `tidy`, with its method and its rows.
    columns : DataFrame
        Each column's type, levels, gaps and coding.
    repair : float
        The largest change that was needed to make the matrix positive definite.
    n : int
        The rows of the table, but for those of zero weight.
    df : float
        The degrees of freedom of the data: clusters less strata under a design, and else n - 1.
    dropped : int
        The most rows that any pair leaves out because of a gap.
    margins : {"ranks", "normal"}
        What was assumed of the continuous columns.

    Examples
    --------
    >>> import copula_lib as cl
    >>> fit = cl.mixed_correlation(cl.dataset("gss1994")[["DEG", "AGE"]])
    >>> fit.types.tolist(), fit.repaired
    (['ordinal', 'continuous'], False)
    """

    matrix: pd.DataFrame
    columns: pd.DataFrame
    repair: float
    n: int
    dropped: int
    codings: Mapping[Hashable, str]
    fits: PairFits
    margins: str
    design: DesignSummary | None = None

    @cached_property
    def pairs(self) -> pd.DataFrame:
        names, ordinal = self.matrix.columns, (self.types == "ordinal").to_numpy(int)
        first, second = np.triu_indices(len(names), 1)
        pairs = {
            "row": names.to_flat_index().take(first),
            "col": names.to_flat_index().take(second),
            "method": np.array(METHODS[self.margins], object)[ordinal[first] + ordinal[second]],
            "value": self.fits.values,
            "se": self.fits.errors,
            "n": self.fits.sizes,
            "status": np.array(STATUSES, object)[self.fits.statuses],
        }
        return pd.DataFrame(pairs)

    @property
    def df(self) -> float:
        return self.design.df if self.design else self.n - 1.0

    @property
    def repaired(self) -> bool:
        """Whether `matrix` differs from the pairwise estimates."""
        return self.repair > 0

    @property
    def types(self) -> pd.Series:
        """Whether each column was taken as ordinal or as continuous."""
        return self.columns["type"]

    def quantities(self, level: float = 0.95) -> list[Quantity]:
        names = (pair_estimand(*each) for each in combinations(self.matrix.columns, 2))
        fits = self.fits
        numbers = np.column_stack([fits.values, fits.errors, fits.intervals(level)]).tolist()
        return [
            Quantity(name, value, se, lower, upper, STATUSES[status])
            for name, (value, se, lower, upper), status in zip(
                names, numbers, fits.statuses.tolist(), strict=True
            )
        ]

    def _headline(self) -> str:
        return f"Mixed correlation: {self.n:,} rows"

    def _table(self) -> pd.DataFrame:
        return self.matrix.round(3)

    def notes(self) -> list[str]:
        lines = [
            f"Took as {kind}: {', '.join(map(str, names.index))}."
            for kind, names in self.types.groupby(self.types)
        ]
        lines += [*self._coding_notes(), *(self.design.notes if self.design else ())]
        if self.dropped:
            fewest = self.n - self.pairs["n"].max()
            span = f"{fewest:,} to " * bool(fewest < self.dropped) + f"{self.dropped:,}"
            lines.append(f"Each pair dropped {span} rows with a gap.")
        for status, pairs in self.pairs[self.pairs["status"] != "ok"].groupby("status"):
            names = (f"{pair.row} and {pair.col}" for pair in pairs.itertuples())
            shown = first_few(names, _MOST_PAIRS_NAMED, "; ")
            lines.append(f"Pairs with status {status} ({len(pairs):,}): {shown}.")
        if self.repaired:
            lines.append(
                "The pairwise estimates were not positive definite; the matrix differs from them "
                f"by at most {self.repair:.3g}."
            )
        return lines


def _variable(
    column: Column, ordinal: Collection[Hashable], continuous: Collection[Hashable]
) -> Variable:
    if column.name in ordinal:
        return Variable(column, ordinal_levels(column), True)
    levels = levels_of(column)
    if column.name in continuous:
        return Variable(column, levels, False, scored=True)
    tied = levels.size <= min(MOST_ORDINAL_LEVELS, max(2, levels.starts[-1] // 2))
    if tied or (column.labels is not None and levels.size <= MAX_LEVELS):
        return Variable(column, levels, True)
    return Variable(column, levels, False)


def _symmetric(values: Floats, diagonal: float, first: Integers, second: Integers) -> Floats:
    matrix = np.full((second[-1] + 1,) * 2, diagonal)
    matrix[first, second] = matrix[second, first] = values
    return matrix


def _repaired(pairwise: Floats, fits: PairFits, first: Integers, second: Integers) -> Floats:
    """Each pair resists by its precision, which on the boundary only its interval can tell."""
    lower, upper = fits.intervals(0.95).T
    weights = np.nan_to_num(upper - lower, nan=2).clip(1e-6) ** -2
    return nearest_correlation(pairwise, _symmetric(weights, np.median(weights), first, second))


def mixed_correlation(
    table: Any,
    *,
    margins: str = "ranks",
    ordinal: Any = (),
    continuous: Any = (),
    order: Order | None = None,
    weights: Any = None,
    strata: Any = None,
    clusters: Any = None,
) -> MixedCorrelation:
    """The correlations of a Gaussian copula, each from its pair's complete rows.

    Parameters
    ----------
    table : DataFrame, 2-D array or mapping of columns
        Ordered columns of any kind, with ties, and with gaps that are completely at random.
    margins : {"ranks", "normal"}
        "ranks" assumes nothing about the margins: a tied value is an interval of the normal
        scale, and an untied one its normal score. "normal" takes continuous columns as normal,
        and gives the Pearson, polyserial and polychoric correlations of polycor and lavaan.
    ordinal, continuous : lists of column names
        By default a column is ordinal if it has labels, or at most ten values that repeat. In a
        column named as continuous, tied values share one score.
    order : mapping or list, optional
        Maps columns to their levels, lowest first. One list serves each column that it fits.
    weights, strata, clusters : column name, array, list or Series, optional
        A survey design, as for `polychoric`. A column that is named here is not correlated. The
        margins are weighted too, and each pair's complete rows are a domain of the whole design.

    Returns
    -------
    MixedCorrelation

    References
    ----------
    Olsson, Drasgow and Dorans (1982), The polyserial correlation coefficient, Psychometrika 47.

    Examples
    --------
    >>> import copula_lib as cl
    >>> skewed = cl.sample("normal", 5000, rho=0.6, margins=("cauchy", "poisson"), seed=1)
    >>> round(float(cl.mixed_correlation(skewed).matrix.loc[0, 1]), 1)
    0.6
    >>> table = {"a": skewed[:, 0], "b": skewed[:, 1], "school": [k // 100 for k in range(5000)]}
    >>> fit = cl.mixed_correlation(table, clusters="school")
    >>> fit.matrix.shape, fit.df
    ((2, 2), 49.0)
    """
    check_choice("margins", margins, MARGINS)
    names, columns, design = sampled_table(table, order, stated(weights, strata, clusters))
    check_count("the number of columns", len(columns), most=MAX_COLUMNS)
    require_overlap(columns)
    ordinal, continuous = (
        list(each) if pd.api.types.is_list_like(each) else [each] for each in (ordinal, continuous)
    )
    for name in (*ordinal, *continuous):
        if name not in names or (name in ordinal and name in continuous):
            raise ValueError(f"{name!r} must be a column, and either ordinal or continuous")
    variables = [_variable(column, ordinal, continuous) for column in columns]
    warn_of_informative_gaps(variables, design)
    first, second = np.triu_indices(len(columns), 1)
    fits = fit_pairs(variables, first, second, margins, design)
    pairwise = _symmetric(fits.values, 1.0, first, second)
    matrix = pairwise if is_definite(pairwise) else _repaired(pairwise, fits, first, second)
    described = describe_columns(columns, [each.levels for each in variables])
    described.insert(0, "type", ["ordinal" if each.ordinal else "continuous" for each in variables])
    return MixedCorrelation(
        matrix=pd.DataFrame(matrix, index=names, columns=names),
        columns=described,
        repair=float(np.abs(matrix - pairwise).max()),
        n=len(columns[0].values),
        dropped=len(columns[0].values) - int(fits.sizes.min()),
        codings=codings(columns),
        fits=fits,
        margins=margins,
        design=design.summary if design else None,
    )
