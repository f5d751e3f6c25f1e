"""Refuses tables that can be read, but whose rows are not all observations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from copula_lib.numerics.arrays import Integers

_ROUNDED_SHARE, _ROUNDED_MEAN = 0.01, 0.05  # a summary may keep three digits, or one decimal
_FOOTER_ROWS = 10  # pandas' describe() has eight
_LEAST_BODY = 10  # rows; a mean of fewer can come again by chance
_FOOTER_COLUMNS = 20  # those that are checked, which is evidence enough
_FOOTER_TOLERANCE = 1e-3  # in sds; two columns come this near by chance in one file in 100,000


def refuse_respelt(series: pd.Series) -> None:
    """Refuse "Yes" beside "yes", which would pass for the two levels of a binary column."""
    levels = series.dropna().unique() if isinstance(series.dtype, pd.StringDtype) else []
    if len(levels) == 2 and len({level.casefold().rstrip(".") for level in levels}) == 1:
        raise ValueError(
            f"column {series.name!r} spells one level two ways: {levels[0]!r}, {levels[1]!r}"
        )


def refuse_summary(table: pd.DataFrame, word: str, row: int) -> None:
    """Refuse a last row marked "Total". As "average" may be a rating, its numbers must agree."""
    numbers = table.select_dtypes("number")
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    agrees = np.isclose(last, above.sum(), rtol=_ROUNDED_SHARE) | np.isclose(
        last, above.mean(), rtol=_ROUNDED_SHARE, atol=_ROUNDED_MEAN
    )
    if "total" in word.lower() or 2 * agrees.sum() > last.notna().sum():
        raise ValueError(
            f"row {row} looks like a summary ({word!r}); leave it out (--skip-rows {row})"
        )


def refuse_footer(table: pd.DataFrame, rows: Integers) -> None:
    """Refuse last rows of which one holds the sums or the means of all above, labelled or not."""
    chosen = [series for _, series in table.items() if series.dtype.kind in "fi"][:_FOOTER_COLUMNS]
    numeric = [series.to_numpy(float, na_value=np.nan) for series in chosen]
    first = max(len(table) - _FOOTER_ROWS, _LEAST_BODY)
    if len(numeric) < 2 or first >= len(table):
        return
    body = [pd.Series(each[:first], copy=False) for each in numeric]
    tail = np.array([each[first:] for each in numeric]).T
    sums, counts, sds, largest = np.array(
        [(each.sum(), each.count(), each.std(), each.abs().max()) for each in body]
    ).T
    for at, row in enumerate(tail):
        means = sums / counts.clip(1)
        # Small whole numbers, such as ratings, repeat a sum or a mean by chance.
        for target, telling in (
            (sums, (abs(sums) > 2 * largest) | (sums % 1 > 0)),
            (means, means % 1 > 0),
        ):
            agreeing = (telling & (abs(tail[at:] - target) <= _FOOTER_TOLERANCE * sds)).sum(axis=1)
            if agreeing.max() >= max(2, len(numeric) / 2):
                listed = ",".join(map(str, rows[first + at :]))
                raise ValueError(
                    f"row {rows[first + at + agreeing.argmax()]} looks like a summary of the rows "
                    f"above; leave the footer out (--skip-rows {listed})"
                )
        sums, counts = sums + np.nan_to_num(row), counts + ~np.isnan(row)


def refuse_matrix(table: pd.DataFrame, positions: Sequence[int], width: int) -> None:
    """Refuse a correlation or covariance matrix, even some columns or one triangle of it."""
    name_columns = width - len(table)
    numeric = [
        k
        for k, dtype in enumerate(table.dtypes)
        if dtype.kind in "fi" and positions[k] >= name_columns
    ]
    if name_columns not in (0, 1) or len(numeric) < 2:
        return
    square = table.iloc[[positions[k] - name_columns for k in numeric], numeric].to_numpy(float)
    diagonal, between = square.diagonal(), square[~np.eye(len(square), dtype=bool)]
    one_sided = np.isnan(square + square.T) & np.allclose(diagonal, 1)
    # Whole numbers, such as a few rows of 0 and 1, can be symmetric by chance.
    if (
        (np.isclose(square, square.T) | one_sided).all()
        and (diagonal > 0).all()
        and (between % 1 > 0).any()
    ):
        raise ValueError(
            "it holds a correlation or covariance matrix; give the observations, one a row"
        )
