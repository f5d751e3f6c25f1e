"""A whole table as checked columns, for the estimators of correlation matrices."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.numerics.arrays import Integers
from copula_lib.ranks.columns import Column, as_series, require_variation
from copula_lib.ranks.dummies import DummyColumnsError, find_dummies
from copula_lib.ranks.inputs import Order, aligned, as_columns, no_such_column
from copula_lib.ranks.levels import Levels

MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the stated limits."""
    sizes = (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    )
    for size, limit, what in sizes:
        if size > limit:
            raise ValueError(f"the table has {size:,} {what}; the limit is {limit:,}")


def _as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, Mapping):
        variables = aligned(list(table.items()))
        index = next((data.index for _, data in variables if hasattr(data, "iloc")), None)
        series = {name: as_series(data, name) for name, data in variables}
        if len(set(map(len, series.values()))) > 1:
            as_columns(variables)  # names the lengths
        frame = pd.DataFrame({name: each.array for name, each in series.items()})
        return frame if index is None else frame.set_axis(index)
    if np.ndim(table) > 2:
        raise ValueError(f"a table has rows and columns; got shape {np.shape(table)}")
    if isinstance(table, list | tuple) and any(map(np.ma.isMaskedArray, table)):
        table = np.ma.array(table)
    if np.ma.isMaskedArray(table) and table.ndim == 2:
        return _as_frame(dict(enumerate(table.T)))
    return pd.DataFrame(table, copy=isinstance(table, np.ndarray))


def as_frame(table: Any) -> pd.DataFrame:
    """The table as a DataFrame, within the limits and with distinct names."""
    frame = _as_frame(table)
    check_size(*frame.shape)
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    return frame


def _order_is_stated(series: pd.Series, order: Order | None) -> bool:
    named = isinstance(order, Mapping) and series.name in order
    return named or bool(getattr(series.dtype, "ordered", False))


def as_table(
    table: Any, order: Order | None = None, covariates: int = 0
) -> tuple[pd.DataFrame, list[Column]]:
    """The table as a DataFrame, and its columns. The last `covariates` of them go unchecked."""
    frame = as_frame(table)
    if (p := frame.shape[1] - covariates) < 2:
        raise ValueError(f"dependence needs at least two columns; got {p}")
    columns = as_columns(list(frame.items()), order, covariates)
    for column in columns[:p]:
        require_variation(column)
    for group in find_dummies(columns[:p]):
        if not any(_order_is_stated(frame[column.name], order) for column in group):
            raise DummyColumnsError([column.name for column in group], int(group[0].low))
    return frame, columns


def meetings(columns: Sequence[Column]) -> Any:
    """For each pair of columns, whether some row has both."""
    observed = np.array([~np.isnan(column.values) for column in columns])
    if observed.all(axis=0).any():
        return np.ones((1, 1), bool)
    seen = observed.astype(np.float32)
    return seen @ seen.T > 0


def never_together(columns: Sequence[Column], first: int, second: int) -> str:
    """The start of a message."""
    names = (repr(columns[each].name) for each in sorted((first, second)))
    return f"columns {' and '.join(names)} are never observed in the same row"


def require_overlap(columns: Sequence[Column], advice: str = "") -> None:
    """Refuse two columns that no row has together."""
    for first, second in np.argwhere(~meetings(columns)):
        raise ValueError(never_together(columns, first, second) + advice)


def describe_columns(columns: Sequence[Column], levels: Sequence[Levels]) -> pd.DataFrame:
    """How each column was read: its distinct values, its gaps and the order of its labels."""
    return pd.DataFrame(
        {
            "levels": [each.size for each in levels],
            "missing": [len(each.codes) - each.starts[-1] for each in levels],
            "coding": [column.coding for column in columns],
        },
        index=[column.name for column in columns],
    )


def position_of(name: Hashable, frame: pd.DataFrame) -> int:
    """Where a column stands, or an error that lists the columns."""
    names = frame.columns.tolist()
    if name not in names:
        raise no_such_column(name, names)
    return names.index(name)


def column_names(argument: str, given: Any, frame: pd.DataFrame) -> list[Hashable]:
    """An argument that names no column, one, or a list of them."""
    if isinstance(given, pd.Series | pd.DataFrame | np.ndarray) and len(given) == len(frame):
        raise ValueError(f"{argument} must name columns of the table; add the values to it first")
    alone = isinstance(given, tuple) and given in frame.columns.tolist()
    names = list(given) if pd.api.types.is_list_like(given) and not alone else [given]
    return [] if given is None else [frame.columns[position_of(name, frame)] for name in names]


def take_rows(frame: pd.DataFrame, rows: Sequence[Integers]) -> pd.DataFrame:
    """A table whose column j holds that column's cells at `rows[j]`, with its dtype."""
    taken = [frame.iloc[each, j].reset_index(drop=True) for j, each in enumerate(rows)]
    return pd.concat(taken, axis=1).set_axis(frame.columns, axis=1)
