"""Turns one variable, as users pass it (an array, a list, a Series), into checked, ordered numbers.

pandas is imported only for input that is not a plain numeric array, which keeps study jobs light.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import first_few
from copula_lib.numerics.jit import kernel
from copula_lib.ranks.words import evident_order

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_CODE = 2  # letters; so short a label may mean something by its case, as Aa and aa do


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
    ordered: bool = True  # if not, the codes only tell the labels apart

    def __post_init__(self) -> None:
        if not self.values.flags.carray:  # any other layout would be compiled for all over again
            self.values = self.values.copy()
        self.low, self.high, self.gaps = _extent(self.values)

    @property
    def coding(self) -> str:
        """How labels were ordered, such as "no < yes"; empty for numbers or without an order."""
        return " < ".join(map(str, self.labels or ())) if self.ordered else ""


class UnorderedTextError(ValueError):
    """Text with more than two levels and no stated order."""

    def __init__(self, column: Hashable, levels: Sequence[Any]) -> None:
        self.column, self.levels = column, list(levels)
        shown = first_few(map(repr, self.levels))
        cause = f"column {column!r} holds text with {len(levels)} levels and no order ({shown})"
        self.for_command_line = (
            f"{cause}; state it with --order '{column}=lowest,...,highest', adjust for it with "
            f"--covariates '{column}', or --exclude the column"
        )
        super().__init__(
            f"{cause}; state it with order={{{column!r}: [lowest, ..., highest]}} or with "
            "pandas.Categorical(..., ordered=True), adjust for it with "
            f"rank_likelihood(table, covariates=[{column!r}]), or leave the column out"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.column, self.levels)


def _alphabetical(label: Any) -> tuple[str, str]:
    return str(label).casefold(), str(label)


def _coded(series: pd.Series, name: Hashable, labels: Sequence[Any]) -> Column:
    import pandas as pd

    if len(set(labels)) < len(labels):
        raise ValueError(f"the order of column {name!r} names a level twice")
    codes = pd.Index(labels, dtype=object).get_indexer(series.astype(object))
    unknown = series[(codes < 0) & series.notna().to_numpy()]
    if len(unknown):
        raise ValueError(
            f"column {name!r} has no level {unknown.tolist()[0]!r} in its order, "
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
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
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
    if len(levels) == 2 and (evident := evident_order(name, *levels)):
        return _coded(series, name, evident)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _coded(series, name, [label for label in series.dtype.categories if label in levels])
    return _coded(series, name, sorted(levels, key=_alphabetical))


def as_series(data: Any, name: Hashable) -> pd.Series:
    """One variable, with a gap for each masked cell. It is called `name` unless it has its own."""
    import pandas as pd

    if isinstance(data, list | tuple):  # as from list(masked_array)
        data = [None if each is np.ma.masked else each for each in data]
    if np.ndim(data) == 2 and np.shape(data)[1] == 1:
        data = pd.DataFrame(data).iloc[:, 0].rename(getattr(data, "columns", [None])[0])
    if np.ndim(data) != 1:
        raise ValueError(f"{name} must be one column of values; got shape {np.shape(data)}")
    if np.ma.isMaskedArray(data):
        series = pd.Series(data.data).mask(np.ma.getmaskarray(data))
    else:
        series = pd.Series(data)
    return series.rename(name) if series.name is None else series


def _is_plain(data: Any) -> bool:
    """Whether it is an array of numbers, which needs no pandas."""
    return type(data) is np.ndarray and data.ndim == 1 and data.dtype.kind in "fiub"


def as_column(data: Any, name: Hashable, order: Sequence[Any] | None = None) -> Column:
    """One variable. A Series' own name, if it has one, replaces `name` in messages."""
    if order is None and _is_plain(data):
        column = Column(name, np.ascontiguousarray(data, dtype=float))
    else:
        series = as_series(data, name)
        column = _from_series(series, series.name, order)
    if column.low == -np.inf or column.high == np.inf:
        raise ValueError(f"column {column.name!r} holds an infinite value")
    return column


def _unordered(series: pd.Series, labels: Sequence[Any]) -> Column:
    spellings: dict[str, Any] = {}
    for label in labels:
        word = str(label).strip().casefold()
        if len(word) > _LONGEST_CODE and spellings.setdefault(word, label) != label:
            raise ValueError(
                f"column {series.name!r} spells one level two ways: {spellings[word]!r}, {label!r}"
            )
    return replace(_coded(series, series.name, labels), ordered=False)


def as_covariate(data: Any, name: Hashable, order: Sequence[Any] | None = None) -> Column:
    """`as_column`, but text and pandas' categories need no order. Two levels of text get one."""
    if _is_plain(data):
        return as_column(data, name, order)
    import pandas as pd

    series = as_series(data, name)
    if order is None and isinstance(series.dtype, pd.CategoricalDtype) and not series.dtype.ordered:
        labels = series.cat.remove_unused_categories().cat.categories.tolist()
        if len(labels) > 2:
            return _unordered(series, labels)
    try:
        return as_column(series, name, order)
    except UnorderedTextError as error:
        return _unordered(series, sorted(error.levels, key=_alphabetical))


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
