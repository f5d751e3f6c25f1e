"""A whole table as checked columns, for the estimators of correlation matrices."""

from typing import Any

import numpy as np
import pandas as pd

from copula_lib.ranks.columns import Column, Order, as_column, require_variation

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
        if name not in frame.columns:
            raise ValueError(f"order names {name!r}, which is not a column")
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
