"""Turns what users pass (arrays, lists, Series, DataFrames) into checked, ordered numbers.

pandas is imported only for input that is not a plain numeric array, which keeps study jobs light.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import kernel

if TYPE_CHECKING:
    import pandas as pd

Order = Mapping[Any, Sequence[Any]]


@kernel
def _extent(values: Floats) -> tuple[float, float, int]:
    """The lowest value, the highest, and the number of gaps."""
    low, high, gaps = np.inf, -np.inf, 0
    for value in values:
        low, high = value if value < low else low, value if value > high else high
        gaps += value != value
    return low, high, gaps


@dataclass
class Column:
    """Numbers in the column's order, NaN for a gap. Labelled levels are coded 0, 1, ..."""

    name: Hashable
    values: Floats
    labels: tuple[Any, ...] | None = None
    epoch: Any = None  # for dates and durations, the value from which seconds are counted

    def __post_init__(self) -> None:
        if not self.values.flags.carray:  # any other layout would be compiled for all over again
            self.values = self.values.copy()
        self.low, self.high, self.gaps = _extent(self.values)

    @property
    def coding(self) -> str:
        """How labels were ordered, such as "no < yes"; empty for numbers."""
        return " < ".join(map(str, self.labels or ()))


class UnorderedTextError(ValueError):
    """Text with more than two levels and no stated order."""

    def __init__(self, column: Hashable, levels: Sequence[Any]) -> None:
        self.column, self.levels = column, list(levels)
        shown = ", ".join(map(repr, self.levels[:6])) + (", ..." if len(levels) > 6 else "")
        cause = f"column {column!r} holds text with {len(levels)} levels and no order ({shown})"
        self.for_command_line = (
            f"{cause}; state it with --order '{column}=lowest,...,highest', or --exclude the column"
        )
        super().__init__(
            f"{cause}; state it with pandas.Categorical(values, categories=[lowest, ..., "
            "highest], ordered=True), or leave the column out"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.column, self.levels)


def _coded(series: pd.Series, name: Hashable, labels: Sequence[Any]) -> Column:
    import pandas as pd

    if len(set(labels)) < len(labels):
        raise ValueError(f"the order of column {name!r} names a level twice")
    codes = pd.Index(labels, dtype=object).get_indexer(series.astype(object))
    unknown = series[(codes < 0) & series.notna().to_numpy()]
    if len(unknown):
        raise ValueError(
            f"column {name!r} has no level {unknown.iloc[0]!r} in its order, "
            f"{' < '.join(map(str, labels))}"
        )
    return Column(name, np.where(codes < 0, np.nan, codes), tuple(labels))


def _from_series(series: pd.Series, name: Hashable, order: Sequence[Any] | None) -> Column:
    import pandas as pd

    if isinstance(order, set | frozenset | str):
        raise ValueError(f"the order of column {name!r} must be a list of levels, lowest first")
    if order is not None:
        return _coded(series, name, list(order))
    if isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.ordered:
        return _coded(series, name, series.dtype.categories.tolist())
    if series.dtype.kind in "fiub":
        return Column(name, series.to_numpy(dtype=float, na_value=np.nan))
    if pd.api.types.infer_dtype(series) in ("date", "datetime"):
        series = pd.to_datetime(series)
    if series.dtype.kind in "mM":
        epoch = pd.Timestamp(0, tz=series.dt.tz) if series.dtype.kind == "M" else pd.Timedelta(0)
        return Column(name, (series - epoch).dt.total_seconds().to_numpy(dtype=float), None, epoch)
    if series.dtype.kind == "c":
        raise ValueError(f"column {name!r} holds complex numbers, which have no order")
    levels = series.dropna().unique().tolist()
    words = [level for level in levels if not isinstance(level, Number | np.bool_)]
    if not words:
        return Column(name, series.astype(object).to_numpy(dtype=float, na_value=np.nan))
    if len(words) < len(levels):
        raise ValueError(f"column {name!r} mixes numbers with text, such as {words[0]!r}")
    if len(levels) > 2:
        raise UnorderedTextError(name, levels)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _coded(series, name, [label for label in series.dtype.categories if label in levels])
    return _coded(series, name, sorted(levels, key=lambda level: (str(level).casefold(), level)))


def as_column(data: Any, name: Hashable, order: Sequence[Any] | None = None) -> Column:
    """One variable. A Series' own name, if it has one, replaces `name` in messages."""
    if type(data) is np.ndarray and data.ndim == 1 and data.dtype.kind in "fiub" and order is None:
        column = Column(name, np.ascontiguousarray(data, dtype=float))
    else:
        import pandas as pd

        if np.ndim(data) == 2 and np.shape(data)[1] == 1:
            data = pd.DataFrame(data).iloc[:, 0].rename(getattr(data, "columns", [None])[0])
        if np.ndim(data) != 1:
            raise ValueError(f"{name} must be one column of values; got shape {np.shape(data)}")
        series = pd.Series(data)
        column = _from_series(series, name if series.name is None else series.name, order)
    if column.low == -np.inf or column.high == np.inf:
        raise ValueError(f"column {column.name!r} holds an infinite value")
    return column


def coded_like(points: Any, name: Hashable, labels: Sequence[Any] | None, epoch: Any) -> Floats:
    """Further values of a column that has these labels or this epoch, on the column's own scale."""
    import pandas as pd

    if epoch is None:
        column = as_column(points, name, labels)
        if column.labels != labels or column.epoch is not None:
            raise ValueError(f"values of {name!r} must be numbers; got {points[0]!r}")
        return column.values
    if pd.api.types.infer_dtype(points) in ("integer", "floating"):
        raise ValueError(f"values of {name!r} must be dates or durations, as in the data")
    if isinstance(epoch, pd.Timedelta):
        return as_column(pd.to_timedelta(points), name).values
    dates = pd.DatetimeIndex(points)
    return as_column(dates if dates.tz else dates.tz_localize(epoch.tz), name).values


def require_variation(column: Column) -> None:
    """Refuse a column that is empty or constant."""
    if column.gaps == len(column.values):
        raise ValueError(f"column {column.name!r} is empty")
    if column.low == column.high:
        raise ValueError(f"column {column.name!r} is constant, so it says nothing of dependence")


def _require_same_row_order(variables: Sequence[Any]) -> None:
    indexes = [data.index for data in variables if hasattr(data, "iloc")]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and index.isin(indexes[0]).all():
            raise ValueError("the Series hold the same rows in different orders; align them first")


def complete_rows(
    variables: Sequence[tuple[Hashable, Any]], least: int = 2
) -> tuple[list[Column], int]:
    """Variables measured on the same rows, without the rows that have a gap; and how many did."""
    columns = [as_column(data, name) for name, data in variables]
    if len({len(column.values) for column in columns}) > 1:
        lengths = ", ".join(f"{column.name!r} has {len(column.values)}" for column in columns)
        raise ValueError(f"the columns differ in length: {lengths}")
    _require_same_row_order([data for _, data in variables])
    rows = len(columns[0].values)
    if any(column.gaps for column in columns):
        gaps = np.isnan([column.values for column in columns]).any(axis=0)
        for column in columns:
            require_variation(column)
        columns = [replace(column, values=column.values[~gaps]) for column in columns]
    if (kept := len(columns[0].values)) < least:
        names = " and ".join(repr(column.name) for column in columns)
        raise ValueError(
            f"too few rows: {names} are observed together in {kept}, "
            f"and at least {least} are needed"
        )
    for column in columns:
        require_variation(column)
    return columns, rows - kept


def named_columns(data: Any, name: str) -> dict[Any, Any]:
    """The variables in a table, a mapping or a 2-D array; or one variable under `name`."""
    if isinstance(data, Mapping):
        return dict(data)
    if np.ndim(data) != 2:
        return {name: data}
    if hasattr(data, "columns"):
        if len(set(data.columns)) < len(data.columns):
            raise ValueError(f"two columns of {name} share a name")
        return {label: data[label] for label in data.columns}
    return {f"{name}[{k}]": column for k, column in enumerate(np.asanyarray(data).T)}
