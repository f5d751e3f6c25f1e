"""Reads weights, strata and clusters as users pass them, and pairs them with the data's rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from copula_lib.frequentist.design import DesignSummary, SurveyDesign
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.columns import Column, as_column, as_series, require_variation
from copula_lib.ranks.inputs import Order, aligned, as_columns, complete_rows, no_such_column

# Below this share of the total, a weight is lost to rounding in the margins, so it counts as zero.
_NEGLIGIBLE_SHARE = 1e-13


def stated(weights: Any, strata: Any, clusters: Any) -> dict[str, Any]:
    """The parts of a design that were given, by name."""
    parts = {"weights": weights, "strata": strata, "clusters": clusters}
    return {name: part for name, part in parts.items() if part is not None}


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _require_every_row(name: str, length: int, gaps: int, rows: int) -> None:
    if length != rows:
        raise ValueError(f"{name} has {_counted(length, 'value')} for {_counted(rows, 'row')}")
    if gaps:
        raise ValueError(
            f"{name} has a gap in {_counted(gaps, 'row')}; every row needs its place in the design"
        )


def _read_weights(data: Any, rows: int) -> Floats:
    try:
        column = as_column(data, "weights")
    except ValueError as error:
        raise ValueError(
            f"weights must be one finite number for each row: {str(error).partition(';')[0]}"
        ) from None
    if column.labels is not None or column.epoch is not None:
        raise ValueError("weights must be numbers, not labels or dates")
    _require_every_row("weights", len(column.values), column.gaps, rows)
    if column.low < 0:
        raise ValueError(f"weights must not be negative; the lowest is {column.low:g}")
    if not column.high > 0:
        raise ValueError("weights are all zero")
    weights = column.values / column.high  # so that their sum cannot overflow
    total = weights.sum()
    if column.low / column.high < _NEGLIGIBLE_SHARE * total:
        weights[weights < _NEGLIGIBLE_SHARE * total] = 0
    return weights * (rows / total)


def _read_labels(data: Any, name: str, rows: int) -> tuple[Integers, Any]:
    """Each row's code, and the label of each code."""
    import pandas as pd

    if isinstance(data, list | tuple):  # whose labels may be tuples themselves
        data = pd.Series([None if each is np.ma.masked else each for each in data], dtype=object)
    elif not (isinstance(data, pd.Index) or (type(data) is np.ndarray and data.ndim == 1)):
        data = as_series(data, name)
    codes, labels = pd.factorize(data)
    _require_every_row(name, len(codes), int(np.count_nonzero(codes < 0)), rows)
    return codes, labels


def _nest(parts: Mapping[str, Any], rows: int) -> tuple[Integers, Integers]:
    """`clusters` and `starts` of a `SurveyDesign`. One label in two strata is two clusters."""
    clusters: Integers = np.arange(rows)
    count = rows
    if "clusters" in parts:
        clusters, labels = _read_labels(parts["clusters"], "clusters", rows)
        if (count := len(labels)) == 1:
            raise ValueError("all rows are in one cluster, and a variance needs at least two")
    if "strata" not in parts:
        return clusters, np.array([0, count])
    strata, labels = _read_labels(parts["strata"], "strata", rows)
    nested, clusters = np.unique(strata * count + clusters, return_inverse=True)
    starts = np.searchsorted(nested, np.arange(len(labels) + 1) * count)
    if len(lonely := np.flatnonzero(np.diff(starts) == 1)):
        unit = "cluster" if "clusters" in parts else "row"
        others = f" (as have {len(lonely) - 1:,} more)" * (len(lonely) > 1)
        raise ValueError(
            f"stratum {labels.tolist()[lonely[0]]!r} has only one {unit}{others}, and a variance "
            "needs at least two; merge it with a similar stratum"
        )
    return clusters, starts


def _read_design(parts: Mapping[str, Any], rows: int) -> SurveyDesign:
    """For all the rows, so a weight may still be zero."""
    weights = _read_weights(parts["weights"], rows) if "weights" in parts else np.ones(rows)
    clusters, starts = _nest(parts, rows)
    strata, count = len(starts) - 1, int(starts[-1])
    words = {
        "weights": "sampling weights",
        "strata": _counted(strata, "stratum", "strata"),
        "clusters": _counted(count, "cluster"),
    }
    notes = [
        f"Design: {', '.join(words[name] for name in parts)}; "
        f"design-based standard errors, on {_counted(count - strata, 'degree')} of freedom."
    ]
    if weightless := rows - int(np.count_nonzero(weights)):
        notes.append(f"Left out {_counted(weightless, 'row')} of zero weight.")
    summary = DesignSummary(float(count - strata), tuple(notes))
    return SurveyDesign(weights, clusters, starts, "clusters" in parts, summary)


def _take(columns: Sequence[Column], rows: Any) -> list[Column]:
    taken = [replace(column, values=column.values[rows]) for column in columns]
    for column in taken:
        require_variation(column)
    return taken


def require_two_clusters(design: SurveyDesign, names: Sequence[Hashable]) -> None:
    if design.clustered and design.clusters.min() == design.clusters.max():
        raise ValueError(
            f"{names[0]!r} and {names[1]!r} are observed together in only one cluster, "
            "and a variance needs at least two"
        )


def sampled_pair(
    x: Any, y: Any, order: Order | None, parts: Mapping[str, Any]
) -> tuple[list[Column], int, SurveyDesign | None]:
    """The complete rows of positive weight, how many others had a gap, and the rows' design."""
    if not parts:
        return *complete_rows([("x", x), ("y", y)], order=order), None
    variables = aligned([("x", x), ("y", y), *parts.items()])
    columns = as_columns(variables[:2], order)
    for column in columns:
        require_variation(column)
    names, rows = [column.name for column in columns], len(columns[0].values)
    design = _read_design({str(name): part for name, part in variables[2:]}, rows)
    kept = weighted = int(np.count_nonzero(design.weights))
    if weighted < rows or columns[0].gaps or columns[1].gaps:
        used = (design.weights > 0) & ~np.isnan(columns[0].values) & ~np.isnan(columns[1].values)
        if (kept := int(used.sum())) < 2:
            raise ValueError(
                f"too few rows: {names[0]!r} and {names[1]!r} are observed together in {kept} "
                "of positive weight, and at least 2 are needed"
            )
        columns, design = _take(columns, used), design.within(used)
    require_two_clusters(design, names)
    return columns, weighted - kept, design


def _without_named_parts(table: Any, parts: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Move the columns that `parts` names out of the table, and into `parts`."""
    import pandas as pd

    for role, part in parts.items():
        columns = list(getattr(table, "columns", table if isinstance(table, Mapping) else ()))
        if isinstance(part, list) and len(part) < 3 and all(each in columns for each in part):
            raise ValueError(f"{role} takes one column's name; clusters are taken within strata")
    names = {
        role: part
        for role, part in parts.items()
        if pd.api.types.is_scalar(part)
        or (
            isinstance(part, tuple) and len(part) == getattr(table, "columns", pd.Index([])).nlevels
        )
    }
    if not names:
        return table, dict(parts)
    if isinstance(table, Mapping):
        table = dict(aligned(list(table.items())))
    elif np.ma.isMaskedArray(table):
        table = dict(enumerate(table.T))
    else:
        table = pd.DataFrame(table)
    for name in names.values():
        if name not in list(table):
            raise no_such_column(name, list(table))
    parts = {**parts, **{role: table[name] for role, name in names.items()}}
    if isinstance(table, Mapping):
        return {name: data for name, data in table.items() if name not in names.values()}, parts
    return table.drop(columns=list(names.values())), parts


def sampled_table(
    table: Any, order: Order | None, parts: Mapping[str, Any]
) -> tuple[Any, list[Column], SurveyDesign | None]:
    """The columns to correlate, by name and as their rows of positive weight; and the design."""
    import pandas as pd

    from copula_lib.ranks.table import as_table

    table, parts = _without_named_parts(table, parts)
    frame, columns = as_table(table, order)
    if not parts:
        return frame.columns, columns, None
    positions: Any = np.arange(len(frame))
    sources = table.values() if isinstance(table, Mapping) else [table]
    if any(hasattr(each, "iloc") for each in sources):
        positions = pd.Series(positions, frame.index)
    (_, positions), *paired = aligned([("table", positions), *parts.items()])
    positions = np.asarray(positions, float)  # with a gap for a row that only the design has
    design = _read_design({str(name): part for name, part in paired}, len(positions))
    used = (design.weights > 0) & ~np.isnan(positions)
    return frame.columns, _take(columns, positions[used].astype(int)), design.within(used)
