"""The one way in: pairs the rows of several variables, and applies a stated order to them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from copula_lib.numerics.checks import first_few
from copula_lib.ranks.columns import Column, as_column, as_covariate, as_series, require_variation

# A mapping from columns to their levels, lowest first; or one list, for each column that it fits.
Order = Mapping[Any, Sequence[Any]] | Sequence[Any]
Variables = Sequence[tuple[Hashable, Any]]
_MOST_LISTED = 20  # columns, enough to find a misspelt one in most tables


def no_such_column(name: Hashable, names: Sequence[Hashable]) -> ValueError:
    shown = first_few(map(str, names), _MOST_LISTED)
    return ValueError(f"there is no column {name!r}; the columns are {shown}")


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
    rows = data if isinstance(data, np.ndarray) else np.ma.array(data, dtype=object)
    return {f"{name}[{k}]": column for k, column in enumerate(rows.T)}


def aligned(variables: Variables) -> Variables:
    """Series are paired by index, with a gap where one lacks a label; all else, by position."""
    indexes = [data.index for _, data in variables if hasattr(data, "iloc")]
    if not indexes or all(index.equals(indexes[0]) for index in indexes[1:]):
        return variables
    advice = "give them one index, or pass .to_numpy() of each to pair them by position"
    if len(indexes) < len(variables):
        raise ValueError(f"the Series differ in their index, and an array has none; {advice}")
    if any(index.has_duplicates for index in indexes):
        raise ValueError(f"the Series differ in their index, and it repeats a label; {advice}")
    if not all(index.isin(indexes[0]).any() for index in indexes[1:]):
        raise ValueError(f"the Series share no label of their index; {advice}")
    labels = reduce(lambda union, index: union.union(index), indexes)
    return [(name, data.reindex(labels)) for name, data in variables]


def _orders(variables: Variables, order: Order) -> list[Sequence[Any] | None]:
    """Each variable's stated levels. A key is a Series' own name, or else the argument's."""
    series = [as_series(data, name) for name, data in variables]
    if isinstance(order, Mapping):
        own, passed = [each.name for each in series], [name for name, _ in variables]
        found: list[Sequence[Any] | None] = [None] * len(variables)
        for key, levels in order.items():
            if key not in own and key not in passed:
                raise no_such_column(key, own)
            for k, name in enumerate(own if key in own else passed):
                found[k] = levels if name == key else found[k]
        return found
    if isinstance(order, set | frozenset | str):
        raise ValueError("order must list the levels, lowest first, or map columns to such lists")
    fits = [each.dropna().isin(list(order)).all() for each in series]
    if not any(fits):
        raise ValueError(f"no column has all its values in the order {list(order)}")
    numeric = [
        each.name
        for each, fit in zip(series, fits, strict=True)
        if fit and each.dtype.kind in "fiub"
    ]
    if len(numeric) > 1 or (numeric and sum(fits) > 1):  # small numbers fit a list by chance
        names = " and ".join(repr(each.name) for each, fit in zip(series, fits, strict=True) if fit)
        raise ValueError(
            f"the order {list(order)} fits {names}; name its columns, as order={{name: [...]}}"
        )
    return [order if fit else None for fit in fits]


def as_columns(
    variables: Variables, order: Order | None = None, covariates: int = 0
) -> list[Column]:
    """Variables that were measured on the same rows, as checked numbers with NaN for gaps.

    The last `covariates` of them may be unordered.
    """
    variables = aligned(variables)
    orders = [None] * len(variables) if order is None else _orders(variables, order)
    columns: list[Column] = []
    first_covariate, uneven = len(variables) - covariates, False
    for k, (name, data) in enumerate(variables):
        columns.append((as_column if k < first_covariate else as_covariate)(data, name, orders[k]))
        uneven |= len(columns[k].values) != len(columns[0].values)
    if uneven:
        lengths = ", ".join(f"{column.name!r} has {len(column.values)}" for column in columns)
        raise ValueError(f"the columns differ in length: {lengths}")
    return columns


def complete_rows(
    variables: Variables, least: int = 2, order: Order | None = None, covariates: int = 0
) -> tuple[list[Column], int]:
    """`as_columns` without the rows that have a gap; and how many did."""
    columns = as_columns(variables, order, covariates)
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


def codings(columns: Sequence[Column]) -> dict[Hashable, str]:
    """How each column of labels was ordered."""
    return {column.name: column.coding for column in columns if column.labels and column.ordered}
