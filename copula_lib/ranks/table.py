"""A whole table as checked columns, for the estimators of correlation matrices."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.numerics.arrays import Integers
from copula_lib.ranks.columns import Column, Order, as_column, require_variation
from copula_lib.ranks.levels import Levels

MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000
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


def as_table(table: Any, order: Order | None = None) -> tuple[pd.DataFrame, list[Column]]:
    """The table as a DataFrame, and its columns, each of which varies and meets every other."""
    if np.ndim(table) > 2:
        raise ValueError(f"a table has rows and columns; got shape {np.shape(table)}")
    frame = pd.DataFrame(table, copy=isinstance(table, np.ndarray))
    check_size(*frame.shape)
    if frame.shape[1] < 2:
        raise ValueError(f"dependence needs at least two columns; got {frame.shape[1]}")
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    order = order or {}
    for name in order:
        position_of(name, frame)
    columns = [as_column(series, name, order.get(name)) for name, series in frame.items()]
    for column in columns:
        require_variation(column)
    observed = np.array([~np.isnan(column.values) for column in columns])
    if not observed.all(axis=0).any():
        seen = observed.astype(np.float32)
        for first, second in np.argwhere(seen @ seen.T == 0):
            names = f"{columns[first].name!r} and {columns[second].name!r}"
            raise ValueError(f"columns {names} are never observed in the same row")
    return frame, columns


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


def no_such_column(name: Hashable, names: Sequence[Hashable]) -> ValueError:
    shown = ", ".join(map(str, names[:20])) + (", ..." if len(names) > 20 else "")
    return ValueError(f"there is no column {name!r}; the columns are {shown}")


def position_of(name: Hashable, frame: pd.DataFrame) -> int:
    """Where a column stands, or an error that lists the columns."""
    names = frame.columns.tolist()
    if name not in names:
        raise no_such_column(name, names)
    return names.index(name)


def take_rows(frame: pd.DataFrame, rows: Sequence[Integers]) -> pd.DataFrame:
    """A table whose column j holds that column's cells at `rows[j]`, with its dtype."""
    taken = [frame.iloc[each, j].reset_index(drop=True) for j, each in enumerate(rows)]
    return pd.concat(taken, axis=1).set_axis(frame.columns, axis=1)
