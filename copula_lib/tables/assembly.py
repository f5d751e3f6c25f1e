"""Builds a table from a file's contents: the chosen columns, typed or as they stand."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from copula_lib.numerics.arrays import Integers
from copula_lib.numerics.checks import check_choice
from copula_lib.ranks.table import MAX_COLUMNS, check_size, no_such_column
from copula_lib.tables import categories, plausibility
from copula_lib.tables.cell_text import cleaned
from copula_lib.tables.column_builder import ColumnBuilder
from copula_lib.tables.contents import Block, FileContents
from copula_lib.tables.dates import DATE_ORDERS
from copula_lib.tables.numbers import proved_mark

_ROW_NAME_HEADERS = ("", "Unnamed: 0")  # as R and pandas write them
_log = logging.getLogger("copula_lib")


def find_column(name: Any, names: Iterable[str]) -> str:
    """The column of that name or, failing that, the only one that differs from it just in case."""
    (wanted,), names = cleaned([name]), [each for each in names if each]
    found = {wanted} & set(names) or {
        each for each in names if each.casefold() == wanted.casefold()
    }
    if len(found) != 1:
        raise no_such_column(name, names)
    return found.pop()


def one_or_many(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


@dataclass(frozen=True)
class TableOptions:
    """The options of `read_table` that hold for every format."""

    columns: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    order: Mapping[str, Sequence[Any]] | None = None
    missing: Collection[Any] | Mapping[str | None, Collection[Any]] = ()
    decimal: str | None = None
    date_order: str | None = None
    unordered: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("the decimal mark", self.decimal, (".", ","))
        if self.date_order is not None:
            check_choice("the date order", self.date_order, DATE_ORDERS)
        for name, order in (self.order or {}).items():
            if isinstance(order, set | frozenset | str):
                raise ValueError(f"the order of column {name!r} must be a list, lowest first")

    def positions(self, names: Sequence[str]) -> list[int]:
        """Where the chosen columns stand. Choosing none takes all, also those with no name."""
        left_out = {find_column(name, names) for name in one_or_many(self.exclude)}
        if self.columns is None:
            return [k for k, name in enumerate(names) if name not in left_out]
        chosen = [find_column(name, names) for name in one_or_many(self.columns)]
        if len(set(chosen)) < len(chosen):
            raise ValueError(f"a column is named twice in {', '.join(chosen)}")
        return [
            k
            for name in chosen
            if name not in left_out
            for k, each in enumerate(names)
            if each == name
        ]

    def by_column(
        self, names: Sequence[str], used: Collection[str]
    ) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
        """The stated orders, and each used column's codes for a gap."""
        missing = self.missing if isinstance(self.missing, Mapping) else {None: self.missing}
        order = {find_column(name, names): list(each) for name, each in (self.order or {}).items()}
        own = {
            find_column(name, names): one_or_many(each)
            for name, each in missing.items()
            if name is not None
        }
        for name in sorted({*order, *own} - set(used)):
            _log.warning("Column %r is not read, so its order or codes are not applied.", name)
        return order, {
            name: one_or_many(missing.get(None, ())) + own.get(name, []) for name in used
        }


def _counted(contents: FileContents, positions: Sequence[int], width: int) -> Iterator[Block]:
    """The blocks that have rows, for as long as `width` columns of them are within the limits."""
    check_size(contents.height, width)
    height = 0
    for block in contents.blocks(positions):
        check_size(height := height + len(block.rows), width)
        if len(block.rows):
            yield block
    if not height:
        raise ValueError("the file has column names but no rows")


def _joined(parts: Sequence[Any]) -> pd.Series:
    """A column's blocks as one Series. Only text comes in more than one."""
    if isinstance(parts[0], pd.Series):
        return parts[0].reset_index(drop=True)
    return pa.chunked_array(parts).to_pandas()


def _is_empty(cells: Any) -> bool:
    return not _joined([cells]).dropna().astype("str").str.strip().any()


def _row_names_position(names: Sequence[str], asked_for: Collection[int]) -> int | None:
    """The column just before the first named one; a sheet may have empty ones left of it."""
    first = next((k for k, name in enumerate(names) if name not in _ROW_NAME_HEADERS), 0)
    return first - 1 if first and first - 1 not in asked_for else None


def _used_positions(
    names: Sequence[str], positions: Sequence[int], row_names: int | None
) -> list[int]:
    used = {}
    for k in positions:
        if names[k] in used:
            raise ValueError(
                f"column {k + 1} has the name {names[k]!r} again; "
                "rename it, or leave it out (--exclude)"
            )
        if names[k] and k != row_names:
            used[names[k]] = k
    return list(used.values())


def _gather(columns: Sequence[ColumnBuilder], block: Block, mark: str | None) -> str | None:
    """Add the block's first columns to `columns`; return the decimal mark, if known by now."""
    texts = [
        (cells, text)
        for cells, part in zip(columns, block.columns, strict=False)
        if (text := cells.text_of(part)) is not None
    ]
    mark = mark or proved_mark([text for cells, text in texts if not cells.has_levels])
    for cells, text in texts:
        cells.add(text, mark)
    return mark


def _finished(
    series: pd.Series,
    contents: FileContents,
    order: Sequence[Any] | None,
    rows: Integers,
    mark: str | None,
) -> pd.Series:
    """The column with its labels and order applied."""
    name = str(series.name)
    labels = contents.labels.get(name, {})
    if labels and series.dtype.kind in "fiu":
        return categories.labelled(series, labels, order, rows)
    if order is not None:
        return categories.ordered(series, order, rows, mark)
    if name in contents.lost_orders:
        raise ValueError(
            f"column {name!r} was saved as ordered, but Parquet keeps only the order of "
            f"text; state it (--order '{name}=lowest,...,highest')"
        )
    plausibility.refuse_respelt(series)
    return series


def typed_table(contents: FileContents, options: TableOptions) -> tuple[pd.DataFrame, str | None]:
    """The chosen columns as numbers, dates, text and ordered labels; and the decimal mark."""
    names, chosen = contents.names, options.positions(contents.names)
    row_names = _row_names_position(names, () if options.columns is None else chosen)
    used = _used_positions(names, chosen, row_names)
    aside = sorted({k for k in (*chosen, row_names) if k is not None} - set(used))
    order, codes = options.by_column(names, [names[k] for k in used])
    unordered = {find_column(name, names) for name in one_or_many(options.unordered)}
    for name in unordered & order.keys():
        raise ValueError(f"column {name!r} is given both an order and none")
    stated = {name: list[str]() for name in unordered} | {
        name: cleaned(order[name]) for name in order
    }
    columns = [ColumnBuilder(name, cleaned(codes[name]), stated.get(name)) for name in codes]
    mark, numbering, index = options.decimal, [], []
    for block in _counted(contents, used + aside, len(used)):
        mark = _gather(columns, block, mark)
        for k, part in zip(aside, block.columns[len(used) :], strict=True):
            if k == row_names:
                index.append(part)
            elif not _is_empty(part):
                raise ValueError(
                    f"column {k + 1} has no name; give it one, or choose the others (--columns)"
                )
        numbering.append(block.rows)
        summary = block.summary
    del block  # so that each column is freed as soon as it is typed
    pa.default_memory_pool().release_unused()
    if mark == "," and not options.decimal:
        _log.info("Read commas as decimal marks.")
    rows, typed = np.concatenate(numbering), {}
    while columns:
        cells = columns.pop(0)
        in_doubt = contents.points_may_group or cells.has_commas()
        series = cells.series(rows, mark or (None if in_doubt else "."), options.date_order)
        name, labels = cells.name, contents.labels.get(cells.name, {})
        series = categories.without_codes(series.rename(name), codes[name], labels, mark)
        if name in unordered:
            plausibility.refuse_respelt(series)
            typed[name] = categories.unordered(series, labels)
        else:
            typed[name] = _finished(series, contents, order.get(name), rows, mark)
    table = pd.DataFrame(typed, pd.RangeIndex(len(rows)), copy=False)
    if summary:
        plausibility.refuse_summary(table, summary, rows[-1])
    if not contents.height:  # formats that state it have no footers
        plausibility.refuse_footer(table, rows)
    plausibility.refuse_matrix(table, used, len(names))
    if not all(map(_is_empty, index)):
        _log.info("Took the unnamed first column as row names.")
        table = table.set_axis(pd.Index(_joined(index).astype("str").str.strip()).rename(None))
    return table, mark


def held(contents: FileContents) -> FileContents:
    """The contents with all their cells in memory, so that they are parsed only once."""
    blocks = list(
        _counted(contents, range(len(contents.names)), min(len(contents.names), MAX_COLUMNS))
    )
    return replace(
        contents,
        blocks=lambda positions: (
            replace(block, columns=[block.columns[k] for k in positions]) for block in blocks
        ),
    )


def as_they_stand(contents: FileContents, positions: Sequence[int]) -> pd.DataFrame:
    """The cells as a user of the file sees them: text as written, and codes by their labels."""
    blocks, columns = list(_counted(contents, positions, min(len(positions), MAX_COLUMNS))), []
    for j, k in enumerate(positions):
        name, series = contents.names[k], _joined([block.columns[j] for block in blocks])
        if (
            name in contents.labels
            and (named := categories.named_by_labels(series, contents.labels[name])) is not None
        ):
            series = named
        elif series.dtype.kind == "f":
            series = series.convert_dtypes()  # SPSS stores every number as a float, and 2.0 was 2
        if name or not _is_empty(series):
            columns.append(series.rename(name))
    return pd.concat(columns, axis=1)
